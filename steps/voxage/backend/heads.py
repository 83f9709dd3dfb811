"""Heads: they turn raw scores into an age or into group probabilities, as in the papers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxage.base.records import stored

# Keeps ratios and logarithms of ages finite for infants.
AGE_OFFSET = 1.0
SLOPES = np.linspace(0.5, 3, 51)
# Holding out one of a few speakers lowers their own group's score, and a Gaussian for that group
# would learn this backwards. So with a thinner group, all the scores get one positive factor.
SPEAKERS_FOR_A_GAUSSIAN = 15
SHARPNESSES = np.geomspace(0.01, 10, 61)


@stored("age_scale", format_1="AgeScale")
@dataclass(frozen=True)
class AgeScale:
    """Between years and the regressor's targets, which have zero mean and unit variance.

    `slope` and `intercept` correct the predicted years. Ages stay within the training range.
    """

    logarithmic: bool
    mean: float
    deviation: float
    youngest: float
    oldest: float
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, ages: np.ndarray, logarithmic: bool) -> Self:
        values = np.log(ages + AGE_OFFSET) if logarithmic else ages
        mean, deviation = float(values.mean()), float(values.std()) or 1.0
        return cls(logarithmic, mean, deviation, float(ages.min()), float(ages.max()))

    def calibrated(self, held_out: np.ndarray, ages: np.ndarray) -> Self:
        """Undo the pull toward the mean age, with the line of least absolute out-of-fold error."""
        residuals = ages - np.outer(SLOPES, self._uncorrected(held_out))
        intercepts = np.median(residuals, axis=1)
        best = np.abs(residuals - intercepts[:, None]).mean(axis=1).argmin()
        return replace(self, slope=float(SLOPES[best]), intercept=float(intercepts[best]))

    def targets(self, ages: np.ndarray) -> np.ndarray:
        values = np.log(ages + AGE_OFFSET) if self.logarithmic else ages
        return (values - self.mean) / self.deviation

    def years(self, scores: np.ndarray) -> np.ndarray:
        corrected = self._uncorrected(scores) * self.slope + self.intercept
        return np.clip(corrected, self.youngest, self.oldest)

    def _uncorrected(self, scores: np.ndarray) -> np.ndarray:
        values = scores * self.deviation + self.mean
        return np.exp(values) - AGE_OFFSET if self.logarithmic else values


@stored("age_head", format_1="AgeHead")
@dataclass(frozen=True)
class AgeHead:
    """The regressor's age. In format 1, ratios to it gave the ends of the 90% interval."""

    scale: AgeScale
    low_ratio: float = 1.0
    high_ratio: float = 1.0

    def estimate(self, scores: np.ndarray) -> np.ndarray:
        """Scores (n,) to (n, 3): the age and the two ends of its interval."""
        ages = self.scale.years(scores)
        ratios = np.array([1.0, self.low_ratio, self.high_ratio])
        ends = ages[:, None] + np.outer(ages + AGE_OFFSET, ratios - 1)
        return np.clip(ends, self.scale.youngest, self.scale.oldest)


@stored("group_head", format_1="GroupHead")
@dataclass(frozen=True)
class GroupHead:
    """Group scores and probabilities (Dobry et al., section 2).

    `code` (problems, groups) averages the binary problems' scores into one score per group. Each
    group's out-of-fold scores are modelled as a Gaussian. The Gaussians share a covariance, which
    makes Bayes' rule linear in the scores.
    """

    code: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(
        cls,
        code: np.ndarray,
        held_out: np.ndarray,
        groups: np.ndarray,
        priors: np.ndarray,
        fewest_speakers: int,
    ) -> Self:
        scores, log_priors = held_out @ code, np.log(priors)
        count, size = scores.shape
        if fewest_speakers < SPEAKERS_FOR_A_GAUSSIAN:
            return cls(code, np.eye(size) * _sharpness(scores, groups, log_priors), log_priors)
        means = np.stack([scores[groups == group].mean(axis=0) for group in range(size)])
        residuals = scores - means[groups]
        # The scores of one against one sum to zero, so their scatter alone is singular.
        scatter = residuals.T @ residuals + np.eye(size) * (scores.var(axis=0).mean() + 1e-12)
        weights = np.linalg.solve(scatter / count, means.T)
        return cls(code, weights, log_priors - 0.5 * np.einsum("gs,sg->g", means, weights))

    def estimate(self, problem_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores (n, problems) to group scores and probabilities, both (n, groups)."""
        scores = problem_scores @ self.code
        return scores, np.exp(_log_posteriors(scores @ self.weights + self.offsets))


def _sharpness(scores: np.ndarray, groups: np.ndarray, log_priors: np.ndarray) -> float:
    """The factor on the scores that makes the true groups likeliest."""
    rows = np.arange(len(groups))
    likelihoods = [
        _log_posteriors(factor * scores + log_priors)[rows, groups].sum() for factor in SHARPNESSES
    ]
    return float(SHARPNESSES[np.argmax(likelihoods)])


def _log_posteriors(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
