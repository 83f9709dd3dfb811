"""Evaluating every system of an experiment, beside the baselines and each one's reference."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voxage.base.errors import VoxageError
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.bootstrap import Resamples, draw_counts, interval
from voxage.evaluation.manifest import Manifest
from voxage.evaluation.measure import Estimate, measure
from voxage.evaluation.predictions import CONDITIONS, WHOLE, Predictions, predictions_path
from voxage.evaluation.results import (
    ALL,
    MEDIAN_BASELINE,
    TRANSCRIPT_BASELINE,
    Key,
    Result,
    Results,
)

Estimates = dict[tuple[str, str], Estimate]

# What is compared with a rival: the system's reference, or one of the baselines.
COMPARED = {
    "reference": ("mae", "recall", "mean_eer", "gender_mean_eer"),
    "median": ("mae",),
    "transcripts": ("mae",),
}


def evaluate(manifest: Manifest, folder: Path, baselines: Baselines, seed: int) -> Results:
    """Measure the predictions in `folder` of each system in the manifest."""
    results: Results = {}
    for condition in CONDITIONS:
        tables = _read_tables(manifest, folder, condition, baselines)
        if tables:
            examples = tables.get(manifest.preferred.name) or next(iter(tables.values()))
            tables |= baselines.predict(condition, examples)
            results |= _Comparison(manifest, condition, tables, seed).results()
    return results


def _read_tables(
    manifest: Manifest, folder: Path, condition: str, baselines: Baselines
) -> dict[str, Predictions]:
    """Systems that share their heads for short audio have equal files, and get one object."""
    test_speakers = {utterance.speaker for utterance in baselines.test}
    tables, by_content = {}, {}
    for system in manifest.systems:
        if condition not in system.all_conditions:
            continue
        path = predictions_path(folder, system.name, condition)
        digest = hashlib.blake2b(path.read_bytes()).digest() if path.is_file() else None
        if digest not in by_content:
            by_content[digest] = Predictions.read(path, manifest.groups.names)
        table = by_content[digest]
        if strangers := set(table.speaker.tolist()) - test_speakers:
            raise VoxageError(
                f"{path} has speakers that the test data lacks, such as '{min(strangers)}'. "
                "Rerun stage 6 (score.py) on this test data."
            )
        if len(table.id):
            tables[system.name] = table
        elif condition == WHOLE:
            raise VoxageError(f"{path} has no rows. Rerun stage 6 (score.py).")
    return tables


def _result(estimate: Estimate) -> Result:
    low, high = interval(estimate.values)
    return Result(float(estimate.values[0]), low, high, estimate.examples)


class _Comparison:
    """All systems under one condition. They share resamples, which pairs their differences."""

    def __init__(
        self, manifest: Manifest, condition: str, tables: dict[str, Predictions], seed: int
    ) -> None:
        self.condition, self.tables, self.groups = condition, tables, manifest.groups
        self.references = {system.name: system.reference for system in manifest.systems}
        distinct = {id(table): table for table in tables.values()}
        self.speakers = np.unique(np.concatenate([each.speaker for each in distinct.values()]))
        self.counts = draw_counts(len(self.speakers), seed)
        measured = {key: self._measure(table) for key, table in distinct.items()}
        self.estimates = {name: measured[id(table)] for name, table in tables.items()}

    def results(self) -> Results:
        return {
            Key(name, self.condition, *key): _result(estimate)
            for name, estimates in self.estimates.items()
            for key, estimate in sorted(
                [*estimates.items(), *self._differences(name)], key=lambda item: item[0][0] != ALL
            )
        }

    def _measure(self, table: Predictions) -> Estimates:
        resamples = Resamples(self.counts, np.searchsorted(self.speakers, table.speaker))
        return measure(table, resamples, self.groups, rank=self.condition == WHOLE)

    def _differences(self, name: str) -> Iterator[tuple[tuple[str, str], Estimate]]:
        rivals = {"median": MEDIAN_BASELINE}
        if name in self.references:
            rivals |= {
                "reference": self.references[name] or name,
                "transcripts": TRANSCRIPT_BASELINE,
            }
        for role, rival in rivals.items():
            if rival == name or rival not in self.tables:
                continue
            ours, theirs = self._on_common_examples(name, rival)
            for (subset, metric), (values, examples) in ours.items():
                is_reported = subset == ALL or subset.startswith("gender=")
                if metric in COMPARED[role] and is_reported and (subset, metric) in theirs:
                    difference = values - theirs[subset, metric].values
                    yield (subset, f"{metric}_minus_{role}"), Estimate(difference, examples)

    def _on_common_examples(self, name: str, rival: str) -> tuple[Estimates, Estimates]:
        ours, theirs = self.tables[name], self.tables[rival]
        if np.array_equal(ours.id, theirs.id):
            return self.estimates[name], self.estimates[rival]
        common, our_rows, their_rows = np.intersect1d(ours.id, theirs.id, return_indices=True)
        if not len(common):
            return {}, {}
        return self._measure(ours.take(our_rows)), self._measure(theirs.take(their_rows))
