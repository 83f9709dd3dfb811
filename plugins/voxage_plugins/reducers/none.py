"""The baseline that every reducer is compared with."""

from typing import Self

import numpy as np

from voxage.backend.projection import Reducer


class NoReduction(Reducer):
    """Pass vectors through unchanged."""

    rotation_invariant = True

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        self.training_data(X, y)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.checked(X)
