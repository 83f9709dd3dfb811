"""Stage 3: every UBM that the configuration names."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from voxage.base.console import say
from voxage.base.cores import usable_cores
from voxage.base.fingerprint import fingerprint
from voxage.gmm.train import component_count
from voxage.jobs.launch import LOCAL, Launch
from voxage.jobs.run import run_tasks
from voxage.stages.dataset import Dataset
from voxage.stages.plan import Plan, UbmPlan, front_end_name
from voxage.stages.stale import require_fresh
from voxage.tasks.clips import Clip
from voxage.tasks.output import Output
from voxage.tasks.ubm import UbmTask, train_background_model

COST = {"diagonal": 1, "full": 4}


def ubm_path(root: Path, ubm: UbmPlan) -> Path:
    return root / f"{ubm.name}.h5"


def train_ubms(plan: Plan, dataset: Dataset, features: Path, root: Path, launch: Launch) -> None:
    tasks = [task for task in ubm_tasks(plan, dataset, features, root) if not task.output.is_fresh]
    sizes = [_component_count(task) for task in tasks]
    for task, size in zip(tasks, sizes, strict=True):
        say(f"{task.output.path}: training {size} Gaussians")
    if not tasks:
        say(f"{root}: up to date")

    # The result does not depend on the threads, so a lone UBM may have all the local jobs' cores.
    cores = min(launch.nj, usable_cores()) if launch.cmd == LOCAL else 1
    threads = max(1, cores // max(1, len(tasks)))
    run_tasks(
        train_background_model,
        [replace(task, threads=threads) for task in tasks],
        name="train_ubm",
        launch=launch,
        costs=[
            size * COST[task.settings.covariance] for task, size in zip(tasks, sizes, strict=True)
        ],
        threads=threads,
    )
    require_fresh(3, (task.output for task in tasks))


def ubm_tasks(plan: Plan, dataset: Dataset, features: Path, root: Path) -> list[UbmTask]:
    tasks = []
    for ubm in plan.ubms.values():
        sides = _sides(dataset, features, ubm)
        audio = [[dataset.keys[clip.source] for clip in side] for side in sides]
        settings = {
            "features": ubm.features.model_dump(),
            "ubm": ubm.settings.model_dump(),
            "seed": ubm.seed,
        }
        output = Output(ubm_path(root, ubm), fingerprint(settings, audio), settings)
        tasks.append(UbmTask(sides, ubm.features, ubm.settings, ubm.seed, output))
    return tasks


def _component_count(task: UbmTask) -> int:
    frames = sum(clip.entry.speech_frames for side in task.sides for clip in side)
    return component_count(frames, task.features.dimension, task.settings)


def _sides(dataset: Dataset, features: Path, ubm: UbmPlan) -> list[list[Clip]]:
    sides = defaultdict(list)
    for name, clips in dataset.featured(features / front_end_name(ubm.features)).examples.items():
        for clip in clips:
            sides[name, clip.recording].append(clip)
    return list(sides.values())
