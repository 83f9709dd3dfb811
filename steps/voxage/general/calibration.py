"""From the mean scores of some windows to a distribution over age.

One small model says whether the voice is a child's, and one for each answer says how old. Only the
child score reaches the first: the age scores have learnt the corpora too, and nearly all the
children come from one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxage.backend.distribution import AgeDistribution
from voxage.base.records import stored
from voxage.general.labels import WindowLabels
from voxage.general.log_linear import LogLinear, smooth_basis
from voxage.general.scores import FIRST_TEEN, SCORES

YOUNGEST, OLDEST = 4, 90
AGES = np.arange(YOUNGEST, OLDEST + 1)
IS_CHILD = AGES < FIRST_TEEN
CHILD_PRIOR = 0.3
EXAMPLE_WINDOWS = (1, 3, 20)
# Beyond these, the training examples say nothing of what more or less speech is worth.
SECONDS_RANGE = (1.0, 30.0)
DEGREES = (2, 6)
DEGREE = 3


@stored("general_calibration")
@dataclass(frozen=True)
class Calibration:
    """Each method takes mean `scores` (n, len(SCORES)) and the `seconds` (n,) of speech behind them."""

    is_child: LogLinear
    child_age: LogLinear
    later_age: LogLinear

    def distribution(self, scores: np.ndarray, seconds: np.ndarray) -> AgeDistribution:
        inputs, evidence = _inputs(scores), _evidence(scores, seconds)
        older, child = self.is_child.probabilities(inputs["is_child"], evidence).T[..., None]
        probabilities = np.hstack(
            [
                child * self.child_age.probabilities(inputs["child_age"], evidence),
                older * self.later_age.probabilities(inputs["later_age"], evidence),
            ]
        )
        return AgeDistribution(np.append(AGES, OLDEST + 1) - 0.5, probabilities, whole_years=True)

    @classmethod
    def fit(cls, labels: WindowLabels, window_scores: np.ndarray) -> Self:
        """`window_scores` (n, len(SCORES)) are out of fold."""
        rows, scores, seconds = _examples(labels, window_scores)
        inputs, evidence = _inputs(scores), _evidence(scores, seconds)
        low, high = np.clip([labels.youngest[rows], labels.oldest[rows]], YOUNGEST, OLDEST)
        covered = (low[:, None] <= AGES) & (high[:, None] >= AGES)
        classes = np.column_stack([high >= FIRST_TEEN, low < FIRST_TEEN])
        speakers = labels.speaker_numbers[rows]
        weights = np.bincount(labels.speaker_numbers, labels.weights)[speakers]
        weights /= np.bincount(speakers)[speakers]

        def ages(name: str, bins: np.ndarray, degree: int) -> LogLinear:
            chosen = covered[:, bins].any(axis=1)
            rest, values = (covered[chosen][:, bins], weights[chosen]), np.log(AGES[bins])
            ones, basis = np.ones((chosen.sum(), 1)), smooth_basis(values, degree)
            prior = LogLinear.fit(ones, ones[:, :0], *rest, basis, 0 * values).weights[0]
            return LogLinear.fit(inputs[name][chosen], evidence[chosen], *rest, basis[:DEGREE], prior)

        balanced = _balanced(weights, classes[:, 1], labels.corpora[rows])
        odds = np.array([[0.0, 1.0]]), np.log([1 - CHILD_PRIOR, CHILD_PRIOR])
        return cls(
            LogLinear.fit(inputs["is_child"], evidence, classes, balanced, *odds),
            ages("child_age", IS_CHILD, DEGREES[0]),
            ages("later_age", ~IS_CHILD, DEGREES[1]),
        )


def named(scores: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(SCORES, scores.T, strict=True))


def _inputs(scores: np.ndarray) -> dict[str, np.ndarray]:
    score, one = named(scores), np.ones(len(scores))
    child, age, male = score["child"], score["adult_age"], np.tanh(2 * score["male"])
    degraded = np.clip(score["degraded"], 0, 1)
    return {
        "is_child": np.column_stack([one, child, degraded]),
        "child_age": np.column_stack([one, score["child_age"]]),
        "later_age": np.column_stack([one, age, np.maximum(child, -0.8), degraded]),
    }


def _evidence(scores: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    shortness = np.clip(seconds, *SECONDS_RANGE) ** -0.5
    return np.column_stack([shortness, np.clip(named(scores)["degraded"], 0, 1)])


def _balanced(weights: np.ndarray, children: np.ndarray, corpora: np.ndarray) -> np.ndarray:
    """Give the children their prior, and each corpus an equal share of each class.

    The few adults who were recorded as the children were are the ones who show where the line is.
    """
    balanced = np.zeros(len(weights))
    for members, prior in ((children, CHILD_PRIOR), (~children, 1 - CHILD_PRIOR)):
        _, corpus = np.unique(corpora[members], return_inverse=True)
        totals = np.bincount(corpus, weights[members])
        balanced[members] = weights[members] * prior / len(totals) / totals[corpus]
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
        for count in {max(round(len(members) / length), 1) for length in EXAMPLE_WINDOWS}
        for run in np.array_split(members, count)[:3]
    ]
    seconds = np.array([labels.seconds[run].sum() for run in runs])
    sums = np.array([labels.seconds[run] @ scores[run] for run in runs])
    return np.array([run[0] for run in runs]), sums / seconds[:, None], seconds
