"""An example reducer. It is a plain scikit-learn transformer, and imports nothing from voxage."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression


class PLS(TransformerMixin, BaseEstimator):
    """Partial least squares: keep the directions that covary most with age."""

    # Both are optional promises that make a sweep quicker. Delete any that your method breaks.
    rotation_invariant = True  # it depends on the vectors only through their inner products
    nested = True  # a smaller fit is the first columns of a larger one

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Learn from (n, d) vectors and (n,) ages."""
        pls = PLSRegression(self.n_components, scale=False).fit(X, y)
        # The model file stores these attributes, so keep arrays and not `pls` itself.
        self.mean_ = X.mean(axis=0)
        self.components_ = pls.x_rotations_.T.astype(X.dtype)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Reduce (n, d) vectors to (n, n_components)."""
        return (X - self.mean_) @ self.components_.T
