"""New parameters from statistics: by maximum likelihood, or by MAP adaptation."""

from collections.abc import Collection

import numpy as np

from voxage.gmm.model import Gmm, diagonals, outer
from voxage.gmm.statistics import Statistics, accumulate

PARAMETERS = ("weights", "means", "covariances")

# A component with less than a frame keeps its mean, and one with under three its covariance.
FRAMES_FOR_MEAN, FRAMES_FOR_COVARIANCE = 1.0, 3.0
# Correlations fade toward zero in a component with fewer frames than this for each dimension.
FRAMES_PER_DIMENSION = 5
LEAST_OCCUPANCY = 1e-3  # Keeps every weight's logarithm finite.
SPEAKER_VARIANCE_FLOOR = 0.01  # A share of each feature's variance under the UBM.


def maximise(
    gmm: Gmm, statistics: Statistics, floor: np.ndarray, update: Collection[str] = PARAMETERS
) -> Gmm:
    """Take EM's M step. Covariances get the form of `statistics.second`; `floor` is (D,)."""
    weights, means, covariances = gmm.weights, gmm.means, gmm.covariances
    occupancy = np.maximum(statistics.occupancy, LEAST_OCCUPANCY)
    if "weights" in update:
        weights = occupancy / occupancy.sum()
    if "means" in update:
        fed = occupancy[:, None] >= FRAMES_FOR_MEAN
        means = np.where(fed, statistics.first / occupancy[:, None], means)
    if "covariances" in update:
        scatter = _scatter(statistics, means)
        covariances = scatter / _per_component(occupancy, scatter)
        if covariances.ndim == 3:
            trust = np.minimum(occupancy / (FRAMES_PER_DIMENSION * gmm.dimension), 1)
            covariances *= np.maximum(trust[:, None, None], np.eye(gmm.dimension))
        starved = occupancy < FRAMES_FOR_COVARIANCE
        covariances[starved] = _in_form_of(gmm.covariances[starved], covariances)
        covariances[~starved] = _apply_floor(covariances[~starved], floor)
    return Gmm(weights, means, covariances)


def em_adapt(ubm: Gmm, frames: np.ndarray, iterations: int, adapt: Collection[str]) -> Gmm:
    """Fit a speaker's (T, D) frames by EM, starting from the UBM."""
    gmm, floor = ubm, SPEAKER_VARIANCE_FLOOR * ubm.overall_variance
    for _ in range(iterations if len(frames) else 0):
        if "covariances" in adapt:
            statistics = accumulate(gmm, frames, "full" if ubm.is_full else "diagonal")
        else:
            statistics = accumulate(gmm, frames)
        gmm = maximise(gmm, statistics, floor, adapt)
    return gmm


def map_adapt(
    ubm: Gmm, statistics: Statistics, relevance_factor: float, adapt: Collection[str] = ("means",)
) -> Gmm:
    """Adapt the named parameters as Reynolds, Quatieri and Dunn (2000) do.

    Each moves toward its estimate from the data by α = n / (n + relevance_factor). Adapted
    covariances get the form of `statistics.second`. They are taken about the new model's means,
    which keeps them positive when the means are not adapted.
    """
    weights, means, covariances = ubm.weights, ubm.means, ubm.covariances
    total = statistics.occupancy + relevance_factor
    if "weights" in adapt:
        alpha = statistics.occupancy / total
        weights = alpha * statistics.occupancy / max(statistics.frames, 1) + (1 - alpha) * weights
        weights /= weights.sum()
    if "means" in adapt:
        means = (statistics.first + relevance_factor * means) / total[:, None]
    if "covariances" in adapt:
        scatter, shift = _scatter(statistics, means), means - ubm.means
        prior = _in_form_of(covariances, scatter) + outer(shift, shift, scatter.ndim == 3)
        covariances = (scatter + relevance_factor * prior) / _per_component(total, scatter)
    return Gmm(weights, means, covariances)


def _scatter(statistics: Statistics, means: np.ndarray) -> np.ndarray:
    """Return Σ γ (x − μ)(x − μ)', or its diagonal, for each component."""
    if statistics.second is None:
        raise ValueError("covariances need second-order statistics")
    full = statistics.second.ndim == 3
    residual = statistics.first - statistics.occupancy[:, None] * means
    return statistics.second - outer(statistics.first, means, full) - outer(means, residual, full)


def _apply_floor(covariances: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Raise the variance in every direction to at least that of diag(floor)."""
    if covariances.ndim == 2:
        return np.maximum(covariances, floor)
    unit = np.sqrt(np.outer(floor, floor))
    values, vectors = np.linalg.eigh(covariances / unit)
    factors = vectors * np.sqrt(np.maximum(values, 1))[:, None, :]
    return factors @ factors.transpose(0, 2, 1) * unit


def _in_form_of(covariances: np.ndarray, other: np.ndarray) -> np.ndarray:
    if other.ndim == 2:
        return diagonals(covariances)
    if covariances.ndim == 2:
        return covariances[:, :, None] * np.eye(covariances.shape[1])
    return covariances


def _per_component(values: np.ndarray, other: np.ndarray) -> np.ndarray:
    return values.reshape(-1, *[1] * (other.ndim - 1))
