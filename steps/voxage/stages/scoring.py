"""Stage 6, first half: every system's predictions on a test set."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from voxage.base.console import progress, say
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import fingerprint
from voxage.base.records import read_artifact
from voxage.config import BASE_VARIANT
from voxage.data.datadir import check_disjoint
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor
from voxage.embed.store import UTTERANCES, WHOLE, Rows, crop_view, read_view
from voxage.evaluation import predictions as conditions
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest, SetSize, SystemInfo
from voxage.evaluation.predictions import Predictions, predictions_path
from voxage.model.model import Model
from voxage.stages.dataset import Dataset
from voxage.stages.describe import describe_setup, describe_tuning
from voxage.stages.plan import BASELINE, Family
from voxage.stages.systems import Systems
from voxage.stages.vectors import stored_vectors

TIMED_VECTORS = 256


class Scoring:
    def __init__(self, systems: Systems, test: Dataset, vectors: Path) -> None:
        check_disjoint({"train": systems.dataset.utterances, "test": test.utterances})
        self.systems, self.test, self.plan = systems, test, systems.plan
        self.vectors = {
            name: stored_vectors(branch, test, systems.embedders, vectors)
            for name, branch in self.plan.branches.items()
        }
        self.groups = systems.family_tasks[0].groups
        self._views: dict[tuple[str, ...], dict[str, Rows]] = {}

    @property
    def fingerprint(self) -> str:
        """Covers everything that the predictions and their evaluation depend on."""
        utterances = [*self.systems.dataset.utterances, *self.test.utterances]
        return fingerprint(
            [model.fingerprint for model in self.systems.models],
            [each.fingerprint for each in self.vectors.values()],
            [(each.speaker, each.age, each.gender, each.text) for each in utterances],
            self.plan.config,
        )

    def write(self, folder: Path) -> None:
        """The manifest goes last: without it, the folder is not taken for finished."""
        summaries, preferred = self.systems.summaries, self.systems.preferred().path
        self._remove_earlier(folder)
        trained = [
            (family, dimension, output.path)
            for family, task in zip(self.plan.families, self.systems.family_tasks, strict=True)
            for dimension, output in task.outputs.items()
        ]
        infos: list[SystemInfo] = []
        with progress("score", len(trained)) as show:
            for family, dimension, path in trained:
                found = self._score(read_artifact(path, Model), family, path.parent.name, folder)
                infos.append(
                    SystemInfo(
                        name=path.parent.name,
                        variant=family.variant,
                        embedders=" + ".join(family.config.embedders),
                        reducer=family.label,
                        dimension=dimension,
                        gender_dependent=family.config.gender_dependent,
                        reference=self._reference(family, dimension),
                        cv_mae=summaries[path]["cv_mae"],
                        cv_eer=summaries[path]["cv_eer"],
                        preferred=path == preferred,
                        settings=describe_tuning(summaries[path]),
                        **found,
                    )
                )
                show(len(infos))
        self._manifest(infos).write(folder / MANIFEST_NAME)
        say(f"Wrote predictions to {folder}")

    def _score(self, model: Model, family: Family, name: str, folder: Path) -> dict[str, Any]:
        scored = dict(self._conditions(model, family))
        for condition, (rows, gender_is_given) in scored.items():
            predictions = self._predict(model, rows, gender_is_given)
            predictions.write(predictions_path(folder, name, condition))
        whole = scored.pop(conditions.WHOLE)[0].embedded
        return {
            "conditions": list(scored),
            "input_dimension": sum(branch.shape[1] for branch in whole.branches),
            **_milliseconds_per_vector(model, whole),
        }

    def _conditions(self, model: Model, family: Family) -> Iterator[tuple[str, tuple[Rows, bool]]]:
        names = tuple(branch.name for branch in family.branches)
        views = self.vectors[names[0]].views
        if names not in self._views:
            shards = [self.vectors[name].shards for name in names]
            self._views = {names: {view: read_view(shards, view) for view in views.names}}
        rows = self._views[names]
        yield conditions.WHOLE, (rows[WHOLE], True)
        if model.system.bands[-1].gender_classifier:
            yield conditions.INFERRED_GENDER, (rows[WHOLE], False)
        # Short audio is scored as `voxage predict` scores a file: without its gender.
        if views.utterances:
            yield conditions.UTTERANCES, (rows[UTTERANCES], False)
        for seconds in views.crop_seconds:
            yield conditions.CROPS, (rows[crop_view(seconds)], False)

    def _predict(self, model: Model, rows: Rows, gender_is_given: bool) -> Predictions:
        labels = self.test.labels(rows.examples)
        genders = labels.genders if gender_is_given else np.full(len(labels), "")
        found = model.system.estimate(rows.embedded, genders)
        ages = (
            {}
            if found.ages is None
            else dict(zip(conditions.AGE_COLUMNS, found.ages.T, strict=True))
        )
        return Predictions(
            group_names=model.groups.names,
            id=np.array(rows.ids),
            speaker=labels.speakers,
            gender=labels.genders,
            age=labels.ages,
            group=self.groups.index(labels.ages),
            speech_seconds=rows.embedded.speech_seconds,
            predicted_group=found.groups,
            probabilities=found.probabilities,
            scores=found.scores,
            predicted_gender=np.where(genders == "", found.genders, ""),
            note=np.full(len(labels), "synthetic" if model.training.synthetic else ""),
            **ages,
        )

    def _reference(self, family: Family, dimension: int | None) -> str | None:
        """A reducer is compared with no reducer, and a variant with the base configuration."""
        names = [model.settings["system"] for model in self.systems.models]
        rivals = [family.system_name(None)] if dimension else []
        if family.variant != BASE_VARIANT:
            rivals.append(BASELINE)
        return next((rival for rival in rivals if rival in names), None)

    def _manifest(self, infos: list[SystemInfo]) -> Manifest:
        corpus = self.systems.corpus
        first_extractor = read_artifact(self.systems.family_tasks[0].embedders[0], Extractor)
        sizes, skipped = {}, {}
        for name, dataset, vectors in (
            ("train", self.systems.dataset, self.systems.vectors),
            ("test", self.test, self.vectors),
        ):
            stored = next(iter(vectors.values()))
            labels = dataset.labels(stored.examples)
            sizes[name] = SetSize(speakers=labels.speaker_count, examples=len(labels))
            if stored.skipped:
                skipped[name] = stored.skipped
        return Manifest(
            corpus=corpus.name if corpus else "data directories",
            synthetic=bool(corpus and corpus.synthetic),
            notes=corpus.notes if corpus else [],
            dropped=corpus.dropped if corpus else {},
            group_edges=self.plan.config.group_edges,
            whole_years=self.groups.whole_years,
            systems=infos,
            sets=sizes,
            skipped_recordings=skipped,
            setup=describe_setup(self.plan.config, first_extractor.ubm),
            skipped_cells=list(self.systems.skipped.items()),
            fingerprint=self.fingerprint,
        )

    @staticmethod
    def _remove_earlier(folder: Path) -> None:
        """Remove the predictions that the last manifest lists, and no other file."""
        with suppress(VoxageError):
            earlier = Manifest.read(folder / MANIFEST_NAME)
            (folder / MANIFEST_NAME).unlink()
            for system in earlier.systems:
                for condition in system.all_conditions:
                    predictions_path(folder, system.name, condition).unlink(missing_ok=True)


def _milliseconds_per_vector(model: Model, examples: Embeddings) -> dict[str, float]:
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
    reduce_ms, score_ms = (1000 * seconds / len(backends) / len(branches[0])).tolist()
    return {"reduce_ms": reduce_ms, "score_ms": score_ms}
