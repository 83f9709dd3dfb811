"""Training one problem on joined vectors, to score a held-out fold or to keep."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from voxage.backend.branches import Joined
from voxage.backend.kernel_machine import KernelMachine
from voxage.backend.kernels import Kernel
from voxage.backend.objectives import Candidate, Problem
from voxage.backend.scorers import (
    EstimatorScorer,
    KernelScorer,
    LinearScorer,
    Scorer,
    estimator_scores,
)
from voxage.backend.training_set import Split
from voxage.plugins.fitted import Fitted, blaming


@dataclass(frozen=True)
class Expansion:
    """A kernel machine's solution, with a coefficient for every vector: 0 outside its support."""

    kernel: Kernel
    coefficients: np.ndarray
    intercept: float


def held_out_scores(
    candidate: Candidate, problem: Problem, joined: Joined, split: Split
) -> np.ndarray:
    """Train on a fold's training rows, and score the rows that it holds out."""
    rows = split.training & problem.rows
    targets = problem.targets[rows]
    if len(targets) == 0 or np.ptp(targets) == 0:  # A group's only speaker is held out.
        return np.full(split.held_out.sum(), targets[0] if len(targets) else 0.0)
    if isinstance(candidate.estimator, KernelMachine):
        expansion = _expansion(candidate, problem, joined, rows)
        matrix = joined.kernel_matrix(expansion.kernel)[split.held_out]
        return matrix @ expansion.coefficients + expansion.intercept
    return estimator_scores(
        _estimator(candidate, problem, joined, rows), joined.vectors[split.held_out]
    )


def train_scorers(
    chosen: Mapping[int, tuple[Candidate, Problem]], joined: Joined, training: np.ndarray
) -> list[Scorer]:
    """Train each column's problem on the mask `training`."""
    scorers: list[Scorer] = []
    linear: dict[int, Expansion] = {}
    nonlinear: dict[int, Expansion] = {}
    for column, (candidate, problem) in chosen.items():
        if isinstance(candidate.estimator, KernelMachine):
            expansion = _expansion(candidate, problem, joined, training & problem.rows)
            (linear if expansion.kernel.name == "linear" else nonlinear)[column] = expansion
        else:
            estimator = _estimator(candidate, problem, joined, training & problem.rows)
            plugin = Fitted("classifier", candidate.plugin, estimator)
            scorers.append(EstimatorScorer([column], plugin))

    if linear:
        coefficients, intercepts = _stacked(linear)
        scorers.append(LinearScorer(list(linear), joined.vectors.T @ coefficients, intercepts))
    if nonlinear:
        coefficients, intercepts = _stacked(nonlinear)
        used = coefficients.any(axis=1)
        scorers.append(
            KernelScorer(
                columns=list(nonlinear),
                kernels=[expansion.kernel for expansion in nonlinear.values()],
                support=joined.vectors[used],
                support_norms=joined.gram.diagonal()[used],
                coefficients=coefficients[used],
                intercepts=intercepts,
            )
        )
    return scorers


def _expansion(
    candidate: Candidate, problem: Problem, joined: Joined, rows: np.ndarray
) -> Expansion:
    machine: KernelMachine = candidate.estimator
    coefficients = np.zeros(len(rows), dtype=np.float32)
    with blaming("classifier", candidate.plugin):
        kernel = machine.kernel_function()
        matrix = joined.kernel_matrix(kernel).compress(rows, axis=0).compress(rows, axis=1)
        coefficients[rows], intercept = machine.solve(matrix, problem.targets[rows])
    return Expansion(kernel, coefficients, intercept)


def _estimator(candidate: Candidate, problem: Problem, joined: Joined, rows: np.ndarray) -> Any:
    with blaming("classifier", candidate.plugin):
        return clone(candidate.estimator).fit(joined.vectors[rows], problem.targets[rows])


def _stacked(expansions: Mapping[int, Expansion]) -> tuple[np.ndarray, np.ndarray]:
    coefficients = np.column_stack([each.coefficients for each in expansions.values()])
    return coefficients, np.array([each.intercept for each in expansions.values()])
