"""Explicit features whose inner products approximate a kernel (Williams and Seeger 2001)."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from voxage.backend.kernels import Kernel

# Of the mean kernel value of a landmark with itself. It bounds the coefficients, so that float32
# is enough to score with them, and lets landmarks be copies of one another.
JITTER = 1e-4
# Of the kernel's linear term. The landmarks already supply part of it.
LINEAR_SHARE = 0.5


class Nystrom:
    """Coordinates in the span of the images of `landmarks` (m, d).

    The landmarks span little of a long vector, such as a supervector, whose kernel is mostly
    linear. So long vectors are themselves added to the features, as the kernel's linear term.
    """

    def __init__(self, kernel: Kernel, landmarks: np.ndarray) -> None:
        self.kernel, self.landmarks = kernel, landmarks
        # Distances in float32 can be off by more than the jitter, and the factorisation then fails.
        precise = landmarks.astype(np.float64)
        matrix = kernel.between(precise, precise).astype(np.float64)
        matrix[np.diag_indices_from(matrix)] += JITTER * matrix.diagonal().mean()
        self.factor = cholesky(matrix, lower=True, overwrite_a=True).astype(np.float32)
        is_long = 2 * landmarks.shape[1] > len(landmarks)
        self.linear_scale = (LINEAR_SHARE * _slope(kernel)) ** 0.5 if is_long else 0.0

    def features(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors (n, d) to features (n, m), or (n, m + d)."""
        values = self.kernel.between(vectors, self.landmarks).T
        features = solve_triangular(
            self.factor, values, lower=True, overwrite_b=True, check_finite=False
        ).T
        return np.hstack([features, vectors * self.linear_scale]) if self.linear_scale else features

    def machines(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights on the features, as the landmarks' coefficients (m, k) and weights (d, k)."""
        count, dimension = self.landmarks.shape
        coefficients = solve_triangular(self.factor, weights[:count], lower=True, trans="T")
        if self.linear_scale:
            return coefficients, weights[count:] * self.linear_scale
        return coefficients, np.zeros((dimension, weights.shape[1]), np.float32)


def _slope(kernel: Kernel) -> float:
    """How fast the kernel grows with the inner product of two orthogonal unit vectors."""
    products = np.array([[-0.01, 0.01]])
    values = kernel.matrix(products, np.ones(1), np.ones(2))
    return (np.diff(values) / np.diff(products)).item()
