"""Trained problems, in the forms that score many vectors quickly.

Each scorer maps vectors (n, d) to scores (n, len(columns)). `columns` says which of the back
end's problems those are.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voxage.backend.kernels import Kernel, squared_norms
from voxage.base.records import stored
from voxage.plugins.fitted import Fitted


@stored("linear_scorer", format_1="LinearScorer")
@dataclass(frozen=True)
class LinearScorer:
    """Machines with a linear kernel, each collapsed into one weight vector."""

    columns: list[int]
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights + self.intercepts


@stored("kernel_scorer", format_1="KernelScorer")
@dataclass(frozen=True)
class KernelScorer:
    """Dobry et al.'s equation 10, with one set of support vectors and inner products for all.

    `weights` (d, columns) add a linear term, which only the large-scale solver has.
    """

    columns: list[int]
    kernels: list[Kernel]
    support: np.ndarray
    support_norms: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    weights: np.ndarray | None = None

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        products = vectors @ self.support.T
        norms = squared_norms(vectors)
        scores = np.empty((len(vectors), len(self.columns)))
        for kernel in set(self.kernels):
            chosen = [used == kernel for used in self.kernels]
            matrix = kernel.matrix(products, norms, self.support_norms)
            scores[:, chosen] = matrix @ self.coefficients[:, chosen]
        if self.weights is not None:
            scores += vectors @ self.weights
        return scores + self.intercepts


@stored("estimator_scorer", format_1="EstimatorScorer")
@dataclass(frozen=True)
class EstimatorScorer:
    """Any other scikit-learn classifier or regressor."""

    columns: list[int]
    plugin: Fitted

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return estimator_scores(self.plugin.estimator, vectors)[:, None]


def estimator_scores(estimator: Any, vectors: np.ndarray) -> np.ndarray:
    """A regressor's predictions, or a classifier's scores, which are positive for the label +1."""
    if hasattr(estimator, "decision_function"):
        return np.ravel(estimator.decision_function(vectors))
    if hasattr(estimator, "predict_proba"):
        return 2 * estimator.predict_proba(vectors)[:, 1] - 1
    return np.ravel(estimator.predict(vectors))


Scorer = LinearScorer | KernelScorer | EstimatorScorer
