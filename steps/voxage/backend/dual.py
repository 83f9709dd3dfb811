"""The dual problem that SVMs and SVRs share.

With kernel matrix K and targets y, the coefficients c minimise

    ½ c'K c − y'c + epsilon ‖c‖₁,  where lower ≤ c ≤ upper and Σ c = 0.
"""

from typing import NamedTuple

import numpy as np


class Dual(NamedTuple):
    """Bounds (n,) on the coefficients, and the error that costs nothing."""

    lower: np.ndarray
    upper: np.ndarray
    epsilon: float = 0.0
