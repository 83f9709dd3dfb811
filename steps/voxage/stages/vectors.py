"""Stage 4, second half: every embedder's vectors for one data directory."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxage.base.console import say
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import open_artifact, read_settings
from voxage.base.values import read_value
from voxage.embed.store import KIND, WHOLE, Views, shard_path
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.stages.dataset import Dataset, Featured
from voxage.stages.embedders import embedder_path
from voxage.stages.plan import BranchPlan, Plan, front_end_name
from voxage.stages.stale import existing_fingerprint, require_fresh, stale_file
from voxage.tasks.output import Output
from voxage.tasks.vectors import VectorTask, extract_vectors

Purpose = Literal["training", "scoring"]

# The shards do not depend on --nj, so a run can be resumed with another.
LEAST_SHARDS = 16
MOST_SHARD_ROWS = 256
SCORED_CROP_SECONDS = 3.0


@dataclass(frozen=True)
class StoredVectors:
    """A branch's complete and current vectors. `skipped` counts the bad recordings left out."""

    shards: tuple[Path, ...]
    fingerprint: str
    views: Views
    skipped: int
    examples: tuple[str, ...]
    dimension: int


def make_vectors(
    plan: Plan,
    dataset: Dataset,
    features: Path,
    embedders: Path,
    root: Path,
    purpose: Purpose,
    launch: Launch,
) -> None:
    tasks = pending_vector_tasks(plan, dataset, features, embedders, root, purpose)
    say(f"{root}: {f'{len(tasks)} shards to extract' if tasks else 'up to date'}")
    costs = [
        len(task.outputs) * sum(c.entry.frames for clips in task.examples.values() for c in clips)
        for task in tasks
    ]
    run_tasks(extract_vectors, tasks, name=f"vectors_{root.name}", launch=launch, costs=costs)
    require_fresh(4, (output for task in tasks for output in task.outputs.values()))


def pending_vector_tasks(
    plan: Plan, dataset: Dataset, features: Path, embedders: Path, root: Path, purpose: Purpose
) -> list[VectorTask]:
    together = defaultdict(list)
    for branch in plan.branches.values():
        together[front_end_name(branch.ubm.features), fingerprint(branch.crops)].append(branch)

    tasks = []
    for (front_end, _), branches in together.items():
        featured = dataset.featured(features / front_end)
        views = _views(featured, branches[0], purpose, dataset.settings.example == "speaker")
        shards = _shards(featured, views)
        common = {
            "audio": dataset.audio_fingerprint,
            "views": asdict(views),
            "shards": len(shards),
            "skipped": len(featured.problems),
        }
        outputs: dict[int, dict[Path, Output]] = defaultdict(dict)
        for branch in branches:
            embedder = embedder_path(embedders, branch)
            settings = common | {"embedder": existing_fingerprint(4, embedder)}
            for number, output in enumerate(shard_outputs(root / branch.name, settings)):
                if not output.is_fresh:
                    outputs[number][embedder] = output
        for number, pending in outputs.items():
            examples = {name: featured.examples[name] for name in shards[number]}
            tasks.append(VectorTask(examples, views, pending))
    return tasks


def stored_vectors(
    branch: BranchPlan, dataset: Dataset, embedders: Path, root: Path
) -> StoredVectors:
    """Find a branch's vectors, and check that they are those of this audio and this embedder."""
    embedder = existing_fingerprint(4, embedder_path(embedders, branch))
    first = shard_path(root / branch.name, 0)
    existing_fingerprint(4, first)
    with open_artifact(first, KIND) as file:
        settings, dimension = read_settings(file), file[WHOLE]["vectors"].shape[1]
    if (settings["audio"], settings["embedder"]) != (dataset.audio_fingerprint, embedder):
        raise stale_file(4, first)

    outputs = shard_outputs(first.parent, settings)
    require_fresh(4, outputs)
    shards = [output.path for output in outputs]
    examples = []
    for path in shards:
        with open_artifact(path, KIND) as file:
            examples += read_value(file[WHOLE], "ids")
    views = Views(**settings["views"] | {"crop_seconds": tuple(settings["views"]["crop_seconds"])})
    return StoredVectors(
        tuple(shards), fingerprint(settings), views, settings["skipped"], tuple(examples), dimension
    )


def shard_outputs(folder: Path, settings: dict[str, Any]) -> list[Output]:
    return [
        Output(shard_path(folder, number), fingerprint(settings, number), settings)
        for number in range(settings["shards"])
    ]


def _views(featured: Featured, branch: BranchPlan, purpose: Purpose, by_speaker: bool) -> Views:
    """Crops are of use only where they are clearly shorter than the examples."""
    examples = featured.examples.values()
    frames = np.median([sum(clip.entry.frames for clip in clips) for clips in examples])
    longest = frames * branch.ubm.features.frame_shift / 2
    if purpose == "training":
        seconds = sorted({seconds for seconds in branch.crops.seconds if seconds <= longest})
        return Views(False, tuple(seconds), math.ceil(branch.crops.count / len(examples)))
    has_utterances = by_speaker and any(len(clips) > 1 for clips in examples)
    return Views(has_utterances, (SCORED_CROP_SECONDS,) * bool(longest >= SCORED_CROP_SECONDS), 1)


def _shards(featured: Featured, views: Views) -> list[list[str]]:
    names = list(featured.examples)
    rows = len(names) * (1 + len(views.crop_seconds) * views.crops_per_example)
    if views.utterances:
        rows += sum(map(len, featured.examples.values()))
    count = min(len(names), max(LEAST_SHARDS, math.ceil(rows / MOST_SHARD_ROWS)))
    return [names[len(names) * i // count : len(names) * (i + 1) // count] for i in range(count)]
