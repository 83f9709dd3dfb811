"""Measuring systems on the same resamples of speakers, which pairs their differences."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from voxage.evaluation.bootstrap import Resamples, draw_counts
from voxage.evaluation.manifest import Manifest
from voxage.evaluation.measure import Estimate, Estimates, measure
from voxage.evaluation.predictions import CLEAN_CONDITIONS, WHOLE, Predictions
from voxage.evaluation.results import ALL, MEDIAN_BASELINE, TRANSCRIPT_BASELINE, Key
from voxage.evaluation.store import Cell, Tables

CORRELATIONS = ("pearson", "spearman")
# The metrics that are compared with each kind of rival.
COMPARED = {
    "reference": ("mae", "regressor_mae", "recall", "mean_eer", "gender_mean_eer"),
    "median": ("mae",),
    "transcripts": ("mae",),
    "clean": ("mae",),
}


class Comparison:
    """Resamples the speakers of some tables, which may be those of several runs."""

    def __init__(self, tables: Iterable[Predictions], seed: int) -> None:
        self.speakers = np.unique(np.concatenate([np.unique(each.speaker) for each in tables]))
        self.counts = draw_counts(len(self.speakers), seed)

    def estimates(self, manifest: Manifest, tables: Tables) -> Iterator[tuple[Key, Estimate]]:
        """Every metric of every table, each followed by its differences from its rivals'."""
        distinct = {id(table): (table, cell[1] == WHOLE) for cell, table in tables.items()}
        measured = {key: self._measure(manifest, *each) for key, each in distinct.items()}
        for cell, table in tables.items():
            found = dict(measured[id(table)])
            for role, rival in _rivals(manifest, *cell).items():
                if rival == cell or rival not in tables:
                    continue
                if _are_alike(table, tables[rival]):
                    ours, theirs = measured[id(table)], measured[id(tables[rival])]
                else:
                    pair = _on_common_examples(table, tables[rival], role)
                    ours, theirs = (self._measure(manifest, each, False) for each in pair)
                found |= _differences(ours, theirs, role)
            if cell[0] == MEDIAN_BASELINE:  # it varies by fold alone, which would correlate
                found = {key: each for key, each in found.items() if key[1] not in CORRELATIONS}
            for key in sorted(found, key=lambda key: key[0] != ALL):
                yield Key(*cell, *key), found[key]

    def _measure(self, manifest: Manifest, table: Predictions, rank: bool) -> Estimates:
        if not len(table.id):
            return {}
        resamples = Resamples(self.counts, np.searchsorted(self.speakers, table.speaker))
        return measure(table, resamples, manifest.groups, rank=rank)


def _rivals(manifest: Manifest, name: str, condition: str) -> dict[str, Cell]:
    rivals = {"median": (MEDIAN_BASELINE, condition)}
    for system in manifest.systems:
        if system.name == name:
            rivals["reference"] = (system.reference or name, condition)
            rivals["transcripts"] = (TRANSCRIPT_BASELINE, condition)
            if condition not in CLEAN_CONDITIONS:
                rivals["clean"] = (name, WHOLE)
    return rivals


def _are_alike(ours: Predictions, theirs: Predictions) -> bool:
    return np.array_equal(ours.keys, theirs.keys) and np.array_equal(ours.answered, theirs.answered)


def _on_common_examples(
    ours: Predictions, theirs: Predictions, role: str
) -> tuple[Predictions, Predictions]:
    if COMPARED[role] == ("mae",):  # the rest would be measured for nothing
        ours, theirs = (replace(t.labels(), predicted_age=t.predicted_age) for t in (ours, theirs))
    _, our_rows, their_rows = np.intersect1d(ours.keys, theirs.keys, return_indices=True)
    both = ours.answered[our_rows] & theirs.answered[their_rows]
    return ours.take(our_rows).answering(both), theirs.take(their_rows).answering(both)


def _differences(ours: Estimates, theirs: Estimates, role: str) -> Estimates:
    return {
        (subset, f"{metric}_minus_{role}"): Estimate(values - theirs[subset, metric].values, count)
        for (subset, metric), (values, count) in ours.items()
        if metric in COMPARED[role]
        and (subset, metric) in theirs
        and not subset.startswith(("group=", "speech="))
    }
