"""Principal component analysis (Dobry et al. 2009, section 3.1)."""

from typing import Self

import numpy as np

from voxage.backend.linalg import principal_axes
from voxage.backend.projection import Projection


class PCA(Projection):
    """Keep the directions of greatest variance, found exactly."""

    rotation_invariant = True

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Fit to (n, d) vectors. Ages are not used."""
        X, _ = self.training_data(X, y)
        self.check_span(*X.shape)
        self.components_ = principal_axes(self.centre(X), self.n_components)
        return self
