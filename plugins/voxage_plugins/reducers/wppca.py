"""Weighted pairwise principal component analysis (Dobry et al. 2009, section 3.3)."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from voxage.backend.linalg import principal_axes
from voxage.backend.projection import Projection
from voxage.plugins.parameters import check_number


class WPPCA(Projection):
    """Keep the directions along which speakers of different ages lie apart (equation 3).

    Parameters
    ----------
    n_components : int
    beta : float
        The width of equation 5's logistic function, in years squared.
    boundaries : sequence of float, or None
        The ages that part one classifier's two classes, or None for regression.
    """

    supervised = True
    rotation_invariant = True

    def __init__(
        self,
        n_components: int = 2,
        beta: float = 100.0,
        boundaries: Sequence[float] | None = None,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.boundaries = boundaries

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit to (n, d) vectors and (n,) ages."""
        X, ages = self.training_data(X, y)
        self.check_span(*X.shape)
        laplacian = age_laplacian(ages, self.boundaries, self.beta, X.dtype)
        self.components_ = principal_axes(self.centre(X), self.n_components, laplacian)
        return self


def age_laplacian(
    ages: np.ndarray, boundaries: Sequence[float] | None, beta: float, dtype: np.dtype
) -> np.ndarray:
    """Return Z(W) = diag(W 1) − W, of shape (n, n), for equation 6's weights.

    The weights of several boundaries add up. With none, a pair weighs its difference in age,
    which is what equation 6 tends to, up to scale, as beta grows.
    """
    check_number("beta", beta)
    if boundaries is None or len(boundaries) == 0:
        warped = ages
    else:
        # Each logistic rises with age, so a sum of their differences is a difference of sums.
        offsets = ages[:, None] - np.asarray(boundaries)
        warped = (offsets / np.sqrt(beta + offsets**2)).sum(axis=1)
    warped = (warped - warped.mean()).astype(dtype)
    laplacian = -np.abs(warped[:, None] - warped)
    np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
    return laplacian
