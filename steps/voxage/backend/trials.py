"""A candidate on a problem: the unit that every solver trains."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxage.backend.dual import Dual
from voxage.backend.kernel_machine import KernelMachine, has_dual
from voxage.backend.kernels import Kernel
from voxage.backend.objectives import Candidate, Problem
from voxage.plugins.fitted import blaming


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    problem: Problem

    @property
    def kernel(self) -> Kernel | None:
        """None unless the candidate is a kernel machine."""
        if not isinstance(self.candidate.estimator, KernelMachine):
            return None
        with blaming("classifier", self.candidate.plugin):
            return self.candidate.estimator.kernel_function()

    @property
    def has_dual(self) -> bool:
        return has_dual(type(self.candidate.estimator))

    def dual(self, rows: np.ndarray) -> Dual:
        with blaming("classifier", self.candidate.plugin):
            return self.candidate.estimator.dual(self.problem.targets[rows])


def by_kernel(trials: Mapping[int, Trial]) -> dict[Kernel | None, dict[int, Trial]]:
    """Trials that share a kernel share the dearest part of their work."""
    groups: dict[Kernel | None, dict[int, Trial]] = defaultdict(dict)
    for column, trial in trials.items():
        groups[trial.kernel][column] = trial
    return groups
