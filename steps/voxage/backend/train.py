"""Tuning a back end by cross-validation, then training it on all its examples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from voxage.backend.backend import BranchMap, Subsystem
from voxage.backend.branches import Branch, Joined
from voxage.backend.objectives import Objective, Problem
from voxage.backend.reduction import Boundaries, Reduced, Reduction
from voxage.backend.shelf import NO_SHELF, Shelf
from voxage.backend.solve import held_out_scores, solver_name, train_scorers
from voxage.backend.training_set import Split, TrainingSet
from voxage.backend.trials import Trial

Dimension = int | None
# For each head, out-of-fold scores of shape (candidates, examples, problems).
HeldOut = dict[str, np.ndarray]


@dataclass(frozen=True)
class Tuned:
    """Subsystems trained with each head's best candidate, and what cross-validation found of it.

    `held_out` has its out-of-fold scores (examples, problems), for untrainable rows too. `solver`
    says how the kernel machines were trained: "exact", "primal" or "nystrom".
    """

    subsystems: list[Subsystem]
    held_out: dict[str, np.ndarray]
    errors: dict[str, float]
    chosen: dict[str, dict[str, Any]]
    solver: str


def tune(
    data: TrainingSet,
    reduction: Reduction,
    objectives: Mapping[str, Objective],
    shelf: Shelf = NO_SHELF,
) -> dict[Dimension, Tuned]:
    """Choose each head's candidate at each dimension, and train it on all the trainable rows."""
    return Tuning(data, reduction, objectives, shelf).results()


class Column(NamedTuple):
    """A problem, with its number in the back end and its position among its head's problems."""

    number: int
    head: str
    position: int
    problem: Problem


class Tuning:
    """The work of `tune`, in pieces that separate jobs can do and leave on `shelf`.

    First comes `score_fold` for each subsystem and fold, and then `train` for each subsystem. A
    piece gives the same result whichever job does it.
    """

    def __init__(
        self,
        data: TrainingSet,
        reduction: Reduction,
        objectives: Mapping[str, Objective],
        shelf: Shelf = NO_SHELF,
    ) -> None:
        self.data, self.reduction, self.objectives, self.shelf = data, reduction, objectives, shelf
        self.subsystems = columns_by_subsystem(reduction, objectives)

    def score_fold(self, subsystem: int, fold: int) -> list[np.ndarray]:
        """For each dimension, held-out scores with a column for each problem's each candidate."""
        split = self.data.folds[fold]
        trials = [
            Trial(candidate, column.problem)
            for column in self.subsystems[subsystem]
            for candidate in self.objectives[column.head].candidates
        ]

        def work() -> list[np.ndarray]:
            sweep = self._sweep(subsystem, split)
            return [held_out_scores(trials, joined, split) for _, _, joined in sweep]

        return self.shelf.fetch(f"{subsystem}.{fold}", work)

    def train(self, subsystem: int) -> list[Subsystem]:
        """For each dimension, the subsystem with the best candidates."""

        def work() -> list[Subsystem]:
            best = self._best  # Before the sweep holds any memory.
            return [
                Subsystem(
                    list(map(_branch_map, self.data.branches, reduced, joined.scales)),
                    train_scorers(self._trials(subsystem, best[size]), joined, self.data.whole),
                )
                for size, reduced, joined in self._sweep(subsystem, self.data.whole)
            ]

        return self.shelf.fetch(str(subsystem), work)

    def results(self) -> dict[Dimension, Tuned]:
        numbers = range(len(self.subsystems))
        trained = zip(*map(self.train, numbers), strict=True)
        found = {}
        for (dimension, best), subsystems in zip(self._best.items(), trained, strict=True):
            scores = {h: self.held_out[dimension][h][i].astype(float) for h, i in best.items()}
            trials = [trial for each in numbers for trial in self._trials(each, best).values()]
            found[dimension] = Tuned(
                list(subsystems),
                held_out=scores,
                errors={head: float(self.objectives[head].error(scores[head])) for head in best},
                chosen={h: self.objectives[h].candidates[i].choice for h, i in best.items()},
                solver=solver_name(trials, self.data.whole),
            )
        return found

    @cached_property
    def held_out(self) -> dict[Dimension, HeldOut]:
        """Every candidate's out-of-fold scores."""
        count = len(self.data.labels)
        found = {
            dimension: {
                head: np.empty((len(each.candidates), count, len(each.problems)), np.float32)
                for head, each in self.objectives.items()
            }
            for dimension in self.reduction.dimensions
        }
        for subsystem, columns in enumerate(self.subsystems):
            ends = np.cumsum([len(self.objectives[each.head].candidates) for each in columns])
            for fold, split in enumerate(self.data.folds):
                scored = self.score_fold(subsystem, fold)
                for by_head, scores in zip(found.values(), scored, strict=True):
                    for column, part in zip(columns, np.split(scores.T, ends[:-1]), strict=True):
                        by_head[column.head][:, split.held_out, column.position] = part
        return found

    @cached_property
    def _best(self) -> dict[Dimension, dict[str, int]]:
        return {
            dimension: {
                head: int(np.argmin([self.objectives[head].error(s.astype(float)) for s in grid]))
                for head, grid in by_head.items()
            }
            for dimension, by_head in self.held_out.items()
        }

    def _trials(self, subsystem: int, best: Mapping[str, int]) -> dict[int, Trial]:
        return {
            number: Trial(self.objectives[head].candidates[best[head]], problem)
            for number, head, _, problem in self.subsystems[subsystem]
        }

    def _sweep(
        self, subsystem: int, split: Split
    ) -> Iterator[tuple[Dimension, list[Reduced], Joined]]:
        """The reducer sees labels, so each fold refits it."""
        data, boundaries = self.data, _boundaries(self.reduction, self.subsystems[subsystem][0])
        sweep = self.reduction.sweep(data.branches, data.labels, split.training, boundaries)
        for dimension, reduced in sweep:
            branches = [each.branch for each in reduced]
            yield dimension, reduced, Joined(branches, split.weights, split.training)


def _branch_map(branch: Branch, reduced: Reduced, scale: float) -> BranchMap:
    axes = getattr(reduced.reducer.estimator, "affine_axes", None) if reduced.reducer else None
    if axes is None:
        return BranchMap(reduced.reducer, reduced.branch.mean, scale)
    axes = axes[: len(reduced.branch.mean)]
    return BranchMap(axes, axes @ branch.mean, scale)


def columns_by_subsystem(
    reduction: Reduction, objectives: Mapping[str, Objective]
) -> list[list[Column]]:
    """Number the problems, the age head's first, and group those that can share a reducer."""
    listed = [
        (head, position, problem)
        for head in sorted(objectives)
        for position, problem in enumerate(objectives[head].problems)
    ]
    subsystems = defaultdict(list)
    for column in (Column(number, *each) for number, each in enumerate(listed)):
        subsystems[_boundaries(reduction, column)].append(column)
    return list(subsystems.values())


def _boundaries(reduction: Reduction, column: Column) -> Boundaries:
    return column.problem.boundaries if reduction.is_per_problem else None
