"""Tuning a back end by cross-validation, then training it on all its examples."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxage.backend.backend import Backend, BranchMap, Subsystem
from voxage.backend.branches import Branch, Joined
from voxage.backend.objectives import Objective, Problem
from voxage.backend.reduction import Boundaries, Reduced, Reduction
from voxage.backend.solve import held_out_scores, train_scorers
from voxage.backend.training_set import TrainingSet

Dimension = int | None
# For each head, out-of-fold scores of shape (candidates, examples, problems).
HeldOut = dict[str, np.ndarray]


@dataclass(frozen=True)
class Tuned:
    """Subsystems trained with each head's best candidate, and what cross-validation found of it.

    `held_out` has its out-of-fold scores (examples, problems), for untrainable rows too. `solver`
    says how the kernel machines were trained.
    """

    subsystems: list[Subsystem]
    held_out: dict[str, np.ndarray]
    errors: dict[str, float]
    chosen: dict[str, dict[str, Any]]
    solver: str = "exact"


def train_backends(
    data: TrainingSet, reduction: Reduction, objectives: Mapping[str, Objective]
) -> dict[Dimension, Backend]:
    """Train one back end per dimension. `objectives` has the keys "age", "group", or both."""
    backends = {}
    for dimension, tuned in tune(data, reduction, objectives).items():
        heads: dict[str, Any] = {
            head: objectives[head].head(scores) for head, scores in tuned.held_out.items()
        }
        backends[dimension] = Backend(
            tuned.subsystems, heads.get("age"), heads.get("group"), tuned.errors, tuned.chosen
        )
    return backends


def tune(
    data: TrainingSet, reduction: Reduction, objectives: Mapping[str, Objective]
) -> dict[Dimension, Tuned]:
    """Choose each head's candidate at each dimension, and train it on all the trainable rows."""
    held_out = cross_validate(data, reduction, objectives)
    errors = {
        dimension: {
            head: [objective.error(scores) for scores in held_out[dimension][head]]
            for head, objective in objectives.items()
        }
        for dimension in reduction.dimensions
    }
    best = {
        dimension: {head: int(np.argmin(grid)) for head, grid in by_head.items()}
        for dimension, by_head in errors.items()
    }
    subsystems = _train_subsystems(data, reduction, objectives, best)
    return {
        dimension: Tuned(
            subsystems[dimension],
            held_out={head: held_out[dimension][head][index] for head, index in chosen.items()},
            errors={head: float(errors[dimension][head][index]) for head, index in chosen.items()},
            chosen={head: objectives[head].candidates[i].choice for head, i in chosen.items()},
        )
        for dimension, chosen in best.items()
    }


def cross_validate(
    data: TrainingSet, reduction: Reduction, objectives: Mapping[str, Objective]
) -> dict[Dimension, HeldOut]:
    """Score every candidate out of fold. The reducer sees labels, so each fold refits it."""
    held_out = {
        dimension: {
            head: np.empty((len(objective.candidates), len(data.labels), len(objective.problems)))
            for head, objective in objectives.items()
        }
        for dimension in reduction.dimensions
    }
    for fold in data.folds:
        for boundaries, problems in _problems_by_subsystem(reduction, objectives).items():
            sweep = reduction.sweep(data.branches, data.labels.ages, fold.training, boundaries)
            for dimension, reduced in sweep:
                joined = Joined([each.branch for each in reduced], fold.weights, fold.training)
                for head, index, problem in problems.values():
                    for row, candidate in enumerate(objectives[head].candidates):
                        scores = held_out_scores(candidate, problem, joined, fold)
                        held_out[dimension][head][row, fold.held_out, index] = scores
    return held_out


def _train_subsystems(
    data: TrainingSet,
    reduction: Reduction,
    objectives: Mapping[str, Objective],
    best: Mapping[Dimension, Mapping[str, int]],
) -> dict[Dimension, list[Subsystem]]:
    everything = data.whole.training
    subsystems = defaultdict(list)
    for boundaries, problems in _problems_by_subsystem(reduction, objectives).items():
        sweep = reduction.sweep(data.branches, data.labels.ages, everything, boundaries)
        for dimension, reduced in sweep:
            joined = Joined([each.branch for each in reduced], data.weights, everything)
            maps = list(map(_branch_map, data.branches, reduced, joined.scales))
            chosen = {
                column: (objectives[head].candidates[best[dimension][head]], problem)
                for column, (head, _, problem) in problems.items()
            }
            subsystems[dimension].append(Subsystem(maps, train_scorers(chosen, joined, everything)))
    return subsystems


def _branch_map(branch: Branch, reduced: Reduced, scale: float) -> BranchMap:
    axes = getattr(reduced.reducer.estimator, "affine_axes", None) if reduced.reducer else None
    if axes is None:
        return BranchMap(reduced.reducer, reduced.branch.mean, scale)
    axes = axes[: len(reduced.branch.mean)]
    return BranchMap(axes, axes @ branch.mean, scale)


def _problems_by_subsystem(
    reduction: Reduction, objectives: Mapping[str, Objective]
) -> dict[Boundaries, dict[int, tuple[str, int, Problem]]]:
    """Number the problems, the age head's first, and group those that can share a reducer."""
    listed = [
        (head, index, problem)
        for head in sorted(objectives)
        for index, problem in enumerate(objectives[head].problems)
    ]
    subsystems: dict[Boundaries, dict[int, tuple[str, int, Problem]]] = defaultdict(dict)
    for column, (head, index, problem) in enumerate(listed):
        boundaries = problem.boundaries if reduction.is_per_problem else None
        subsystems[boundaries][column] = (head, index, problem)
    return subsystems
