"""score.py: every system's predictions, from its model and a test set's vectors alone."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from voxage.base.console import progress, say
from voxage.base.dry_run import StaleError, before_work
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import file_digest, fingerprint
from voxage.base.ownership import remove_own
from voxage.base.records import read_artifact
from voxage.config import BASE_VARIANT, Config
from voxage.embed.embeddings import Embeddings
from voxage.embed.store import UTTERANCES, WHOLE, VectorTable, crop_unit, read_vectors
from voxage.evaluation import predictions as conditions
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest, SetSize, SystemInfo
from voxage.evaluation.predictions import Predictions, predictions_path
from voxage.model.model import Model
from voxage.stages.dataset import Dataset
from voxage.stages.index import Variant
from voxage.stages.output import existing
from voxage.stages.systems import STEP, model_path
from voxage.stages.vectors import STEP as VECTOR_STEP
from voxage.stages.vectors import StoredVectors, stored_vectors

TIMED_VECTORS = 256


def score(systems: Path, data: Path | Dataset, vectors: Path, folder: Path) -> None:
    """The manifest goes last: without it, the folder is not taken for finished."""
    if not (systems / MANIFEST_NAME).is_file():
        raise StaleError(f"{systems} lists no systems", STEP)
    manifest = Manifest.read(systems / MANIFEST_NAME)
    _, test, stored = stored_vectors({BASE_VARIANT: Variant(Config())}, data, vectors)
    by_extractor = {each.embedder: each for each in stored.values()}
    models = [existing(model_path(systems, each.name), STEP) for each in manifest.systems]
    for model in models:
        if not by_extractor.keys() >= set(model.settings["extractors"]):
            raise StaleError(f"{vectors} is not from the embedders of {model.path}", VECTOR_STEP)
    wanted = fingerprint(
        file_digest(systems / MANIFEST_NAME),
        [each.fingerprint for each in models],
        [each.fingerprint for each in stored.values()],
        [repr(utterance) for utterance in test.utterances],
    )
    if _is_current(folder, wanted):
        say(f"{folder}: up to date")
        return
    before_work(f"{folder} is missing or out of date")
    _remove_earlier(folder)

    infos = []
    with progress("score", len(models)) as show:
        for system, model in zip(manifest.systems, models, strict=True):
            branches = tuple(by_extractor[each] for each in model.settings["extractors"])
            infos.append(_score(system, read_artifact(model.path, Model), test, branches, folder))
            show(len(infos))
    labels, skipped = test.labels(branches[0].examples), branches[0].skipped
    replace(
        manifest,
        systems=infos,
        sets=manifest.sets | {"test": SetSize(speakers=labels.speaker_count, examples=len(labels))},
        skipped_recordings=manifest.skipped_recordings | ({"test": skipped} if skipped else {}),
        fingerprint=wanted,
    ).write(folder / MANIFEST_NAME)
    say(f"Wrote predictions to {folder}")


def _score(
    system: SystemInfo,
    model: Model,
    test: Dataset,
    branches: tuple[StoredVectors, ...],
    folder: Path,
) -> SystemInfo:
    tables, parts = _tables(branches), branches[0].segmentation
    # Short audio is scored as `voxage predict` scores a file: without its gender.
    others = {conditions.INFERRED_GENDER: WHOLE} if model.system.bands[-1].gender_classifier else {}
    others |= {conditions.UTTERANCES: UTTERANCES} if parts.utterances else {}
    others |= {conditions.CROPS: crop_unit(*parts.crop_seconds)} if parts.crop_seconds else {}
    for condition, unit in ({conditions.WHOLE: WHOLE} | others).items():
        predictions = _predict(model, test, tables[unit], condition == conditions.WHOLE)
        predictions.write(predictions_path(folder, system.name, condition))
    reduce_ms, score_ms = _milliseconds_per_vector(model, tables[WHOLE].embedded)
    return replace(system, conditions=list(others), reduce_ms=reduce_ms, score_ms=score_ms)


@lru_cache(maxsize=1)
def _tables(branches: tuple[StoredVectors, ...]) -> dict[str, VectorTable]:
    shards = [each.shards for each in branches]
    return {unit: read_vectors(shards, unit) for unit in branches[0].segmentation.units}


def _predict(model: Model, test: Dataset, rows: VectorTable, gender_is_given: bool) -> Predictions:
    labels = test.labels(rows.examples)
    genders = labels.genders if gender_is_given else np.full(len(labels), "")
    found = model.system.estimate(rows.embedded, genders)
    ages = (
        {} if found.ages is None else dict(zip(conditions.AGE_COLUMNS, found.ages.T, strict=True))
    )
    return Predictions(
        group_names=model.groups.names,
        id=np.array(rows.ids),
        speaker=labels.speakers,
        gender=labels.genders,
        age=labels.ages,
        group=model.groups.index(labels.ages),
        speech_seconds=rows.embedded.speech_seconds,
        predicted_group=found.groups,
        probabilities=found.probabilities,
        scores=found.scores,
        predicted_gender=np.where(genders == "", found.genders, ""),
        note=np.full(len(labels), "synthetic" if model.training.synthetic else ""),
        **ages,
    )


def _is_current(folder: Path, wanted: str) -> bool:
    with suppress(VoxageError):
        earlier = Manifest.read(folder / MANIFEST_NAME)
        return earlier.fingerprint == wanted and all(map(Path.is_file, _files(earlier, folder)))
    return False


def _remove_earlier(folder: Path) -> None:
    """Remove the predictions that the last manifest lists, and no other file."""
    with suppress(VoxageError):
        for path in [
            folder / MANIFEST_NAME,
            *_files(Manifest.read(folder / MANIFEST_NAME), folder),
        ]:
            remove_own(path, "results")


def _files(manifest: Manifest, folder: Path) -> list[Path]:
    return [
        predictions_path(folder, system.name, condition)
        for system in manifest.systems
        for condition in system.all_conditions
    ]


def _milliseconds_per_vector(model: Model, examples: Embeddings) -> list[float]:
    """Dobry et al.'s table 2: CPU time on one thread, in a batch, averaged over the genders."""
    branches = [branch[:TIMED_VECTORS] for branch in examples.branches]
    backends = model.system.bands[-1].backends.values()
    seconds = np.zeros(2)
    with threadpool_limits(1):
        for backend in backends:
            start = time.thread_time()
            reduced = backend.reduce(branches)
            middle = time.thread_time()
            backend.score(reduced)
            seconds += middle - start, time.thread_time() - middle
    return (1000 * seconds / len(backends) / len(branches[0])).tolist()
