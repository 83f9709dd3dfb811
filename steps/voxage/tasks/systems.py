"""Training a family of systems, or one of the tiers for short audio that families share."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from voxage.backend.labels import Labels
from voxage.backend.reduction import Reduction
from voxage.backend.system import DurationBand, System
from voxage.base.records import read_artifact, write_artifact
from voxage.config import Config
from voxage.data.groups import AgeGroups
from voxage.embed.extractor import Extractor
from voxage.embed.store import read_view
from voxage.model.model import Model, Training
from voxage.tasks.output import Output

if TYPE_CHECKING:
    from voxage.backend.durations import BandTrainer


@dataclass(frozen=True)
class TrainingData:
    """One view of the training examples. `labels` go with `examples`."""

    shards: tuple[tuple[Path, ...], ...]
    view: str
    gender_dependent: bool
    folds: int
    seed: int
    examples: tuple[str, ...]
    labels: Labels = field(compare=False)


@dataclass(frozen=True)
class TierTask:
    data: TrainingData
    config: Config
    output: Output


@dataclass(frozen=True)
class FamilyTask:
    """`outputs` has a model for each dimension. Its short tiers must have been trained."""

    data: TrainingData
    config: Config
    reduction: Reduction
    embedders: list[Path]
    short_tiers: list[TierTask]
    groups: AgeGroups
    training: Training
    outputs: dict[int | None, Output]


def train_short_tier(task: TierTask) -> None:
    tier = _trainer(task.data).train(task.config, Reduction())[None]
    write_artifact(tier, *task.output)


def train_family(task: FamilyTask) -> None:
    embeddings = [read_artifact(path, Extractor) for path in task.embedders]
    short_tiers = [read_artifact(each.output.path, DurationBand) for each in task.short_tiers]
    trainer = _trainer(task.data)
    # New speech fits a UBM less well than its own frames, by about a unit per parameter (Akaike).
    frames = trainer.examples.speech_seconds.sum() / embeddings[0].features.frame_shift
    overfit = embeddings[0].ubm.parameter_count / min(float(frames), task.config.ubm.max_frames)
    for dimension, tier in trainer.train(task.config, task.reduction).items():
        path, fingerprint, settings = task.outputs[dimension]
        tiers = [each.tolerating(2 * overfit) for each in (*short_tiers, tier)]
        model = Model(embeddings, System(tiers), task.groups, task.training)
        write_artifact(model, path, fingerprint, settings | trainer.summary(tier))


@lru_cache(maxsize=1)
def _trainer(data: TrainingData) -> "BandTrainer":
    """Kept between a job's tasks, so that its reducers share the Gram matrices."""
    from voxage.backend.durations import BandTrainer

    rows = read_view(data.shards, data.view)
    position = {name: index for index, name in enumerate(data.examples)}
    labels = data.labels[np.array([position[name] for name in rows.examples])]
    return BandTrainer(rows.embedded, labels, data.gender_dependent, data.folds, data.seed)
