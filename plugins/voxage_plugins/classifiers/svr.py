"""The support vector regressor."""

from typing import ClassVar

import numpy as np
from sklearn.base import RegressorMixin

from voxage.backend.dual import Dual
from voxage.backend.kernel_machine import KernelMachine
from voxage.backend.kernels import KernelName
from voxage.plugins.parameters import check_number
from voxage_plugins.classifiers import _libsvm


class SVR(RegressorMixin, KernelMachine):
    """Epsilon support vector regression, trained by LIBSVM.

    Parameters
    ----------
    kernel, gamma, degree
        See `voxage.backend.kernels.Kernel`.
    C : float
        The cost of each unit of error beyond epsilon.
    epsilon : float
        The error that costs nothing, in the targets' units. In a recipe, that is standard
        deviations of the training ages.
    """

    default_grid: ClassVar = {
        "C": (0.3, 1.0, 3.0, 10.0),
        "gamma": (0.25, 0.5, 1.0),
        "epsilon": (0.05, 0.3),
    }

    def __init__(
        self,
        kernel: KernelName = "linear",
        C: float = 1.0,
        gamma: float = 1.0,
        degree: int = 2,
        epsilon: float = 0.1,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.epsilon = epsilon

    def solve(self, kernel_matrix: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
        self._check_costs()
        return _libsvm.train(kernel_matrix, targets, f"-s 3 -c {self.C} -p {self.epsilon}")

    def dual(self, targets: np.ndarray) -> Dual:
        self._check_costs()
        costs = np.full(len(targets), float(self.C))
        return Dual(-costs, costs, self.epsilon)

    def _check_costs(self) -> None:
        check_number("C", self.C)
        check_number("epsilon", self.epsilon, allow_zero=True)
