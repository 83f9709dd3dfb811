"""A quick solver of the dual, for the many fits that tuning scores and then discards.

It is coordinate descent (Hsieh et al. 2008), with the intercept as the multiplier of Σ c = 0. A
step reads one row of the kernel matrix, where a step of LIBSVM also searches all the examples.
"""

import numpy as np

from voxage.backend.dual import Dual
from voxage.base.compiled import compiled

# In the targets' units. Scores then differ from LIBSVM's by a few thousandths.
TOLERANCE = 0.005
MOST_SWEEPS = 5000
# A coefficient is left alone unless it is off by this share of the last sweep's worst.
WORTH_A_STEP = 0.4
# The weight of ½ (Σ c)², against the kernel's variance or the inverse bounds, whichever is more.
PENALTY = 0.02
SWEEPS_PER_ORDER = 10
LEAST_FREE = 3


class Descent:
    """Solves problems on one kernel matrix (n, n), which also covers the rows to be scored.

    Since Σ c = 0, centring the kernel on the mask `training` changes no solution. It does take away
    the one large eigenvalue that would make coordinate descent crawl.
    """

    def __init__(self, matrix: np.ndarray, training: np.ndarray) -> None:
        self.matrix = matrix
        self.means = (matrix @ (training / training.sum()).astype(np.float32)).astype(np.float64)
        self.means -= self.means[training].mean() / 2

    def scores(self, rows: np.ndarray, targets: np.ndarray, dual: Dual) -> np.ndarray | None:
        """Train on the indices `rows`, and score all n rows. None if it finds no one solution."""
        lower, upper = (np.asarray(bound, dtype=np.float64) for bound in dual[:2])
        variances = self.matrix.diagonal()[rows] - 2 * self.means[rows]
        penalty = PENALTY * max(variances.mean(), 2 / (upper - lower).mean())
        coefficients, scores = np.zeros(len(rows)), np.zeros(len(self.matrix), dtype=np.float32)
        problem = (targets.astype(np.float64), lower, upper, float(dual.epsilon))
        offset = _descend(self.matrix, self.means, rows, *problem, penalty, coefficients, scores)
        # Only coefficients within their bounds pin the intercept down.
        free = (lower < coefficients) & (coefficients < upper) & (coefficients != 0)
        if np.isnan(offset) or free.sum() < LEAST_FREE:
            return None
        return scores + (offset - self.means * coefficients.sum())


@compiled
def _descend(
    matrix: np.ndarray,
    means: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
    penalty: float,
    coefficients: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Fill in `coefficients`, and `scores` = matrix @ coefficients. Both start at zero.

    Return the constant that the scores lack, or NaN if they do not converge.
    The kernel that is minimised over is matrix[i, j] − means[i] − means[j] + penalty.
    """
    np.random.seed(0)  # noqa: NPY002 - numba's own generator, which NumPy does not share
    order = np.arange(len(rows))
    curvatures = np.array([matrix[row, row] - 2 * means[row] + penalty for row in rows])
    total = along_means = intercept = 0.0
    threshold = WORTH_A_STEP
    for sweep in range(MOST_SWEEPS):
        if sweep < 3 * SWEEPS_PER_ORDER or sweep % SWEEPS_PER_ORDER == 0:
            np.random.shuffle(order)  # noqa: NPY002
        worst = 0.0
        for index in order:
            row, old, curvature = rows[index], coefficients[index], curvatures[index]
            score = scores[row] - along_means + (penalty - means[row]) * total + intercept
            pull = old * curvature + targets[index] - score
            wanted = (pull - min(max(pull, -epsilon), epsilon)) / curvature
            new = min(max(wanted, lower[index]), upper[index])
            violation = abs(wanted - old) * curvature if new != old else 0.0
            worst = max(worst, violation)
            if violation > threshold:
                coefficients[index] = new
                total += new - old
                along_means += (new - old) * means[row]
                step, values = np.float32(new - old), matrix[row]
                for column in range(len(scores)):
                    scores[column] += step * values[column]
        intercept += penalty * total
        if max(worst, abs(penalty * total)) < TOLERANCE:
            return intercept - along_means
        threshold = WORTH_A_STEP * worst
    return np.nan
