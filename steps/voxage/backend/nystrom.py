"""Explicit features whose inner products approximate a kernel (Williams and Seeger 2001)."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from voxage.backend.kernels import Kernel

# Of the mean kernel value of a landmark with itself. It bounds the coefficients, so that float32
# is enough to score with them, and lets landmarks be copies of one another.
JITTER = 1e-4


class Nystrom:
    """Coordinates in the span of the images of `landmarks` (m, d)."""

    def __init__(self, kernel: Kernel, landmarks: np.ndarray) -> None:
        self.kernel, self.landmarks = kernel, landmarks
        matrix = kernel.between(landmarks, landmarks).astype(np.float64)
        matrix[np.diag_indices_from(matrix)] += JITTER * matrix.diagonal().mean()
        self.factor = cholesky(matrix, lower=True, overwrite_a=True).astype(np.float32)

    def features(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors (n, d) to features (n, m)."""
        values = self.kernel.between(vectors, self.landmarks).T
        return solve_triangular(
            self.factor, values, lower=True, overwrite_b=True, check_finite=False
        ).T

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """Weights (m, k) on the features, as coefficients (m, k) of the landmarks."""
        return solve_triangular(self.factor, weights, lower=True, trans="T")
