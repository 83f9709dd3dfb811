"""A Gaussian mixture with diagonal or full covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxage.base.records import stored
from voxage.gmm.monomials import Monomials


@stored("ubm", format_1="Gmm")
@dataclass(frozen=True, eq=False)
class Gmm:
    """Parameters in float64. What is derived from them is cached, so leave them unchanged."""

    weights: np.ndarray  # (K,)
    means: np.ndarray  # (K, D)
    covariances: np.ndarray  # (K, D) or (K, D, D)

    @property
    def components(self) -> int:
        return self.means.shape[0]

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    @property
    def parameter_count(self) -> int:
        spread = self.dimension * (self.dimension + 1) // 2 if self.is_full else self.dimension
        return self.components * (1 + self.dimension + spread)

    @property
    def is_full(self) -> bool:
        return self.covariances.ndim == 3

    @property
    def variances(self) -> np.ndarray:
        """The covariances' diagonals, (K, D)."""
        return diagonals(self.covariances)

    @cached_property
    def overall_mean(self) -> np.ndarray:
        return self.weights @ self.means

    @cached_property
    def overall_variance(self) -> np.ndarray:
        return self.weights @ (self.variances + (self.means - self.overall_mean) ** 2)

    @cached_property
    def whitening(self) -> np.ndarray:
        """L⁻¹ for each Σ = L L', in the shape of the covariances."""
        if self.is_full:
            return np.linalg.inv(np.linalg.cholesky(self.covariances))
        return self.covariances**-0.5

    def whiten(self, offsets: np.ndarray) -> np.ndarray:
        """Return Lᵢ⁻¹ xᵢ for one vector per component, (..., K, D)."""
        if self.is_full:
            return (self.whitening @ offsets[..., None])[..., 0]
        return self.whitening * offsets

    @cached_property
    def monomials(self) -> Monomials:
        return Monomials(self.overall_mean, np.sqrt(self.overall_variance))

    @cached_property
    def coefficients(self) -> np.ndarray:
        """The float32 matrix that turns a frame's monomials into each log(wᵢ N(x; μᵢ, Σᵢ))."""
        from voxage.base.lanes import aligned_empty

        exact = self.monomials.log_density_coefficients(self.weights, self.means, self.whitening)
        coefficients = aligned_empty(*exact.shape)
        coefficients[:] = exact
        return coefficients


def diagonals(matrices: np.ndarray) -> np.ndarray:
    """Return (K, D) from (K, D, D), or from matrices that are already stored as diagonals."""
    return matrices if matrices.ndim == 2 else np.diagonal(matrices, axis1=1, axis2=2)


def outer(left: np.ndarray, right: np.ndarray, full: bool) -> np.ndarray:
    """Return each row's outer product, (K, D, D), or only its diagonal, (K, D)."""
    return left[:, :, None] * right[:, None, :] if full else left * right
