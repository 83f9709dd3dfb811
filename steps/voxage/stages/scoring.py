"""score.py: every system's predictions, from its model and a test set's vectors alone."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from voxage.audio.degradation import CONDITIONS
from voxage.base.console import progress, say
from voxage.base.dry_run import StaleError, before_work
from voxage.base.fingerprint import file_digest, fingerprint
from voxage.base.records import read_artifact
from voxage.config import BASE_VARIANT, Config
from voxage.data.corpus_info import CorpusInfo, info_of
from voxage.data.examples import condition_of, originals_of
from voxage.embed.embeddings import Embeddings
from voxage.embed.store import UTTERANCES, WHOLE, VectorTable, crop_unit, read_vectors
from voxage.evaluation import predictions as conditions
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest, SetSize
from voxage.evaluation.predictions import Predictions
from voxage.evaluation.store import Tables, check_writable, is_current, write_predictions
from voxage.model.model import Model
from voxage.stages.dataset import Dataset
from voxage.stages.index import Variant
from voxage.stages.output import Output, existing
from voxage.stages.systems import STEP, model_path
from voxage.stages.vectors import STEP as VECTOR_STEP
from voxage.stages.vectors import StoredVectors, stored_vectors

TIMED_VECTORS = 256
ANY_CONDITION = (*conditions.CLEAN_CONDITIONS, *CONDITIONS)


@dataclass(frozen=True)
class EmbeddedSet:
    """A data directory, and its vectors by the fingerprint of their embedder."""

    dataset: Dataset
    folder: Path
    vectors: dict[str, StoredVectors]

    @classmethod
    def open(cls, data: Path | Dataset, folder: Path) -> "EmbeddedSet":
        _, dataset, stored = stored_vectors({BASE_VARIANT: Variant(Config())}, data, folder)
        return cls(dataset, folder, {each.embedder: each for each in stored.values()})

    def branches(self, model: Output) -> tuple[StoredVectors, ...]:
        if not self.vectors.keys() >= set(model.settings["extractors"]):
            cause = f"{self.folder} is not from the embedders of {model.path}"
            raise StaleError(cause, VECTOR_STEP)
        return tuple(self.vectors[each] for each in model.settings["extractors"])

    @property
    def fingerprint(self) -> str:
        return fingerprint(
            [each.fingerprint for each in self.vectors.values()],
            [repr(utterance) for utterance in self.dataset.utterances],
        )


def score(
    systems: Path,
    test: EmbeddedSet,
    degraded: EmbeddedSet | None,
    folder: Path,
    reference: str = "",
) -> Manifest:
    """`degraded` holds copies of some of the test examples, each under a named condition."""
    manifest = _for_test_set(Manifest.read(systems / MANIFEST_NAME, STEP), test).against(reference)
    models = [existing(model_path(systems, each.name), STEP) for each in manifest.systems]
    sets = [test, degraded] if degraded else [test]
    wanted = fingerprint(
        file_digest(systems / MANIFEST_NAME),
        [[each.fingerprint for each in s.branches(model)] for model in models for s in sets],
        [each.fingerprint for each in models],
        [each.fingerprint for each in sets],
        [manifest.corpus_label, reference],
    )
    if is_current(folder, wanted):
        say(f"{folder}: up to date")
        return Manifest.read(folder / MANIFEST_NAME)
    before_work(f"{folder} is missing or out of date")
    check_writable(folder, [each.name for each in manifest.systems], ANY_CONDITION)

    infos = []
    tables: Tables = {}
    with progress("score", len(models)) as show:
        for system, stored in zip(manifest.systems, models, strict=True):
            model = read_artifact(stored.path, Model)
            found = dict(_on_clean_audio(model, test.dataset, test.branches(stored)))
            if degraded:
                copies = _read(degraded.branches(stored), WHOLE)
                found |= _on_copies(model, test.dataset, degraded.dataset, copies)
            tables |= {(system.name, condition): table for condition, table in found.items()}
            whole = _read(test.branches(stored), WHOLE).embedded
            reduce_ms, score_ms = _milliseconds_per_vector(model, whole)
            others = list(found)[1:]
            infos.append(replace(system, conditions=others, reduce_ms=reduce_ms, score_ms=score_ms))
            show(len(infos))
    manifest = replace(manifest, systems=infos, fingerprint=wanted)
    write_predictions(folder, manifest, tables)
    say(f"Wrote predictions to {folder}")
    return manifest


def _for_test_set(trained: Manifest, test: EmbeddedSet) -> Manifest:
    """Results are named for the corpus that is tested."""
    stored, path = next(iter(test.vectors.values())), test.dataset.path
    labels = test.dataset.labels(stored.examples)
    manifest = replace(
        trained,
        example=test.dataset.settings.example,
        sets=trained.sets | {"test": SetSize(speakers=labels.speaker_count, examples=len(labels))},
        skipped_recordings=trained.skipped_recordings | {"test": stored.skipped},
    )
    corpus = info_of(path)
    if path.name == "test" and (corpus is None or corpus.name == trained.corpus):
        return manifest
    if corpus is None or corpus.name == trained.corpus:
        corpus = replace(corpus or CorpusInfo("", trained.synthetic), name=path.name)
    return replace(
        manifest,
        corpus=corpus.name,
        trained_on=trained.corpus_label,
        synthetic=trained.synthetic or corpus.synthetic,
        notes=corpus.notes,
        dropped=corpus.dropped,
    )


def _on_clean_audio(
    model: Model, test: Dataset, branches: tuple[StoredVectors, ...]
) -> Iterator[tuple[str, Predictions]]:
    parts, units = branches[0].segmentation, {conditions.WHOLE: WHOLE}
    if model.system.bands[-1].gender_classifier:
        units[conditions.INFERRED_GENDER] = WHOLE
    if parts.utterances:
        units[conditions.UTTERANCES] = UTTERANCES
    if parts.crop_seconds:
        units[conditions.CROPS] = crop_unit(parts.crop_seconds[0])
    for condition, unit in units.items():
        yield condition, _predict(model, test, _read(branches, unit), condition)


def _on_copies(
    model: Model, test: Dataset, degraded: Dataset, copies: VectorTable
) -> Iterator[tuple[str, Predictions]]:
    """Each copy goes under its original's name. One in which no speech was found has no answer."""
    wanted: dict[str, dict[str, str]] = defaultdict(dict)
    for copy, original in originals_of(degraded.examples, test.examples).items():
        wanted[condition_of(degraded.examples[copy][0]) or "copies"][copy] = original
    if not wanted:
        raise StaleError(f"{degraded.path} holds no copies of {test.path}", "augment_data.py")
    for condition in sorted(wanted, key=lambda name: (*CONDITIONS, name).index(name)):
        originals = wanted[condition]
        rows = np.flatnonzero([name in originals for name in copies.examples])
        names = [originals.pop(copies.examples[row]) for row in rows]
        lost = list(originals.values())
        note, withheld = np.full(len(lost), "no speech found"), np.full(len(lost), "")
        tables = [replace(_labels(model, test, lost, lost), note=note, withheld=withheld)]
        if names:
            heard = VectorTable(names, names, copies.embedded[rows])
            tables.insert(0, _predict(model, test, heard, condition))
        else:
            tables[0] = replace(tables[0], predicted_age=np.full(len(lost), np.nan))
        yield condition, Predictions.stacked(tables)


@lru_cache(maxsize=3)
def _read(branches: Sequence[StoredVectors], unit: str) -> VectorTable:
    return read_vectors([each.shards for each in branches], unit)


def _labels(model: Model, test: Dataset, ids: list[str], examples: list[str]) -> Predictions:
    """The bootstrap goes by `speaker`, so it has the name that all of one voice's ids share."""
    firsts = [test.examples[name][0] for name in examples]
    table = Predictions.of_examples(ids, firsts, model.groups)
    return replace(table, speaker=test.labels(examples).speakers)


def _predict(model: Model, test: Dataset, rows: VectorTable, condition: str) -> Predictions:
    labels, count = _labels(model, test, rows.ids, rows.examples), len(rows.ids)
    # All but the papers' own test is scored as `voxage predict` scores a file: with no gender.
    genders = labels.gender if condition == conditions.WHOLE else np.full(count, "")
    found = model.estimate(rows.embedded, genders)
    ages = (
        {} if found.ages is None else dict(zip(conditions.AGE_COLUMNS, found.ages.T, strict=True))
    )
    decisions = found.classifier_probabilities
    return replace(
        labels,
        speech_seconds=rows.embedded.speech_seconds,
        probabilities=found.probabilities,
        withheld=found.withheld,
        regressor_age=found.regressor_ages,
        predicted_group=None if decisions is None else decisions.argmax(axis=1),
        scores=found.scores,
        predicted_gender=np.where(genders == "", found.genders, ""),
        note=np.full(count, "synthetic" if model.training.synthetic else ""),
        **ages,
    ).answering(np.asarray(found.withheld) == "")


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
