"""Supervised principal component analysis (Dobry et al. 2009, section 3.2)."""

import math
from typing import Self

import numpy as np

from voxage.backend.linalg import principal_axes
from voxage.backend.projection import Projection
from voxage.plugins.parameters import check_number


class SPCA(Projection):
    """PCA on the coordinates that correlate best with age.

    Parameters
    ----------
    n_components : int
        If it is more than the coordinates kept, the next best coordinates follow unrotated.
    keep : float
        The share of coordinates that passes the screen.
    """

    supervised = True

    def __init__(self, n_components: int = 2, keep: float = 0.25) -> None:
        self.n_components = n_components
        self.keep = keep

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit to (n, d) vectors and (n,) ages."""
        check_number("keep", self.keep, most=1)
        X, ages = self.training_data(X, y)
        self.check_span(*X.shape)
        centred = self.centre(X)
        ranking = np.argsort(-np.abs(age_correlations(centred, ages)), kind="stable")
        kept = np.sort(ranking[: math.ceil(self.keep * len(ranking))])
        rotated = min(self.n_components, len(kept))

        self.components_ = np.zeros((self.n_components, X.shape[1]), X.dtype)
        self.components_[:rotated, kept] = principal_axes(centred.take(kept, axis=1), rotated)
        unrotated = np.arange(rotated, self.n_components)
        self.components_[unrotated, ranking[unrotated]] = 1
        return self


def age_correlations(centred: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """Equation 2: the (d,) correlations of (n, d) coordinates with age, 0 for a constant one."""
    deviations = (ages - ages.mean()).astype(centred.dtype)
    lengths = np.sqrt(np.einsum("nd,nd->d", centred, centred)) * np.linalg.norm(deviations)
    return deviations @ centred / np.where(lengths > 0, lengths, np.inf)
