"""The table of pooled runs, with the columns that its reader asks for."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from voxage.base.errors import VoxageError, suggestion
from voxage.evaluation.pooling import Pooled
from voxage.evaluation.predictions import WHOLE
from voxage.evaluation.report.parts import Cell, Table
from voxage.evaluation.report.view import View, cell_of, format_value
from voxage.evaluation.results import ALL, BASELINES, Key

SPREAD = "sd:"


class Column(NamedTuple):
    """Typed as [HEADING:=][sd:][CONDITION/][SUBSET/]METRIC. A subset has an = in it."""

    heading: str
    condition: str
    subset: str
    metric: str
    is_spread: bool

    @classmethod
    def parse(cls, text: str) -> "Column":
        heading, _, name = text.rpartition(":=")
        *scopes, metric = name.removeprefix(SPREAD).split("/")
        condition = next((scope for scope in scopes if "=" not in scope), WHOLE)
        subset = next((scope for scope in scopes if "=" in scope), ALL)
        return cls(heading or name, condition, subset, metric, name.startswith(SPREAD))

    def key(self, system: str) -> Key:
        return Key(system, self.condition, self.subset, self.metric)


def pooled_table(pooled: Pooled, columns: Sequence[Column], *, intervals: bool = True) -> Table:
    """Without `columns`, the errors and their changes from the reference."""
    present = {key.system for key in pooled.results}
    systems = [each for each in pooled.manifest.systems if each.name in present]
    if not systems:
        raise VoxageError("The runs have no system in common. Pool only runs of one experiment.")
    view = View(replace(pooled.manifest, systems=systems), pooled.results)
    names = [each.name for each in systems] + view.baselines
    for column in columns:
        if not any(column.key(name) in pooled.results for name in names):
            asked = "/".join(column.key("")[1:])
            known = {"/".join(key[1:]) for key in pooled.results}
            raise VoxageError(f"Not every run has {asked}. {suggestion(asked, known)}")

    def cell(name: str, column: Column) -> Cell:
        key = column.key(name)
        if not column.is_spread:
            return cell_of(column.metric, pooled.results.get(key), interval=intervals)
        if len(values := pooled.values.get(key, [])) < 2:
            return Cell()
        return Cell(format_value(column.metric, statistics.stdev(values)).lstrip("+"))

    labels = [Cell(view.label(name) if name in BASELINES else name) for name in names]
    columns = columns or _usual_columns(view)
    figures = [(column.heading, [cell(name, column) for name in names]) for column in columns]
    runs = f"means of {pooled.runs} runs" if pooled.runs > 1 else "one run"
    title = f"{view.manifest.corpus_label}, {runs}"
    return Table.of(title, [("System", labels), *figures], _note(view, pooled, columns, intervals))


def _usual_columns(view: View) -> list[Column]:
    eer = view.eer_metric
    typed = [
        "MAE, years:=mae",
        "SD of runs:=sd:mae",
        "MAE change:=mae_minus_reference",
        f"Mean EER:={eer}",
        f"EER change:={eer}_minus_reference",
        "Coverage:=interval_coverage",
    ]
    return list(map(Column.parse, typed))


def _note(view: View, pooled: Pooled, columns: Sequence[Column], intervals: bool) -> str:
    common, notes = view.manifest, []
    if common.trained_on:
        notes.append(f"Trained on {common.trained_on}.")
    if intervals:
        units = "speakers and runs" if pooled.runs > 1 else "speakers"
        notes.append(f"Brackets hold 95% intervals, by bootstrap over {units}.")
    if view.references and any(each.metric.endswith("_minus_reference") for each in columns):
        notes.append(f"Changes are paired differences from {view.references}.")
    if len(common.systems) < len(pooled.manifest.systems):
        names = [each.name for each in pooled.manifest.systems if each not in common.systems]
        notes.append(f"Not in every run, and so left out: {', '.join(names)}.")
    return " ".join(notes)
