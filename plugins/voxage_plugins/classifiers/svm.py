"""The support vector classifier."""

from typing import ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from voxage.backend.dual import Dual
from voxage.backend.kernel_machine import KernelMachine
from voxage.backend.kernels import KernelName
from voxage.plugins.parameters import ParameterError, check_number
from voxage_plugins.classifiers import _libsvm


class SVM(ClassifierMixin, KernelMachine):
    """A two-class support vector machine, trained by LIBSVM.

    Parameters
    ----------
    kernel, gamma, degree
        See `voxage.backend.kernels.Kernel`.
    C : float
        The cost of a margin violation.
    class_weight : "balanced", None or dict of label to weight
        Scales C for each class. "balanced" gives both classes the same total weight.
    """

    default_grid: ClassVar = {"C": (0.3, 1.0, 3.0, 10.0), "gamma": (0.25, 0.5, 1.0)}

    def __init__(
        self,
        kernel: KernelName = "linear",
        C: float = 1.0,
        gamma: float = 1.0,
        degree: int = 2,
        class_weight: str | dict | None = "balanced",
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.class_weight = class_weight

    def solve(self, kernel_matrix: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
        negative, positive = self._class_weights(targets)
        options = f"-s 0 -c {self.C} -w-1 {negative} -w1 {positive}"
        return _libsvm.train(kernel_matrix, targets, options)

    def dual(self, targets: np.ndarray) -> Dual:
        negative, positive = self._class_weights(targets)
        return Dual(-self.C * negative * (targets < 0), self.C * positive * (targets > 0))

    def _class_weights(self, targets: np.ndarray) -> list[float]:
        """The factors on C for the targets −1 and +1."""
        check_number("C", self.C)
        counts = [int(np.count_nonzero(targets == sign)) for sign in (-1, 1)]
        if 0 in counts or sum(counts) != len(targets):
            raise ValueError("an SVM needs targets of +1 and -1, with some of each")
        if self.class_weight == "balanced":
            return [sum(counts) / (2 * count) for count in counts]
        if not isinstance(self.class_weight, dict | None):
            raise ParameterError(
                f"class_weight must be 'balanced' or null, not {self.class_weight!r}."
            )
        labels = getattr(self, "classes_", (-1, 1))
        weights = [(self.class_weight or {}).get(label, 1.0) for label in labels]
        for weight in weights:
            check_number("a class weight", weight)
        return weights

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
