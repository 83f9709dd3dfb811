"""Training a sweep of systems, or the back ends for short audio that sweeps share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from voxage.backend.labels import Labels
from voxage.backend.reduction import Reduction
from voxage.backend.settings import ReducerSettings
from voxage.backend.shelf import NO_SHELF, Shelf
from voxage.backend.system import DurationBand, System
from voxage.base.fingerprint import fingerprint
from voxage.base.records import read_artifact, write_artifact
from voxage.config import BASE_VARIANT, Config
from voxage.data.groups import AgeGroups
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor
from voxage.embed.store import read_vectors
from voxage.model.model import Model, Training
from voxage.model.range_check import RangeCheck
from voxage.stages.output import Output

if TYPE_CHECKING:
    from voxage.backend.durations import BandTrainer


UNREDUCED = "none"
BASELINE = "baseline"


@dataclass(frozen=True)
class Sweep:
    """The systems of one variant that differ only in their reducer's dimension."""

    variant: str
    config: Config
    reducer: ReducerSettings
    label: str

    @property
    def dimensions(self) -> list[int | None]:
        if self.reducer.name == UNREDUCED:
            return [None]
        own = self.reducer.n_components
        return [own] if own else [*sorted(set(self.config.dimensions))]

    def system_name(self, dimension: int | None) -> str:
        variant = [] if self.variant == BASE_VARIANT else [self.variant]
        reducer = [] if dimension is None else [self.label, str(dimension)]
        return "-".join(variant + reducer) or BASELINE


def sweeps_of(variant: str, config: Config) -> Iterator[Sweep]:
    reducers = list({fingerprint(reducer): reducer for reducer in config.reducers}.values())
    for reducer in reducers:
        namesakes = [other for other in reducers if other.name == reducer.name]
        number = f".{namesakes.index(reducer) + 1}" if len(namesakes) > 1 else ""
        yield Sweep(variant, config, reducer, reducer.name + number)


@dataclass(frozen=True)
class LabelledShards:
    """The shards of each branch. `labels` go with `examples`."""

    shards: tuple[tuple[Path, ...], ...]
    examples: tuple[str, ...]
    labels: Labels = field(compare=False)

    def positions(self, examples: Sequence[str]) -> np.ndarray:
        """Each example's row in `labels`, or -1."""
        position = {name: index for index, name in enumerate(self.examples)}
        return np.array([position.get(name, -1) for name in examples], dtype=int)


@dataclass(frozen=True)
class TrainingData:
    """One unit of the training examples, and of their degraded copies."""

    originals: LabelledShards
    copies: LabelledShards | None
    unit: str
    gender_dependent: bool
    train_on_degraded: bool
    folds: int
    seed: int

    def read(self) -> tuple[Embeddings, Labels]:
        """The copies come last, less any whose original is not there."""
        originals, copies = self.originals, self.copies
        if copies is None:
            rows = read_vectors(originals.shards, self.unit)
            return rows.embedded, originals.labels[originals.positions(rows.examples)]
        copied = copies.positions(read_vectors(copies.shards, self.unit).examples)
        shards = [own + more for own, more in zip(originals.shards, copies.shards, strict=True)]
        rows = read_vectors(shards, self.unit)
        own = originals.positions(rows.examples[: -len(copied)])
        labels = Labels.stacked([originals.labels[own], copies.labels[copied[copied >= 0]]])
        labels.degraded[len(own) :], labels.fitted[len(own) :] = True, self.train_on_degraded
        kept = np.concatenate([own, copied]) >= 0
        return rows.embedded if kept.all() else rows.embedded[kept], labels


@dataclass(frozen=True)
class BandTask:
    data: TrainingData
    config: Config
    output: Output
    reduction: Reduction = field(default_factory=Reduction)
    shelf: Shelf = NO_SHELF


@dataclass(frozen=True)
class SweepTask:
    """`outputs` has a model for each dimension. Its short bands must have been trained."""

    data: TrainingData
    config: Config
    reduction: Reduction
    embedders: list[Path]
    short_bands: list[BandTask]
    groups: AgeGroups
    training: Training
    outputs: dict[int | None, Output]
    shelf: Shelf = NO_SHELF


def train_short_band(task: BandTask) -> None:
    band = trainer_of(task.data).train(task.config, task.reduction, task.shelf)[None]
    write_artifact(band, *task.output)


def train_sweep(task: SweepTask) -> None:
    extractors = [read_artifact(path, Extractor) for path in task.embedders]
    short_bands = [read_artifact(each.output.path, DurationBand) for each in task.short_bands]
    trainer = trainer_of(task.data)
    # New speech fits a UBM less well than its own frames, by about a unit per parameter (Akaike).
    seconds = trainer.examples.speech_seconds[~trainer.labels.degraded].sum()
    frames = seconds / extractors[0].features.frame_shift
    parameters = next((each.ubm.parameter_count for each in extractors if each.ubm), 0)
    overfit = parameters / min(float(frames), task.config.ubm.max_frames)
    range_check = RangeCheck.fit(
        trainer.examples.child_score, task.training.youngest, task.training.oldest
    )
    for dimension, band in trainer.train(task.config, task.reduction, task.shelf).items():
        path, fingerprint, settings = task.outputs[dimension]
        bands = [each.tolerating(2 * overfit) for each in (*short_bands, band)]
        model = Model(extractors, System(bands), task.groups, task.training, range_check)
        write_artifact(model, path, fingerprint, settings | trainer.summary(band))


@lru_cache(maxsize=1)
def trainer_of(data: TrainingData) -> "BandTrainer":
    """Kept between a job's tasks, so that its reducers share the Gram matrices."""
    from voxage.backend.durations import BandTrainer

    trainer_of.cache_clear()  # The last one's vectors would stay in memory beside the new ones.
    return BandTrainer(*data.read(), data.gender_dependent, data.folds, data.seed)
