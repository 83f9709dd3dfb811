"""What reducers share: input checks, and projection on stored axes."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from voxage.plugins.parameters import ParameterError, check_number

FLOATS = (np.float64, np.float32)


class Reducer(TransformerMixin, BaseEstimator):
    """A transformer that works in the precision of its input."""

    supervised = False
    rotation_invariant = False
    nested = False

    n_components: Any

    def training_data(self, X: np.ndarray, ages: np.ndarray | None) -> tuple[np.ndarray, Any]:
        """Return checked (n, d) vectors and, if the reducer is supervised, (n,) float64 ages."""
        if not self.supervised:
            return validate_data(self, X, dtype=FLOATS), None
        X, checked = validate_data(self, X, ages, dtype=FLOATS, ensure_min_samples=2)
        checked = checked.astype(np.float64)
        if np.ptp(checked) == 0:
            raise ParameterError(f"{type(self).__name__} needs examples of more than one age.")
        return X, checked

    def check_span(self, examples: int, dimensions: int) -> None:
        """Refuse to give more dimensions than the training vectors can span."""
        check_number("n_components", self.n_components, whole=True)
        span = min(examples - 1, dimensions)
        if self.n_components > span:
            raise ParameterError(
                f"{type(self).__name__} cannot give {self.n_components} dimensions: the training "
                f"vectors span at most {span} (n_samples={examples}, n_features={dimensions})."
            )

    def checked(self, X: np.ndarray) -> np.ndarray:
        """Return (n, d) vectors that are finite and as long as the training vectors."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Projection(Reducer):
    """A reducer that projects on ordered axes, so a smaller fit is the start of a larger one.

    Attributes
    ----------
    mean_ : (d,) array
    components_ : (n_components, d) array
    """

    nested = True

    mean_: np.ndarray
    components_: np.ndarray

    def centre(self, X: np.ndarray) -> np.ndarray:
        """Learn `mean_`, and return a copy of the (n, d) vectors without it."""
        self.mean_ = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
        return X - self.mean_

    @property
    def affine_axes(self) -> np.ndarray | None:
        """None for a subclass that transforms in another way, such as through a kernel."""
        return self.components_ if type(self).transform is Projection.transform else None

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Reduce (n, d) vectors to (n, n_components)."""
        return (self.checked(X) - self.mean_) @ self.components_.T
