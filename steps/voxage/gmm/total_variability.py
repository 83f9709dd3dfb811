"""The total-variability model of Dehak et al. (2011): a supervector is the UBM's plus T w.

Everything is in the UBM's whitened space, where each component's covariance is the identity, so
diagonal and full UBMs share the code. With a standard normal prior on w, occupancies Nₖ and
whitened, centred first-order statistics fₖ, the posterior of w has precision
L = I + Σₖ Nₖ Tₖ' Tₖ and mean L⁻¹ Σₖ Tₖ' fₖ. That mean is the i-vector (their equation 6).

Shapes: n examples, K components, D features, R factors.
"""

from collections.abc import Iterator

import numpy as np

# Posterior covariances take R² numbers for each example, so only this many exist at a time.
BATCH = 64


class TotalVariability:
    """A matrix T of shape (K, D, R), with the products Tₖ' Tₖ that every posterior needs."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self._products = matrix.transpose(0, 2, 1) @ matrix

    def ivectors(self, occupancy: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Return (n, R) posterior means, given (n, K) and (n, K, D) statistics."""
        return np.concatenate([means for _, means, _ in self._posteriors(occupancy, first)])

    def updated(self, occupancy: np.ndarray, first: np.ndarray) -> "TotalVariability":
        """Return the model after one step of EM and one of minimum divergence."""
        rank = self.matrix.shape[2]
        weighted_moments, cross = np.zeros_like(self._products), np.zeros_like(self.matrix)
        total_moment = np.zeros((rank, rank))
        for batch, means, covariances in self._posteriors(occupancy, first):
            moments = covariances + means[:, :, None] * means[:, None, :]
            weighted_moments += np.tensordot(occupancy[batch], moments, (0, 0))
            cross += np.tensordot(first[batch], means, (0, 0))
            total_moment += moments.sum(axis=0)

        # The ridge gives a component that no frame reached a zero block and not a singular one.
        weighted_moments += 1e-8 * np.eye(rank)
        matrix = np.linalg.solve(weighted_moments, cross.transpose(0, 2, 1)).transpose(0, 2, 1)
        # Absorbing the i-vectors' spread into T keeps the prior standard and speeds up EM.
        return TotalVariability(matrix @ np.linalg.cholesky(total_moment / len(occupancy)))

    def _posteriors(
        self, occupancy: np.ndarray, first: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield each batch with its posterior means (b, R) and covariances (b, R, R)."""
        identity = np.eye(self.matrix.shape[2])
        for start in range(0, len(occupancy), BATCH):
            batch = slice(start, start + BATCH)
            precisions = identity + np.tensordot(occupancy[batch], self._products, 1)
            covariances = np.linalg.inv(precisions)
            projections = np.tensordot(first[batch], self.matrix, 2)
            yield batch, (covariances @ projections[:, :, None])[:, :, 0], covariances


def train_total_variability(
    occupancy: np.ndarray, first: np.ndarray, rank: int, iterations: int, seed: int
) -> TotalVariability:
    """Fit T by EM from a small random start, given (n, K) and (n, K, D) statistics."""
    start = np.random.default_rng(seed).normal(0, 0.1 / np.sqrt(rank), (*first.shape[1:], rank))
    model = TotalVariability(start)
    for _ in range(iterations):
        model = model.updated(occupancy, first)
    return model
