"""From a system's score, and the evidence of how good it is, to a distribution over age.

The distribution is a multinomial logistic regression over bins of age. With t the standardised
age, a bin's logit is

    shape(t) + a t - b t^2 / 2

where `shape` is piecewise linear and follows the training ages, and a and b are linear in the
score and the evidence. That is Bayes' rule for a score with Gaussian error, whose bias and
variance depend on the evidence.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxage.backend.distribution import AgeDistribution
from voxage.backend.evidence import Evidence
from voxage.backend.heads import AGE_OFFSET, AgeScale
from voxage.backend.labels import Labels
from voxage.base.records import stored

BINS, KNOTS = 64, 6
MOST_EXAMPLES = 3000
# Precisions of the Gaussian priors on the weights, beside a likelihood with one term per speaker.
SHAPE_PENALTY, EVIDENCE_PENALTY, SKEW_PENALTY = 2.0, 60.0, 3.0
# The main weights take about this many speakers to learn. Few more than that leave them doubtful.
SPEAKERS_TO_LEARN = 6
# Real noise and rooms differ from the generated ones, so the logits of degraded audio shrink.
DOUBT_IF_DEGRADED = 0.15
# Beyond this distance, in standard deviations, the logits fall off in proportion to it.
FAMILIAR_DISTANCE = 2.0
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
    `trust` is the factor on the logits that allows for having had few speakers.
    """

    edges: np.ndarray
    whole_years: bool
    log_widths: np.ndarray
    weights: np.ndarray
    score_range: np.ndarray
    score_mean: float
    score_scale: float
    trust: float

    @classmethod
    def fit(
        cls,
        scores: np.ndarray,
        evidence: Evidence,
        labels: Labels,
        bins: AgeBins,
        logarithmic: bool = False,
    ) -> Self:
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

        edges = bins.edges
        centres = (edges[:-1] + edges[1:]).clip(0) / 2
        log_widths = np.log(np.diff(edges) / (centres + AGE_OFFSET))
        basis = _basis(AgeScale.fit(labels.ages[clean], logarithmic).targets(centres))
        weights = _most_likely(
            _inputs((scores - mean) * scale, evidence),
            basis,
            log_widths,
            bins.shares(labels),
            _speaker_weights(labels),
            _penalties(speakers, unexplained),
        )
        return cls(
            edges.clip(bins.youngest, bins.oldest),
            bins.whole_years,
            log_widths,
            weights @ basis,
            np.array([scores.min(), scores.max()]),
            mean,
            scale,
            trust=speakers / (speakers + SPEAKERS_TO_LEARN),
        )

    def distribution(self, scores: np.ndarray, evidence: Evidence) -> AgeDistribution:
        standard = (scores.clip(*self.score_range) - self.score_mean) * self.score_scale
        # The copies have shown what degradation does, so only an unexplained distance counts.
        distance = np.maximum(evidence.distance * (1 - evidence.degraded) / FAMILIAR_DISTANCE, 1)
        trust = self.trust * (1 - DOUBT_IF_DEGRADED * evidence.degraded) / distance
        logits = trust[:, None] * (_inputs(standard, evidence) @ self.weights) + self.log_widths
        return AgeDistribution(self.edges, _normalised(logits)[1], self.whole_years)


def _inputs(scores: np.ndarray, evidence: Evidence) -> np.ndarray:
    """(n, 13): a constant, six measures of the conditions, and each of those times the score."""
    degraded, seconds = evidence.degraded, evidence.log_seconds
    how_badly = [degraded * each for each in (evidence.snr, evidence.log_likelihood, seconds)]
    conditions = np.column_stack([1 - degraded, degraded, *how_badly, seconds])
    return np.column_stack([np.ones(len(scores)), conditions, conditions * scores[:, None]])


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
    conditions = [main, main, *[EVIDENCE_PENALTY * unexplained**2] * 4]
    penalties = np.full((1 + 2 * len(conditions), 2 + KNOTS), np.inf)
    penalties[0, 2:] = SHAPE_PENALTY
    penalties[1:, 0], penalties[1:7, 1] = conditions * 2, conditions
    penalties[7:9, 1] = SKEW_PENALTY * unexplained**2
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
