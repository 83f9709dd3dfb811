"""From the mean scores of some windows to a distribution over age.

One small model says whether the voice is a minor's, and one for each answer says how old. Only the
child score reaches the first, so the line between children and adults is drawn in one place.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxage.backend.distribution import AgeDistribution
from voxage.base.records import stored
from voxage.general.labels import WindowLabels
from voxage.general.log_linear import LogLinear, smooth_basis
from voxage.general.scores import FIRST_ADULT, SCORES, named

YOUNGEST, OLDEST = 4, 90
AGES = np.arange(YOUNGEST, OLDEST + 1)
IS_MINOR = AGES < FIRST_ADULT
# The minors' share of the weight, which sets where the line between minors and adults falls.
MINOR_SHARE = 0.22
# An unknown corpus moves a score by about this much, however much speech there is.
CORPUS_SHIFTS = {"child": 0.15, "child_age": 0.1, "adult_age": 0.2}
NORMAL_THIRDS = (-1.22, 0, 1.22)  # Three equally likely values with a variance of 1.
EXAMPLE_WINDOWS, EXAMPLES_OF_A_LENGTH = (1, 3, 20), 3
# Beyond these, the training examples say nothing of what more or less speech is worth.
SECONDS_RANGE = (1.0, 30.0)
# Of the polynomials in log age: that of each prior, and those that the scores add to it.
MINOR_DEGREE, ADULT_DEGREE, SCORE_DEGREE = 2, 4, 2


@stored("general_calibration")
@dataclass(frozen=True)
class Calibration:
    is_minor: LogLinear
    minor_age: LogLinear
    adult_age: LogLinear

    def distribution(self, scores: np.ndarray, seconds: np.ndarray) -> AgeDistribution:
        """From mean `scores` (n, scores), and the `seconds` (n,) of speech behind them."""
        evidence, shift = (
            _evidence(scores, seconds),
            [CORPUS_SHIFTS.get(name, 0) for name in SCORES],
        )
        shifted = [_inputs(scores + np.multiply(shift, step)) for step in NORMAL_THIRDS]

        def probabilities_of(name: str) -> np.ndarray:
            model: LogLinear = getattr(self, name)
            return np.mean([model.probabilities(each[name], evidence) for each in shifted], axis=0)

        adult, minor = probabilities_of("is_minor").T[..., None]
        probabilities = np.hstack(
            [minor * probabilities_of("minor_age"), adult * probabilities_of("adult_age")]
        )
        return AgeDistribution(np.append(AGES, OLDEST + 1) - 0.5, probabilities, whole_years=True)

    @classmethod
    def fit(cls, labels: WindowLabels, window_scores: np.ndarray) -> Self:
        """`window_scores` (n, scores) are out of fold. A label counts by its range's likelihood."""
        rows, scores, seconds = _examples(labels, window_scores)
        inputs, evidence = _inputs(scores), _evidence(scores, seconds)
        low, high = np.clip([labels.youngest[rows], labels.oldest[rows]], YOUNGEST, OLDEST)
        covered = (low[:, None] <= AGES) & (high[:, None] >= AGES)
        speakers = labels.speaker_numbers[rows]
        weights = np.bincount(labels.speaker_numbers, labels.weights)[speakers]
        weights /= np.bincount(speakers)[speakers]

        def fit_ages(name: str, chosen: np.ndarray, bins: np.ndarray, degree: int) -> LogLinear:
            known = covered[chosen][:, bins], weights[chosen]
            ones, basis = np.ones((chosen.sum(), 1)), smooth_basis(np.log(AGES[bins]), degree)
            prior = LogLinear.fit(ones, ones[:, :0], *known, basis, np.zeros(bins.sum())).weights[0]
            given = inputs[name][chosen], evidence[chosen]
            return LogLinear.fit(*given, *known, basis[:SCORE_DEGREE], prior)

        minors, adults = high < FIRST_ADULT, low >= FIRST_ADULT
        return cls(
            LogLinear.fit(
                inputs["is_minor"],
                evidence,
                np.column_stack([~minors, ~adults]),
                _balanced(weights, minors, adults, labels.corpora[rows]),
                basis=np.array([[0.0, 1.0]]),
                prior=np.zeros(2),
            ),
            fit_ages("minor_age", minors, IS_MINOR, MINOR_DEGREE),
            fit_ages("adult_age", ~minors, ~IS_MINOR, ADULT_DEGREE),
        )


def _inputs(scores: np.ndarray) -> dict[str, np.ndarray]:
    score, one = named(scores), np.ones(len(scores))
    return {
        "is_minor": np.column_stack([one, score["child"]]),
        "minor_age": np.column_stack([one, score["child_age"], score["child"]]),
        "adult_age": np.column_stack([one, score["adult_age"]]),
    }


def _evidence(scores: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    shortness = np.clip(seconds, *SECONDS_RANGE) ** -0.5
    return np.column_stack([shortness, np.clip(named(scores)["degraded"], 0, 1)])


def _balanced(
    weights: np.ndarray, minors: np.ndarray, adults: np.ndarray, corpora: np.ndarray
) -> np.ndarray:
    """Give the minors their share, and each corpus an equal share of the adults.

    The few adults who were recorded as the children were are the ones who show where the line is.
    """
    balanced = MINOR_SHARE * minors * weights / weights[minors].sum()
    _, corpus = np.unique(corpora[adults], return_inverse=True)
    totals = np.bincount(corpus, weights[adults])
    balanced[adults] = (1 - MINOR_SHARE) * weights[adults] / totals[corpus] / len(totals)
    return balanced


def _examples(
    labels: WindowLabels, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pool a speaker's windows in runs of several lengths, never clean ones with degraded ones.

    Return a row of the labels for each example, with its mean scores and its seconds.
    """
    keys = np.column_stack([labels.speaker_numbers, labels.youngest, labels.degraded])
    _, groups, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    runs = [
        run
        for members in np.split(groups.argsort(kind="stable"), sizes.cumsum()[:-1])
        for count in sorted({max(round(len(members) / each), 1) for each in EXAMPLE_WINDOWS})
        for run in np.array_split(members, count)[:EXAMPLES_OF_A_LENGTH]
    ]
    seconds = np.array([labels.seconds[run].sum() for run in runs])
    sums = np.array([labels.seconds[run] @ scores[run] for run in runs])
    return np.array([run[0] for run in runs]), sums / seconds[:, None], seconds
