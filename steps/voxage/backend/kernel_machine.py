"""The base of classifiers and regressors that need only a kernel matrix to train."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from voxage.backend.dual import Dual
from voxage.backend.kernels import Kernel, KernelName
from voxage.plugins.parameters import check_number

FLOATS = (np.float64, np.float32)


class KernelMachine(BaseEstimator, ABC):
    """A model whose score is Σᵢ coefficientᵢ k(x, xᵢ) + intercept (Dobry's equation 10).

    The back end calls `kernel_function` and `solve` directly, and so shares inner products and
    support vectors between problems. `fit` and `predict` are for use outside it. A subclass
    also inherits scikit-learn's `ClassifierMixin` or `RegressorMixin`.
    """

    # Values worth tuning over, for centred vectors of mean squared norm 1 and standardised ages.
    default_grid: ClassVar[dict[str, tuple[float, ...]]] = {}

    kernel: KernelName
    gamma: float
    degree: int

    def kernel_function(self) -> Kernel:
        """Return the kernel. Parameters that it ignores are left out, so equal kernels are ==."""
        check_number("gamma", self.gamma)
        check_number("degree", self.degree, whole=True)
        if self.kernel == "linear":
            return Kernel("linear")
        if self.kernel == "polynomial":
            return Kernel("polynomial", self.gamma, self.degree)
        return Kernel(self.kernel, self.gamma)

    @abstractmethod
    def solve(self, kernel_matrix: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
        """Return coefficients (n,) and an intercept, given (n, n) kernel values and (n,) targets.

        A classifier's targets are +1 and −1, and its score is positive for +1.
        """

    def dual(self, targets: np.ndarray) -> Dual:
        """State the problem that `solve` solves, if it has the form that `Dual` describes.

        The back end can then tune the machine quickly, and train it on any number of examples.
        """
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Train on (n, d) vectors and (n,) real targets, or labels of two classes."""
        X, y = validate_data(self, X, y, dtype=FLOATS, y_numeric=not is_classifier(self))
        targets = self._signs(y) if is_classifier(self) else y
        coefficients, self.intercept_ = self.solve(self.kernel_function().between(X, X), targets)
        support = np.flatnonzero(coefficients)
        self.support_vectors_, self.dual_coef_ = X[support], coefficients[support]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return (n,) labels or real values."""
        scores = self._scores(X)
        return self.classes_[(scores > 0).astype(int)] if is_classifier(self) else scores

    @available_if(is_classifier)
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return (n,) scores, positive for `classes_[1]`."""
        return self._scores(X)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=FLOATS, reset=False)
        kernel_matrix = self.kernel_function().between(X, self.support_vectors_)
        return kernel_matrix @ self.dual_coef_ + self.intercept_

    def _signs(self, labels: np.ndarray) -> np.ndarray:
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        return 2.0 * indices - 1


def has_dual(plugin: type) -> bool:
    """A `dual` that is inherited from above the class that defines `solve` says nothing of it."""
    for ancestor in plugin.__mro__:
        if vars(ancestor).keys() & {"dual", "solve"}:
            is_stated = "dual" in vars(ancestor) and ancestor is not KernelMachine
            return is_stated and issubclass(plugin, KernelMachine)
    return False
