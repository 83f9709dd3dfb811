"""Stage 3: every UBM that the configuration names."""

from collections import defaultdict
from pathlib import Path

from voxage.console import say
from voxage.fingerprint import fingerprint
from voxage.gmm.train import check_enough_frames
from voxage.jobs.launch import LOCAL, Launch, usable_cores
from voxage.jobs.run import run_tasks
from voxage.pipeline.dataset import Dataset
from voxage.pipeline.plan import Plan, UbmPlan, front_end_name
from voxage.pipeline.stale import require_fresh
from voxage.storage.hdf5 import stored_fingerprint
from voxage.tasks.clips import Clip
from voxage.tasks.ubm import UbmTask, train_background_model


def ubm_path(root: Path, ubm: UbmPlan) -> Path:
    return root / f"{ubm.name}.h5"


def train_ubms(plan: Plan, dataset: Dataset, features: Path, root: Path, launch: Launch) -> None:
    wanted = wanted_ubms(plan, dataset, features, root)
    pending = {}
    for ubm in plan.ubms.values():
        path = ubm_path(root, ubm)
        is_fresh = stored_fingerprint(path) == wanted[path]
        say(f"{path}: {'up to date' if is_fresh else 'training'}")
        if not is_fresh:
            pending[path] = ubm

    # The result does not depend on the threads, so a lone UBM may have all the local jobs' cores.
    cores = min(launch.nj, usable_cores()) if launch.cmd == LOCAL else 1
    threads = max(1, cores // max(1, len(pending)))
    tasks, costs = [], []
    for path, ubm in pending.items():
        sides = _sides(dataset, features, ubm)
        frames = sum(clip.entry.speech_frames for side in sides for clip in side)
        check_enough_frames(frames, ubm.features.dimension, ubm.settings)
        tasks.append(
            UbmTask(sides, ubm.features, ubm.settings, ubm.seed, threads, path, wanted[path])
        )
        costs.append(ubm.settings.components * (4 if ubm.settings.covariance == "full" else 1))
    run_tasks(
        train_background_model, tasks, name="train_ubm", launch=launch, costs=costs, threads=threads
    )
    require_fresh(3, wanted)


def wanted_ubms(plan: Plan, dataset: Dataset, features: Path, root: Path) -> dict[Path, str]:
    """The fingerprint that each UBM's file should have."""
    wanted = {}
    for ubm in plan.ubms.values():
        sides = _sides(dataset, features, ubm)
        audio = [[dataset.keys[clip.source] for clip in side] for side in sides]
        wanted[ubm_path(root, ubm)] = fingerprint(ubm.name, audio)
    return wanted


def _sides(dataset: Dataset, features: Path, ubm: UbmPlan) -> list[list[Clip]]:
    sides = defaultdict(list)
    for name, clips in dataset.featured(features / front_end_name(ubm.features)).examples.items():
        for clip in clips:
            sides[name, clip.recording].append(clip)
    return list(sides.values())
