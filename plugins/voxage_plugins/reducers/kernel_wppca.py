"""WPPCA in the feature space of an RBF kernel, which Dobry et al. (2009) name as future work."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from voxage.backend.kernels import Kernel, squared_norms
from voxage.backend.linalg import dual_axes
from voxage.backend.projection import Projection
from voxage.plugins.parameters import check_number
from voxage_plugins.reducers.wppca import age_laplacian


class KernelWPPCA(Projection):
    """Non-linear WPPCA. The model keeps its training vectors, as any kernel method does.

    Parameters
    ----------
    n_components, beta, boundaries
        As for `WPPCA`.
    gamma : float
        The kernel is exp(−gamma ‖x − y‖² / v), where v is the training vectors' total variance.

    Attributes
    ----------
    vectors_ : (n, d) array
        The centred training vectors.
    components_ : (n_components, n) array
        Each axis as a combination of the training vectors' images.
    """

    supervised = True
    rotation_invariant = True

    def __init__(
        self,
        n_components: int = 2,
        beta: float = 100.0,
        gamma: float = 0.5,
        boundaries: Sequence[float] | None = None,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.gamma = gamma
        self.boundaries = boundaries

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit to (n, d) vectors and (n,) ages."""
        check_number("gamma", self.gamma)
        X, ages = self.training_data(X, y)
        self.check_span(len(X), len(X))  # the images span as much whatever the input's length
        self.vectors_ = self.centre(X)
        self.variance_ = float(squared_norms(self.vectors_).mean()) or 1.0

        gram = self._kernel_values(self.vectors_)
        self.kernel_mean_ = gram.mean(axis=1)
        gram -= self.kernel_mean_
        gram -= gram.mean(axis=1, keepdims=True)
        laplacian = age_laplacian(ages, self.boundaries, self.beta, gram.dtype)
        weights = dual_axes(gram, self.n_components, laplacian)
        # Weights that sum to zero act alike on centred and on plain images.
        self.components_ = np.ascontiguousarray((weights - weights.mean(axis=0)).T)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Reduce (n, d) vectors to (n, n_components)."""
        centred = self.checked(X) - self.mean_
        return (self._kernel_values(centred) - self.kernel_mean_) @ self.components_.T

    def _kernel_values(self, centred: np.ndarray) -> np.ndarray:
        kernel = Kernel("rbf", self.gamma / self.variance_)
        return kernel.between(centred, self.vectors_).astype(centred.dtype, copy=False)
