"""From a system's score, and the evidence of how good it is, to a distribution over age.

The distribution is a multinomial logistic regression over bins of age. With t the standardised
age, a bin's logit is

    shape(t) + a t - b t^2 / 2

where `shape` is piecewise linear and follows the training ages, and a and b are linear in the
score and the noise. That is Bayes' rule for a score with Gaussian error, whose bias and variance
depend on the noise. The result is then widened about its median, for the amount of speech and
until its intervals cover enough of the training speakers.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxage.backend.distribution import COVERAGE, AgeDistribution
from voxage.backend.evidence import Evidence
from voxage.backend.heads import AGE_OFFSET, AgeScale
from voxage.backend.labels import Labels
from voxage.base.records import stored

BINS, KNOTS = 64, 6
MOST_EXAMPLES = 3000
# Precisions of the Gaussian priors on the weights, beside a likelihood with one term per speaker.
SHAPE_PENALTY, SNR_PENALTY, SKEW_PENALTY = 2.0, 30.0, 3.0
# The main weights take about this many speakers to learn. Few more than that leave them doubtful.
SPEAKERS_TO_LEARN = 6
# The sharpnesses that are tried, for the 90% interval to cover what it should.
SHARPNESSES = np.geomspace(1.15, 0.3, 48)
# How much a standard deviation more speech may add to the logarithm of the sharpness.
SPEECH_GAINS, SPEECH_PENALTY = np.linspace(0, 0.5, 6), 50.0
# Beyond this distance, in standard deviations, the logits fall off in proportion to it.
FAMILIAR_DISTANCE = 2.5
# A score that leaves most of the ages' variance unexplained gives an interval that rests on the
# training ages, which other people need not share. It widens at the first sign of other audio.
UNEXPLAINED_SHARES, CAUTIONS = (0.68, 0.9), (0.0, 0.17)
# Audio is clean or degraded, and not something between, beyond these probabilities.
CLEARLY = (0.4, 0.9)
NEWTON_STEPS, HALVINGS, TOLERANCE = 50, 20, 1e-7


@dataclass(frozen=True)
class AgeBins:
    """Bins from the youngest age to the oldest, which widen with age.

    The outer two hold those ages themselves. They reach `margin` beyond them, which is how far a
    label may be from the age that it stands for.
    """

    youngest: float
    oldest: float
    whole_years: bool

    @classmethod
    def of(cls, labels: Labels) -> Self:
        return cls(*labels.span, labels.whole_years)

    @property
    def margin(self) -> float:
        return 0.5 if self.whole_years else (self.oldest - self.youngest) / BINS

    @property
    def edges(self) -> np.ndarray:
        ends = self.youngest + AGE_OFFSET, self.oldest + AGE_OFFSET
        inner = np.geomspace(*ends, BINS - 1) - AGE_OFFSET
        return np.array([self.youngest - self.margin, *inner, self.oldest + self.margin])

    def shares(self, labels: Labels) -> np.ndarray:
        """The share (n, bins) of each bin that agrees with each label."""
        around = labels.ages[:, None] + [-self.margin, self.margin]
        spans = np.where(labels.exact[:, None], around, labels.ranges - 0.5 * self.whole_years)
        edges = self.edges
        reached = np.clip((spans[..., None] - edges[:-1]) / np.diff(edges), 0, 1)
        return reached[:, 1] - reached[:, 0]


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """`weights` (inputs, bins) maps `_inputs` to logits.

    Scores are clipped to `score_range` and then standardised by `score_mean` and `score_scale`.
    `sharpness` (2,) is that of clean and of degraded audio, and more speech raises it by
    `speech_gain`. Less speech than in training, and a worse fit to the UBM, lower it by `caution`.
    """

    edges: np.ndarray
    whole_years: bool
    log_widths: np.ndarray
    weights: np.ndarray
    score_range: np.ndarray
    score_mean: float
    score_scale: float
    sharpness: np.ndarray
    speech_gain: float
    caution: float

    @classmethod
    def fit(
        cls,
        scores: np.ndarray,
        evidence: Evidence,
        labels: Labels,
        bins: AgeBins,
        logarithmic: bool = False,
    ) -> "Calibration":
        """Fit to out-of-fold `scores` (n,), which rise with age, or with its logarithm."""
        if len(labels) > MOST_EXAMPLES:
            rows = np.linspace(0, len(labels) - 1, MOST_EXAMPLES).astype(int)
            rows = np.union1d(rows, np.flatnonzero(labels.degraded)[:MOST_EXAMPLES])
            scores, evidence, labels = scores[rows], evidence[rows], labels[rows]
        clean, speakers = ~labels.degraded, labels.speaker_count
        mean = float(scores[clean].mean())
        covariance = np.cov(scores[clean], labels.ages[clean])
        # With few speakers, holding one out pushes their score the wrong way. That says nothing.
        scale = float(covariance[0, 0] ** -0.5) if covariance[0, 1] > 0 else 0.0
        unexplained = max(1 - (covariance[0, 1] * scale) ** 2 / covariance[1, 1], 0.01)

        edges, shares, counts = bins.edges, bins.shares(labels), _speaker_weights(labels)
        centres = (edges[:-1] + edges[1:]).clip(0) / 2
        log_widths = np.log(np.diff(edges) / (centres + AGE_OFFSET))
        basis = _basis(AgeScale.fit(labels.ages[clean], logarithmic).targets(centres))
        weights = _most_likely(
            _inputs((scores - mean) * scale, evidence),
            basis,
            log_widths,
            shares,
            counts,
            _penalties(speakers, unexplained),
        )
        fitted: Calibration = cls(
            edges.clip(bins.youngest, bins.oldest),
            bins.whole_years,
            log_widths,
            weights @ basis,
            np.array([scores.min(), scores.max()]),
            mean,
            scale,
            sharpness=np.ones(2),
            speech_gain=0.0,
            caution=0.0,
        )

        def cost(calibration: "Calibration") -> float:
            found = calibration.distribution(scores, evidence).probabilities
            likelihood = counts @ np.log((found * shares).sum(axis=1) + 1e-12)
            return float(SPEECH_PENALTY * calibration.speech_gain**2 / 2 - likelihood)

        fitted = min(
            (replace(fitted, speech_gain=gain) for gain in SPEECH_GAINS.tolist()), key=cost
        )
        # Real noise and rooms differ from the generated ones, so the copies are covered with a
        # standard error to spare.
        standard_error = (COVERAGE * (1 - COVERAGE) / speakers) ** 0.5
        for rows, spare in ((clean, 0.0), (~clean, standard_error)):
            if rows.any():
                fitted = fitted._covering(scores[rows], evidence[rows], labels[rows], bins, spare)
        return replace(fitted, caution=float(np.interp(unexplained, UNEXPLAINED_SHARES, CAUTIONS)))

    def distribution(self, scores: np.ndarray, evidence: Evidence) -> AgeDistribution:
        standard = (scores.clip(*self.score_range) - self.score_mean) * self.score_scale
        # The copies have shown what degradation does, so only an unexplained distance counts.
        distance = np.maximum(evidence.distance * (1 - evidence.degraded) / FAMILIAR_DISTANCE, 1)
        # A far vector is a long one, and its score is inflated as well as doubtful.
        inputs = _inputs(standard / np.sqrt(distance), evidence)
        logits = inputs @ self.weights / distance[:, None] + self.log_widths
        sharpness = np.interp(evidence.degraded, CLEARLY, self.sharpness)
        unlike = evidence.misfit.clip(0, FAMILIAR_DISTANCE) + (-evidence.log_seconds).clip(0)
        sharpness *= np.exp(self.speech_gain * evidence.log_seconds - self.caution * unlike)
        found = AgeDistribution(self.edges, _normalised(logits)[1], self.whole_years)
        return found.sharpened(sharpness)

    def _covering(
        self, scores: np.ndarray, evidence: Evidence, labels: Labels, bins: AgeBins, spare: float
    ) -> "Calibration":
        """A copy that is as sharp as it can be while its intervals cover enough of these examples.

        They are all clean or all degraded. The allowance for few speakers is the conformal one.
        """
        speakers, shares = labels.speaker_count, bins.shares(labels)
        counts = _speaker_weights(labels)
        wanted = min(COVERAGE * (speakers + 1) / speakers + spare, 1)

        def sharpened(factor: float) -> "Calibration":
            factor *= speakers / (speakers + SPEAKERS_TO_LEARN)
            clean = self.sharpness[0] if labels.degraded.any() else factor
            return replace(self, sharpness=np.array([clean, factor]))

        def covers(factor: float) -> bool:
            found = sharpened(factor).distribution(scores, evidence)
            _, low, high = found.summary().T
            covered = ((low <= labels.ages) & (labels.ages <= high)).astype(float)
            # The age behind a range is taken to follow the distribution within that range.
            ranged = ~labels.exact
            within = found.probabilities[ranged] * shares[ranged] + 1e-300
            inside = (low[ranged, None] <= self.edges[1:]) & (self.edges[1:] <= high[ranged, None])
            covered[ranged] = (within * inside).sum(axis=1) / within.sum(axis=1)
            return bool(np.average(covered, weights=counts) >= wanted - 1e-9)

        return sharpened(SHARPNESSES[bisect_left(SHARPNESSES[:-1], True, key=covers)])


def _inputs(scores: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(n, 7): a constant, three measures of the noise, and each of those times the score.

    The amount of speech is left out. It may follow age in one corpus, but must not move an age.
    """
    degraded = evidence.degraded
    noise = np.column_stack([1 - degraded, degraded, degraded * evidence.snr])
    return np.column_stack([np.ones(len(scores)), noise, noise * scores[:, None]])


def _basis(ages: np.ndarray) -> np.ndarray:
    """(2 + KNOTS, bins): t, -t^2 / 2, and the triangles that add up to the shape."""
    positions = np.linspace(0, KNOTS - 1, len(ages))
    triangles = np.maximum(1 - np.abs(positions - np.arange(KNOTS)[:, None]), 0)
    return np.vstack([ages, -(ages**2) / 2, triangles])


def _penalties(speakers: int, unexplained: float) -> np.ndarray:
    """(inputs, basis). A weight with an infinite penalty is left out.

    The weights grow as the share of the ages' variance that the score leaves unexplained falls.
    """
    main = (SPEAKERS_TO_LEARN / speakers) ** 2
    noise = [main, main, SNR_PENALTY * unexplained**2]
    penalties = np.full((1 + 2 * len(noise), 2 + KNOTS), np.inf)
    penalties[0, 2:] = SHAPE_PENALTY
    penalties[1:, 0], penalties[1:4, 1] = noise * 2, noise
    penalties[4:6, 1] = SKEW_PENALTY * unexplained**2
    return penalties


def _speaker_weights(labels: Labels) -> np.ndarray:
    """A speaker's examples count once in all, and so do their degraded copies."""
    kinds = 2 * np.unique(labels.speakers, return_inverse=True)[1] + labels.degraded
    return 1 / np.bincount(kinds)[kinds]


def _most_likely(
    inputs: np.ndarray,
    basis: np.ndarray,
    offsets: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    """The weights (inputs, basis) that make the labels likeliest, by Newton's method."""
    free = np.nonzero(np.isfinite(penalties))
    columns, functions, penalty = inputs[:, free[0]], basis[free[1]], penalties[free]
    log_shares = np.log(shares, out=np.full(shares.shape, -np.inf), where=shares > 0)
    input_pairs = np.einsum("n,ni,nj->nij", counts, inputs, inputs).reshape(len(inputs), -1)

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = (columns * weights) @ functions + offsets
        (everything, predicted), (agreeing, given) = map(_normalised, (logits, logits + log_shares))
        return counts @ (everything - agreeing) + penalty @ weights**2 / 2, predicted, given

    def covariance(probabilities: np.ndarray) -> np.ndarray:
        """Of the logits' derivatives over the bins, summed over the examples."""
        pairs = (input_pairs.T @ probabilities).reshape(*[inputs.shape[1]] * 2, -1)
        second = np.einsum("abk,ak,bk->ab", pairs[np.ix_(free[0], free[0])], functions, functions)
        first = columns * (probabilities @ functions.T)
        return second - (first.T * counts) @ first

    weights = np.zeros(len(penalty))
    cost, predicted, given = evaluate(weights)
    for _ in range(NEWTON_STEPS):
        gradient = counts @ (columns * ((predicted - given) @ functions.T)) + penalty * weights
        # With ranges the cost need not be convex. The curvature of exact labels is always safe.
        safe = covariance(predicted) + np.diag(penalty)
        curvature = safe - covariance(given)
        if np.linalg.eigvalsh(curvature)[0] <= 0:
            curvature = safe
        step = np.linalg.solve(curvature, gradient)
        if step @ gradient < TOLERANCE:
            break
        for size in 0.5 ** np.arange(HALVINGS):
            if (trial := evaluate(weights - size * step))[0] < cost:
                weights, (cost, predicted, given) = weights - size * step, trial
                break
    found = np.zeros(penalties.shape)
    found[free] = weights
    return found


def _normalised(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of each row's total (n,), and its probabilities (n, bins)."""
    highest = logits.max(axis=1, keepdims=True)
    unscaled = np.exp(logits - highest)
    totals = unscaled.sum(axis=1, keepdims=True)
    return (highest + np.log(totals))[:, 0], unscaled / totals
