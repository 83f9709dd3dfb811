"""Spreading training over more jobs than there are sweeps: a fold or a final fit at a time."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from voxage.backend.reduction import Reduction
from voxage.backend.shelf import Shelf
from voxage.backend.sizes import job_bytes
from voxage.base.atomic import PARTIAL_SUFFIX
from voxage.base.console import say
from voxage.base.dry_run import before_work
from voxage.config import Config
from voxage.jobs.launch import LOCAL, Launch, launcher_words
from voxage.jobs.run import run_tasks
from voxage.stages.sweeps import (
    BandTask,
    SweepTask,
    TrainingData,
    train_short_band,
    train_sweep,
    trainer_of,
)

# With fewer examples, a piece takes less time than it does to hand it from one job to another.
LEAST_EXAMPLES = 500

Task = TypeVar("Task", BandTask, SweepTask)


@dataclass(frozen=True)
class Piece:
    """One fold of a subsystem for one gender, or its final fit if `fold` is None."""

    data: TrainingData
    config: Config
    reduction: Reduction
    shelf: Shelf
    gender: str
    subsystem: int
    fold: int | None


def train_in_jobs(
    bands: Sequence[BandTask], sweeps: Sequence[SweepTask], root: Path, launch: Launch
) -> None:
    """Train the short bands and then the sweeps. The results do not depend on `launch`.

    What is left on a task's shelf is used, and anything else is done by the task itself.
    """
    before_work(f"{root} lacks some systems")
    root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(PARTIAL_SUFFIX, ".pieces.", root) as folder:
        if launch.nj > 1:
            bands = _shelved(bands, Path(folder, "bands").absolute())
            sweeps = _shelved(sweeps, Path(folder, "sweeps").absolute())
        pieces = [piece for tasks in (bands, sweeps) for task in tasks for piece in _pieces(task)]
        for name, are_final in (("tune_systems", False), ("fit_systems", True)):
            due = [piece for piece in pieces if (piece.fold is None) == are_final]
            costs = [len(piece.reduction.dimensions) + 2 for piece in due]
            run_tasks(train_piece, due, name=name, launch=launch, costs=costs)
        run_tasks(train_short_band, bands, name="train_short_audio", launch=launch)
        costs = [len(task.outputs) + 2 * task.reduction.is_per_problem for task in sweeps]
        run_tasks(train_sweep, sweeps, name="train_systems", launch=launch, costs=costs)


def within_memory(launch: Launch, examples: int, dimension: int) -> Launch:
    """No more jobs on this machine than its memory holds."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    need = job_bytes(examples, dimension)
    jobs = max(1, memory // need)
    if launcher_words(launch.cmd) != [LOCAL] or launch.nj <= jobs:
        return launch
    say(f"A job may need {need / 2**30:.1f} GB, so this machine runs {jobs} at a time.")
    return launch._replace(nj=jobs)


def train_piece(piece: Piece) -> None:
    from voxage.backend.train import Tuning

    trainer = trainer_of(piece.data)
    objectives = trainer.objectives(piece.config, piece.gender)
    data = trainer.sets[piece.gender]
    tuning = Tuning(data, piece.reduction, objectives, piece.shelf / piece.gender)
    if piece.fold is None:
        tuning.train(piece.subsystem)
    elif piece.fold < len(data.folds):  # There may be fewer speakers than folds.
        tuning.score_fold(piece.subsystem, piece.fold)


def _shelved(tasks: Sequence[Task], folder: Path) -> list[Task]:
    return [
        replace(task, shelf=Shelf(folder / str(number)))
        if len(task.data.originals.examples) >= LEAST_EXAMPLES
        else task
        for number, task in enumerate(tasks)
    ]


def _pieces(task: BandTask | SweepTask) -> Iterator[Piece]:
    if task.shelf.folder is None:
        return
    from voxage.backend.durations import objectives_of
    from voxage.backend.train import columns_by_subsystem

    config, labels = task.config, task.data.originals.labels
    objectives = objectives_of(config, labels, labels.groups(config.group_edges))
    for gender, subsystem, fold in product(
        labels.by_gender(config.gender_dependent),
        range(len(columns_by_subsystem(task.reduction, objectives))),
        [*range(config.folds), None],
    ):
        yield Piece(task.data, config, task.reduction, task.shelf, gender, subsystem, fold)
