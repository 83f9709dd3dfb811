"""Each embedder's vectors, their shared inner products, and their weighted join."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from voxage.backend.kernels import Kernel, squared_norms

SMALLEST_VARIANCE = 1e-20


class Branch:
    """Vectors (n, d), with the Gram matrix that all folds and reducers share.

    They are centred on the mean of the mask `trainable`.
    """

    def __init__(self, vectors: np.ndarray, trainable: np.ndarray | None = None) -> None:
        self.vectors = np.asarray(vectors, dtype=np.float32)
        self.trainable = np.ones(len(vectors), dtype=bool) if trainable is None else trainable
        mean = self.vectors.mean(axis=0, dtype=np.float64, where=self.trainable[:, None])
        self.mean = mean.astype(np.float32)

    @cached_property
    def gram(self) -> np.ndarray:
        """Inner products (n, n), after centring, which keeps float32 accurate."""
        centred = self.vectors - self.mean
        return centred @ centred.T

    @cached_property
    def squared_norms(self) -> np.ndarray:
        return squared_norms(self.vectors - self.mean)

    @cached_property
    def coordinates(self) -> np.ndarray:
        """The vectors in an orthonormal basis of their span: (n, at most n), not centred."""
        from scipy.linalg.lapack import dpstrf

        count, dimension = self.vectors.shape
        if dimension <= count:
            return self.vectors
        mean = self.mean.astype(np.float64)
        along_mean = ((self.vectors - self.mean) @ self.mean).astype(np.float64)
        products = self.gram + along_mean[:, None] + along_mean + mean @ mean
        # Pivoting lets the Cholesky factorisation stop at the rank, as duplicates require.
        tolerance = 1e-6 * float(self.squared_norms.mean())
        factor, pivots, rank, _ = dpstrf(products, lower=True, tol=tolerance)
        coordinates = np.zeros((count, count), dtype=np.float32)
        coordinates[pivots - 1, :rank] = np.tril(factor)[:, :rank]
        return coordinates


class Joined:
    """Branches side by side, centred, and scaled so that each one's variance is its weight.

    The variance is that of `rows`, on which the reducers were fitted: other vectors come out of
    a reducer shorter.
    """

    def __init__(self, branches: Sequence[Branch], weights: np.ndarray, rows: np.ndarray) -> None:
        self.branches = branches
        self.scales = [
            float(np.sqrt(weight / max(branch.squared_norms[rows].mean(), SMALLEST_VARIANCE)))
            for branch, weight in zip(branches, weights, strict=True)
        ]
        self._kernel_matrices: dict[Kernel, np.ndarray] = {}

    @cached_property
    def vectors(self) -> np.ndarray:
        pairs = zip(self.branches, self.scales, strict=True)
        return np.hstack([(branch.vectors - branch.mean) * scale for branch, scale in pairs])

    @cached_property
    def gram(self) -> np.ndarray:
        gram = np.zeros_like(self.branches[0].gram)
        for branch, scale in zip(self.branches, self.scales, strict=True):
            gram += branch.gram * scale**2
        return gram

    def kernel_matrix(self, kernel: Kernel) -> np.ndarray:
        if kernel not in self._kernel_matrices:
            norms = self.gram.diagonal()
            self._kernel_matrices[kernel] = kernel.matrix(self.gram, norms, norms)
        return self._kernel_matrices[kernel]
