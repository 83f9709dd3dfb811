"""Training a UBM on a bounded sample of frames."""

from dataclasses import dataclass

import numpy as np

from voxage.base.records import write_artifact
from voxage.embed.example import speech_frames
from voxage.features.settings import FeatureSettings
from voxage.gmm.settings import UbmSettings
from voxage.gmm.train import train_ubm
from voxage.jobs.status import report_fraction
from voxage.tasks.clips import Clip, ClipReader
from voxage.tasks.output import Output


@dataclass(frozen=True)
class UbmTask:
    """`sides` has the clips of each speaker's side of each recording."""

    sides: list[list[Clip]]
    features: FeatureSettings
    settings: UbmSettings
    seed: int
    output: Output
    threads: int = 1


def train_background_model(task: UbmTask) -> None:
    frames = _sample_frames(task)
    ubm = train_ubm(
        frames, task.settings, task.seed, threads=task.threads, on_progress=report_fraction
    )
    write_artifact(ubm, *task.output)


def _sample_frames(task: UbmTask) -> np.ndarray:
    """Draw up to max_frames of the speech frames uniformly, holding one side at a time."""
    rng = np.random.default_rng(task.seed)
    counts = np.array([sum(clip.entry.speech_frames for clip in side) for side in task.sides])
    quotas = np.diff(counts.cumsum() * task.settings.max_frames // counts.sum(), prepend=0)
    sample = []
    with ClipReader(task.features.sample_rate) as reader:
        for side, quota in zip(task.sides, quotas, strict=True):
            frames = speech_frames(reader.segments(side), task.features)
            sample.append(frames[rng.permutation(len(frames))[:quota]])
    return np.concatenate(sample)
