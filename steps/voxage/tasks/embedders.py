"""Fitting an embedder to the training examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from voxage.base.records import read_artifact, write_artifact
from voxage.embed.example import Example
from voxage.embed.extractor import Extractor
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm
from voxage.plugins.fitted import Fitted, blaming
from voxage.plugins.registry import build_plugin
from voxage.tasks.clips import Clip, ClipReader
from voxage.tasks.output import Output


@dataclass(frozen=True)
class EmbedderTask:
    examples: list[list[Clip]]
    features: FeatureSettings
    ubm_path: Path
    ubm_id: str
    plugin: str
    parameters: dict[str, Any]
    seed: int
    output: Output


class LazyExamples(Sequence[Example]):
    """Loads an example each time it is asked for, so that a corpus is never held in memory."""

    def __init__(self, clips: Sequence[list[Clip]], load: Callable[[list[Clip]], Example]) -> None:
        self._clips, self._load = clips, load

    def __len__(self) -> int:
        return len(self._clips)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyExamples": ...
    def __getitem__(self, index: int | slice) -> "Example | LazyExamples":
        if isinstance(index, slice):
            return LazyExamples(self._clips[index], self._load)
        return self._load(self._clips[index])


def train_embedder(task: EmbedderTask) -> None:
    ubm = read_artifact(task.ubm_path, Gmm)
    embedder = build_plugin("embedder", task.plugin, task.parameters, seed=task.seed)
    with ClipReader(task.features.sample_rate) as reader, blaming("embedder", task.plugin):
        embedder.fit(
            LazyExamples(
                task.examples, lambda clips: Example(reader.segments(clips), task.features, ubm)
            )
        )
    frames = [sum(clip.entry.speech_frames for clip in clips) for clips in task.examples]
    seconds = float(np.median(frames)) * task.features.frame_shift
    fitted = Fitted("embedder", task.plugin, embedder)
    write_artifact(Extractor(task.features, ubm, task.ubm_id, fitted, seconds), *task.output)
