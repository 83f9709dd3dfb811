"""train_embedders.py: each embedder, fitted, and stored with its front end and any UBM."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from voxage.base.dry_run import StaleError
from voxage.base.fingerprint import fingerprint
from voxage.base.records import read_artifact, write_artifact
from voxage.embed.example import Example
from voxage.embed.extractor import Extractor
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.plugins.fitted import Fitted, blaming
from voxage.plugins.registry import build_plugin, plugin_version
from voxage.stages.dataset import Dataset, SegmentReader, StoredUtterance
from voxage.stages.index import Variant, Variants, inherit, write_index
from voxage.stages.output import Output, existing
from voxage.stages.ubm import SHARED


@dataclass(frozen=True)
class EmbedderTask:
    examples: list[list[StoredUtterance]]
    features: FeatureSettings
    ubm: Output | None
    output: Output


class LazyExamples(Sequence[Example]):
    """Loads an example each time it is asked for, so that a corpus is never held in memory."""

    def __init__(self, stored: Sequence[Any], load: Callable[[Any], Example]) -> None:
        self._stored, self._load = stored, load

    def __len__(self) -> int:
        return len(self._stored)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyExamples": ...
    def __getitem__(self, index: int | slice) -> "Example | LazyExamples":
        if isinstance(index, slice):
            return LazyExamples(self._stored[index], self._load)
        return self._load(self._stored[index])


def train_embedders(
    variants: Variants, dataset: Dataset, features: Path, ubms: Path, root: Path, launch: Launch
) -> None:
    variants = inherit(variants, features, "make_mfcc.py")
    embedders = [each for v in variants.values() for each in v.config.embedders.items()]
    if any(embedder.needs_ubm(label) for label, embedder in embedders):
        front_ends = {name: variant.config.features for name, variant in variants.items()}
        variants = inherit(variants, ubms, "train_ubm.py")
        if any(variants[name].config.features != each for name, each in front_ends.items()):
            raise StaleError(f"{ubms} is for another front end than {features}", "train_ubm.py")

    files: dict[str, dict[str, str]] = defaultdict(dict)
    tasks = {}
    for name, variant in variants.items():
        for label in variant.config.embedders:
            task = _task(variant, label, dataset, features, ubms, root)
            files[name][label], tasks[task.output.path] = task.output.path.name, task
    pending = [task for task in tasks.values() if task.output.is_pending()]
    run_tasks(train, pending, name="train_embedders", launch=launch)
    write_index(root, variants, ["embedders"], files)


def train(task: EmbedderTask) -> None:
    ubm = read_artifact(task.ubm.path, Gmm) if task.ubm else None
    plugin, parameters, seed = map(
        task.output.settings.__getitem__, ("plugin", "parameters", "seed")
    )
    embedder = build_plugin("embedder", plugin, parameters, seed=seed)
    with SegmentReader(task.features.sample_rate) as reader, blaming("embedder", plugin):
        embedder.fit(
            LazyExamples(task.examples, lambda each: Example(reader.read(each), task.features, ubm))
        )
    frames = [sum(each.entry.speech_frames for each in example) for example in task.examples]
    seconds = float(np.median(frames)) * task.features.frame_shift
    ubm_id, fitted = task.ubm.fingerprint if task.ubm else "", Fitted("embedder", plugin, embedder)
    write_artifact(Extractor(task.features, ubm, ubm_id, fitted, seconds), *task.output)


def _task(
    variant: Variant, label: str, dataset: Dataset, features: Path, ubms: Path, root: Path
) -> EmbedderTask:
    config, embedder, ubm = variant.config, variant.config.embedders[label], None
    if embedder.needs_ubm(label):
        file = variant.files.get(label if embedder.ubm or label in variant.files else SHARED)
        if file is None:
            raise StaleError(f"{ubms} has no UBM for the embedder '{label}'", "train_ubm.py")
        ubm = existing(ubms / file, "train_ubm.py")
    plugin, found = embedder.plugin or label, dataset.feature_set(features, config.features)
    settings: dict[str, Any] = {
        "plugin": plugin,
        "parameters": embedder.parameters,
        "seed": config.seed,
    }
    name = fingerprint(settings, config.features, ubm and ubm.path.name)[:8]
    settings["version"] = plugin_version("embedder", plugin)
    inputs = name, ubm and ubm.fingerprint, dataset.audio_fingerprint, len(found.problems)
    output = Output(root / f"{plugin}-{name}.h5", fingerprint(settings, inputs), settings)
    return EmbedderTask(list(found.examples.values()), config.features, ubm, output)
