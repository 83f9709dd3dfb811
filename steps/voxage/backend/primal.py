"""SVMs and SVRs on explicit features, in time and memory that grow linearly with the examples.

The primal of `dual`'s problem is to minimise, over weights w and an intercept,

    ½ ‖w‖² + Σ upper · max(0, r − epsilon) − lower · max(0, −r − epsilon),

where r is a target less its score. The corners are rounded (Chapelle 2007) for SciPy's L-BFGS.
All problems are solved together, so that one pass over the features serves them all.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from sklearn.utils.extmath import randomized_svd

from voxage.backend.dual import Dual
from voxage.base.blocks import row_blocks

# The width of a rounded corner, in the targets' units.
CORNER = 0.2
# About the mean second derivative of the rounded losses, which only steers the search.
CURVATURE = 0.5
PRECONDITIONER_ROWS, PRECONDITIONER_AXES = 4000, 256
STOPPING = {"maxiter": 300, "ftol": 1e-5, "gtol": 0}


def solve_primal(
    features: np.ndarray, targets: Sequence[np.ndarray], duals: Sequence[Dual]
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (m, problems) and intercepts, for features (n, m) and each problem's targets (n,).

    A row whose bounds are both zero plays no part in that problem.
    """
    loss = _Loss(targets, duals)
    space = _Preconditioner(features, loss.ridges)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, intercepts = space.machines(point)
        gradient = weights * loss.ridges
        value, intercept_gradient = np.vdot(gradient, weights) / 2, np.zeros_like(intercepts)
        single = weights.astype(np.float32)
        for block in row_blocks(*features.shape):
            part, slopes = loss(block, features[block] @ single + intercepts.astype(np.float32))
            value += part
            gradient += features[block].T @ slopes
            intercept_gradient += slopes.sum(axis=0)
        return float(value), space.gradient(gradient, intercept_gradient)

    start = np.zeros((features.shape[1] + 1) * len(duals))
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=STOPPING)
    weights, intercepts = space.machines(found.x)
    return weights.astype(np.float32), intercepts


class _Loss:
    """Each problem's loss as a weighted mean, so that problems of any C count alike."""

    def __init__(self, targets: Sequence[np.ndarray], duals: Sequence[Dual]) -> None:
        self.targets = np.stack(targets, axis=1, dtype=np.float32)
        self.above = np.stack([dual.upper for dual in duals], axis=1, dtype=np.float32)
        self.below = -np.stack([dual.lower for dual in duals], axis=1, dtype=np.float32)
        self.starts = np.array([dual.epsilon - CORNER / 2 for dual in duals], dtype=np.float32)
        self.ridges = 1 / (self.above + self.below).sum(axis=0, dtype=np.float64)
        self.above *= self.ridges
        self.below *= self.ridges

    def __call__(self, block: slice, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss of some rows' scores (rows, problems), and its derivatives."""
        residuals = self.targets[block] - scores
        value, slopes = 0.0, np.zeros_like(scores)
        for sign, costs in ((1, self.above[block]), (-1, self.below[block])):
            excess = sign * residuals - self.starts
            rounded = np.clip(excess, 0, CORNER)
            steepness = costs * rounded / CORNER
            value += (steepness * (excess - rounded / 2)).sum(dtype=np.float64)
            slopes -= sign * steepness
        return float(value), slopes


class _Preconditioner:
    """Coordinates in which every problem's Hessian is near the identity, judged from a sample."""

    def __init__(self, features: np.ndarray, ridges: np.ndarray) -> None:
        sample = features[:: max(1, len(features) // PRECONDITIONER_ROWS)]
        self.mean = sample.mean(axis=0, dtype=np.float64)
        centred = sample - self.mean.astype(np.float32)
        count = min(PRECONDITIONER_AXES, *sample.shape)
        _, lengths, axes = randomized_svd(centred, count, n_iter=1, random_state=0)
        self.axes = axes.astype(np.float64)
        self.scales = (ridges + CURVATURE * lengths[:, None] ** 2 / len(sample)) ** -0.5

    def machines(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = point.reshape(len(self.mean) + 1, -1)
        weights = self._stretched(columns[:-1])
        return weights, columns[-1] - self.mean @ weights

    def gradient(self, of_weights: np.ndarray, of_intercepts: np.ndarray) -> np.ndarray:
        stretched = self._stretched(of_weights - np.outer(self.mean, of_intercepts))
        return np.vstack([stretched, of_intercepts]).ravel()

    def _stretched(self, columns: np.ndarray) -> np.ndarray:
        """Directions beyond the leading axes are scaled as the last of those is."""
        rest = self.scales[-1]
        return columns * rest + self.axes.T @ ((self.scales - rest) * (self.axes @ columns))
