"""Each embedder's vectors, their shared inner products, and their weighted join."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from voxage.backend.kernels import Kernel, squared_norms
from voxage.base.blocks import large_matrix, row_blocks

SMALLEST_VARIANCE = 1e-20


class Vectors(ABC):
    """Rows of `dimension` values, which may be too many to copy all at once."""

    dimension: int

    @abstractmethod
    def take(self, rows: np.ndarray) -> np.ndarray:
        """A float32 copy of the vectors at some indices."""

    def mapped(self, function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """A function of the vectors at some indices, (rows, k), applied a block at a time."""
        results = None
        # A result may well be thousands of kernel values wide, however short the vectors are.
        for block in row_blocks(len(rows), max(self.dimension, 2048)):
            found = function(self.take(rows[block]))
            if results is None:
                results = large_matrix(len(rows), found.shape[1])
            results[block] = found
        assert results is not None
        return results


class Branch(Vectors):
    """Vectors (n, d), with the Gram matrix that all folds and reducers share.

    They are the indices `rows` of `source`, and are centred on the mean of the mask `trainable`.
    Either one is everything by default.
    """

    def __init__(
        self,
        source: np.ndarray,
        trainable: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        self._source = np.asarray(source, dtype=np.float32)
        self._rows = np.arange(len(source)) if rows is None else rows
        self.trainable = np.ones(len(self), dtype=bool) if trainable is None else trainable
        self.dimension = source.shape[1]

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self._source[self._rows[rows]]

    def centred(self, rows: np.ndarray) -> np.ndarray:
        vectors = self.take(rows)
        vectors -= self.mean
        return vectors

    @cached_property
    def mean(self) -> np.ndarray:
        rows = np.flatnonzero(self.trainable)
        blocks = row_blocks(len(rows), self.dimension)
        sums = [self.take(rows[block]).sum(axis=0, dtype=np.float64) for block in blocks]
        return (np.sum(sums, axis=0) / len(rows)).astype(np.float32)

    @cached_property
    def squared_norms(self) -> np.ndarray:
        rows = np.arange(len(self))
        blocks = row_blocks(len(rows), self.dimension)
        return np.concatenate([squared_norms(self.centred(rows[block])) for block in blocks])

    @cached_property
    def gram(self) -> np.ndarray:
        """Inner products (n, n), after centring, which keeps float32 accurate."""
        centred = self.centred(np.arange(len(self)))
        return centred @ centred.T

    @cached_property
    def coordinates(self) -> "Branch":
        """The vectors in an orthonormal basis of their span: (n, at most n), not centred."""
        from scipy.linalg.lapack import dpstrf

        count = len(self)
        if self.dimension <= count:
            return self
        mean = self.mean.astype(np.float64)
        along_mean = (self.centred(np.arange(count)) @ self.mean).astype(np.float64)
        products = self.gram + along_mean[:, None]
        products += along_mean + mean @ mean
        # Pivoting lets the Cholesky factorisation stop at the rank, as duplicates require.
        tolerance = 1e-6 * float(self.squared_norms.mean())
        factor, pivots, rank, _ = dpstrf(products.T, lower=True, tol=tolerance, overwrite_a=True)
        coordinates = np.zeros((count, count), dtype=np.float32)
        coordinates[pivots - 1, :rank] = np.tril(factor)[:, :rank]
        return Branch(coordinates, self.trainable)


class Joined(Vectors):
    """Branches side by side, centred, and scaled so that each one's variance is its weight.

    The variance is that of `rows`, on which the reducers were fitted: other vectors come out of
    a reducer shorter.
    """

    def __init__(self, branches: Sequence[Branch], weights: np.ndarray, rows: np.ndarray) -> None:
        self.branches = branches
        self.dimension = sum(branch.dimension for branch in branches)
        self.scales = [
            float(np.sqrt(weight / max(branch.squared_norms[rows].mean(), SMALLEST_VARIANCE)))
            for branch, weight in zip(branches, weights, strict=True)
        ]

    def take(self, rows: np.ndarray) -> np.ndarray:
        parts = [branch.centred(rows) for branch in self.branches]
        for part, scale in zip(parts, self.scales, strict=True):
            part *= scale
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    @cached_property
    def gram(self) -> np.ndarray:
        gram = self.branches[0].gram * self.scales[0] ** 2
        for branch, scale in zip(self.branches[1:], self.scales[1:], strict=True):
            gram += branch.gram * scale**2
        return gram

    def kernel_matrix(self, kernel: Kernel) -> np.ndarray:
        if kernel.name == "linear":
            return self.gram
        norms, matrix = self.gram.diagonal().copy(), np.empty_like(self.gram)
        # A few rows at a time stay in the processor's cache through the kernel's several passes.
        for start in range(0, len(matrix), 32):
            block = slice(start, start + 32)
            matrix[block] = kernel.matrix(self.gram[block], norms[block], norms)
        return matrix
