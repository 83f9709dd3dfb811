"""train_ubm.py: a UBM for every embedder that needs one, from a bounded sample of frames."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxage.base.console import say
from voxage.base.fingerprint import fingerprint
from voxage.base.records import write_artifact
from voxage.embed.example import speech_frames
from voxage.features.settings import FeatureSettings
from voxage.gmm.settings import UbmSettings
from voxage.gmm.train import component_count, train_ubm
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.jobs.status import report_fraction
from voxage.stages.dataset import Dataset, SegmentReader, StoredUtterance
from voxage.stages.index import Variants, inherit, write_index
from voxage.stages.output import Output

COST = {"diagonal": 1, "full": 4}
# In the index, the UBM of every embedder that has no `ubm` settings of its own.
SHARED = "*"


@dataclass(frozen=True)
class UbmTask:
    """`sides` has the utterances of each speaker's side of each recording."""

    sides: list[list[StoredUtterance]]
    features: FeatureSettings
    settings: UbmSettings
    seed: int
    output: Output
    threads: int = 1

    @property
    def counts(self) -> np.ndarray:
        return np.array([sum(each.entry.speech_frames for each in side) for side in self.sides])


def train_ubms(
    variants: Variants, dataset: Dataset, features: Path, root: Path, launch: Launch
) -> None:
    variants = inherit(variants, features, "make_mfcc.py")
    files: dict[str, dict[str, str]] = defaultdict(dict)
    wanted = {}
    for name, variant in variants.items():
        config = variant.config
        for label, embedder in config.embedders.items():
            if embedder.needs_ubm(label):
                ubm = embedder.ubm_settings(label, config.ubm)
                digest = fingerprint(config.features, ubm, config.seed)
                file = f"{ubm.covariance}-{ubm.components}-{digest[:8]}.h5"
                files[name][label if embedder.ubm else SHARED] = file
                wanted[root / file] = config.features, ubm, config.seed

    tasks = [_task(dataset, features, path, *settings) for path, settings in wanted.items()]
    tasks = [task for task in tasks if task.output.is_pending()]
    costs = []
    for task in tasks:
        size = component_count(int(task.counts.sum()), task.features.dimension, task.settings)
        costs.append(size * COST[task.settings.covariance])
        say(f"{task.output.path}: training {size} Gaussians")
    if not tasks:
        say(f"{root}: {'up to date' if wanted else 'no embedder needs a UBM'}")
    threads = launch.threads_per_job(len(tasks))
    tasks = [replace(task, threads=threads) for task in tasks]
    run_tasks(train, tasks, name="train_ubm", launch=launch, costs=costs, threads=threads)
    write_index(root, variants, ["ubm"], files)


def train(task: UbmTask) -> None:
    frames = _sample_frames(task)
    ubm = train_ubm(
        frames, task.settings, task.seed, threads=task.threads, on_progress=report_fraction
    )
    write_artifact(ubm, *task.output)


def _task(
    dataset: Dataset, root: Path, path: Path, features: FeatureSettings, ubm: UbmSettings, seed: int
) -> UbmTask:
    sides = defaultdict(list)
    for name, utterances in dataset.feature_set(root, features).examples.items():
        for utterance in utterances:
            sides[name, utterance.recording].append(utterance)
    audio = [[dataset.keys[each.source] for each in side] for side in sides.values()]
    settings = {"features": features.model_dump(), "ubm": ubm.model_dump(), "seed": seed}
    output = Output(path, fingerprint(settings, audio), settings)
    return UbmTask(list(sides.values()), features, ubm, seed, output)


def _sample_frames(task: UbmTask) -> np.ndarray:
    """Draw up to max_frames of the speech frames uniformly, holding one side at a time."""
    rng = np.random.default_rng(task.seed)
    counts = task.counts
    quotas = np.diff(counts.cumsum() * task.settings.max_frames // counts.sum(), prepend=0)
    sample = []
    with SegmentReader(task.features.sample_rate) as reader:
        for side, quota in zip(task.sides, quotas, strict=True):
            frames = speech_frames(reader.read(side), task.features)
            sample.append(frames[rng.permutation(len(frames))[:quota]])
    return np.concatenate(sample)
