"""extract_vectors.py: every embedder's vectors for one data directory, whole and in parts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import open_artifact
from voxage.base.records import read_artifact
from voxage.base.values import read_value
from voxage.config import Config
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor, embed
from voxage.embed.segments import Segment, crops
from voxage.embed.store import (
    KIND,
    UTTERANCES,
    WHOLE,
    Segmentation,
    VectorTable,
    crop_unit,
    shard_path,
    write_shard,
)
from voxage.features.settings import FeatureSettings
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.jobs.status import report_activity
from voxage.stages.dataset import Dataset, FeatureSet, SegmentReader, StoredUtterance
from voxage.stages.index import Variants, data_settings, inherit, write_index
from voxage.stages.output import Output, existing

Purpose = Literal["training", "scoring"]
STEP = "extract_vectors.py"

# The shards do not depend on --nj, so a run can be resumed with another.
LEAST_SHARDS = 16
MOST_SHARD_ROWS = 256
SCORED_CROP_SECONDS = 3.0
# About this many training examples get a child score, which sets the limits of the range check.
CHILD_SCORED_EXAMPLES = 100
# About this many of the copies' crops are embedded, at each length.
CROPS_OF_COPIES = 400


@dataclass(frozen=True)
class StoredVectors:
    """One embedder's vectors. `embedder` is its fingerprint; `skipped` counts bad recordings."""

    shards: tuple[Path, ...]
    fingerprint: str
    embedder: str
    embedder_file: str
    segmentation: Segmentation
    skipped: int
    examples: tuple[str, ...]
    dimension: int


@dataclass(frozen=True)
class Sampling:
    """Only one in so many crops is embedded, and one in so many examples gets a child score.

    With `child_step` 0, none does. Utterances get one as their example does, and crops never.
    """

    crop_step: int = 1
    child_step: int = 1

    def scores_child(self, example: str, unit: str) -> bool:
        is_sampled = self.child_step > 0 and _phase(example) % self.child_step == 0
        return is_sampled and unit in (WHOLE, UTTERANCES)


@dataclass(frozen=True)
class VectorTask:
    """`outputs` is keyed by embedder file. Embedders with one UBM share its statistics."""

    examples: dict[str, list[StoredUtterance]]
    segmentation: Segmentation
    sampling: Sampling
    outputs: dict[Path, Output]


def make_vectors(
    variants: Variants,
    dataset: Dataset,
    features: Path,
    embedders: Path,
    root: Path,
    purpose: Purpose,
    launch: Launch,
    like: Path | None = None,
) -> None:
    """Degraded copies for training are cut as the originals were, whose vectors are in `like`."""
    variants = inherit(variants, embedders, "train_embedders.py")
    originals = inherit(variants, like, STEP) if like else {}
    files: dict[str, dict[str, str]] = defaultdict(dict)
    together: dict[tuple[FeatureSettings, Segmentation], dict[Path, Path]] = defaultdict(dict)
    for name, variant in variants.items():
        found = dataset.feature_set(features, variant.config.features)
        if like:
            first = next(iter(originals[name].files.values()))
            segmentation = _stored_segmentation(existing(shard_path(like / first, 0), STEP))
        elif dataset.is_degraded:
            segmentation = Segmentation(False, (), 0)
        else:
            segmentation = _segmentation(found, variant.config, purpose)
        for label, file in variant.files.items():
            folder = "_".join([Path(file).stem, *(f"{s:g}" for s in segmentation.crop_seconds)])
            folder += f"x{segmentation.crops_per_example}" * bool(segmentation.crop_seconds)
            files[name][label] = folder
            together[variant.config.features, segmentation][embedders / file] = root / folder

    tasks = [
        task
        for (front_end, segmentation), folders in together.items()
        for task in _pending(
            dataset, dataset.feature_set(features, front_end), segmentation, purpose, folders
        )
    ]
    say(f"{root}: {f'{len(tasks)} shards to extract' if tasks else 'up to date'}")
    costs = [
        len(task.outputs) * sum(u.entry.frames for each in task.examples.values() for u in each)
        for task in tasks
    ]
    run_tasks(extract, tasks, name=f"vectors_{root.name}", launch=launch, costs=costs)
    write_index(root, variants, ["data", "crops"], files)


def stored_vectors(
    variants: Variants, data: Path | Dataset, root: Path
) -> tuple[Variants, Dataset, dict[str, StoredVectors]]:
    """Open a folder of vectors: its variants, the data as it was grouped, and each of its files."""
    variants = inherit(variants, root, STEP)
    settings = data_settings(variants)
    dataset = data if isinstance(data, Dataset) else Dataset(data, settings, need_audio=False)
    folders = dict.fromkeys(name for each in variants.values() for name in each.files.values())
    return variants, dataset, {name: _stored(root / name, dataset) for name in folders}


def extract(task: VectorTask) -> None:
    extractors = [_extractor(path) for path in task.outputs]
    settings = extractors[0].features
    found: dict[str, list[tuple[str, str, list[Embeddings]]]] = defaultdict(list)
    with SegmentReader(settings.sample_rate) as reader:
        for example, stored in task.examples.items():
            report_activity(f"example {example} ({stored[0].source.location})")
            segments = dict(zip((each.id for each in stored), reader.read(stored), strict=True))
            for unit, name, speech in _units(example, segments, task, settings):
                embedded = embed(extractors, speech, task.sampling.scores_child(example, unit))
                found[unit].append((name, example, embedded))
    for index, output in enumerate(task.outputs.values()):
        tables = {
            unit: VectorTable(
                [name for name, _, _ in rows],
                [example for _, example, _ in rows],
                Embeddings.stacked([embedded[index] for _, _, embedded in rows]),
            )
            for unit, rows in found.items()
        }
        write_shard(tables, *output)


def shard_outputs(folder: Path, settings: dict[str, Any]) -> list[Output]:
    return [
        Output(shard_path(folder, number), fingerprint(settings, number), settings)
        for number in range(settings["shards"])
    ]


def _pending(
    dataset: Dataset,
    found: FeatureSet,
    segmentation: Segmentation,
    purpose: Purpose,
    folders: dict[Path, Path],
) -> Iterator[VectorTask]:
    sampling = _sampling(len(found.examples), segmentation, purpose, dataset.is_degraded)
    shards = _shards(found, segmentation, sampling)
    outputs: dict[int, dict[Path, Output]] = defaultdict(dict)
    for embedder, folder in folders.items():
        settings = {
            "audio": dataset.audio_fingerprint,
            "segmentation": asdict(segmentation),
            "sampling": asdict(sampling),
            "shards": len(shards),
            "skipped": len(found.problems),
            "embedder": existing(embedder, "train_embedders.py").fingerprint,
            "embedder_file": embedder.name,
        }
        for number, output in enumerate(shard_outputs(folder, settings)):
            if output.is_pending():
                outputs[number][embedder] = output
    for number, pending in outputs.items():
        examples = {name: found.examples[name] for name in shards[number]}
        yield VectorTask(examples, segmentation, sampling, pending)


def _stored(folder: Path, dataset: Dataset) -> StoredVectors:
    first = existing(shard_path(folder, 0), STEP)
    settings = first.settings
    if settings["audio"] != dataset.audio_fingerprint:
        raise StaleError(f"{folder} is not for the audio that {dataset.path} now lists", STEP)
    outputs, examples = shard_outputs(folder, settings), []
    for output in outputs:
        output.require(STEP)
        with open_artifact(output.path, KIND) as file:
            examples += read_value(file[WHOLE], "ids")
            dimension = file[WHOLE]["vectors"].shape[1]
    return StoredVectors(
        shards=tuple(output.path for output in outputs),
        fingerprint=fingerprint(settings),
        embedder=settings["embedder"],
        embedder_file=settings["embedder_file"],
        segmentation=_stored_segmentation(first),
        skipped=settings["skipped"],
        examples=tuple(examples),
        dimension=dimension,
    )


def _stored_segmentation(shard: Output) -> Segmentation:
    parts = shard.settings["segmentation"]
    return Segmentation(**parts | {"crop_seconds": tuple(parts["crop_seconds"])})


@lru_cache
def _extractor(path: Path) -> Extractor:
    return read_artifact(path, Extractor)


def _segmentation(found: FeatureSet, config: Config, purpose: Purpose) -> Segmentation:
    """Crops are of use only where they are clearly shorter than the examples."""
    examples = found.examples.values()
    frames = np.median([sum(each.entry.frames for each in example) for example in examples])
    longest = frames * config.features.frame_shift / 2
    if purpose == "training":
        seconds = sorted({seconds for seconds in config.crops.seconds if seconds <= longest})
        count = math.ceil(config.crops.count / len(examples)) if seconds else 0
        return Segmentation(False, tuple(seconds), count)
    has_utterances = config.data.example == "speaker" and any(len(each) > 1 for each in examples)
    has_crop = bool(longest >= SCORED_CROP_SECONDS)
    return Segmentation(has_utterances, (SCORED_CROP_SECONDS,) * has_crop, 1)


def _sampling(examples: int, parts: Segmentation, purpose: Purpose, are_copies: bool) -> Sampling:
    if purpose == "scoring":
        return Sampling()
    if are_copies:
        crop_step = math.ceil(examples * parts.crops_per_example / CROPS_OF_COPIES)
        return Sampling(max(crop_step, 1), child_step=0)
    return Sampling(child_step=math.ceil(examples / CHILD_SCORED_EXAMPLES))


def _phase(example: str) -> int:
    return int(fingerprint(example), 16)


def _units(
    example: str, segments: dict[str, Segment], task: VectorTask, settings: FeatureSettings
) -> Iterator[tuple[str, str, Sequence[Segment]]]:
    whole, parts, step = list(segments.values()), task.segmentation, task.sampling.crop_step
    yield WHOLE, example, whole
    if parts.utterances:
        yield from ((UTTERANCES, name, [segment]) for name, segment in segments.items())
    for seconds in parts.crop_seconds:
        # Copies are cut where the originals are, or their words would tell the two apart.
        cut = crops(whole, seconds, parts.crops_per_example, settings)
        for crop in cut[_phase(example) % min(step, len(cut)) :: step]:
            yield crop_unit(seconds), example, crop


def _shards(found: FeatureSet, parts: Segmentation, sampling: Sampling) -> list[list[str]]:
    names = list(found.examples)
    rows = len(names) * (1 + len(parts.crop_seconds) * parts.crops_per_example / sampling.crop_step)
    if parts.utterances:
        rows += sum(map(len, found.examples.values()))
    count = min(len(names), max(LEAST_SHARDS, math.ceil(rows / MOST_SHARD_ROWS)))
    return [names[len(names) * i // count : len(names) * (i + 1) // count] for i in range(count)]
