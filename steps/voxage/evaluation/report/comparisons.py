"""Tables with a row for each system."""

import math
from collections.abc import Sequence

from voxage.evaluation.predictions import CROPS, INFERRED_GENDER, UTTERANCES, WHOLE
from voxage.evaluation.report.parts import Cell, Table
from voxage.evaluation.report.view import CONDITION_LABELS, View, format_value
from voxage.evaluation.results import ALL

CHANGE_NOTE = (
    "A change is the paired difference from the reference: a reducer's is the unreduced system, "
    "and a variant's is the default. Changes in a percentage are in points. By chance alone, "
    "about one interval in twenty excludes zero."
)


def systems(view: View) -> Table:
    infos, names = view.manifest.systems, _names(view) + view.baselines
    blanks = [Cell()] * len(view.baselines)
    group_metric = view.eer_metric if view.by_gender else "recall"
    group_title = "Mean EER" if view.by_gender else "Recall"
    columns = [
        ("CV MAE", [_figure("mae", each.cv_mae) for each in infos] + blanks),
        ("CV EER", [_figure("eer", each.cv_eer) for each in infos] + blanks),
        ("MAE", _cells(view, names, "mae")),
        ("MAE change", _cells(view, names, "mae_minus_reference")),
        ("Pearson", [view.cell(name, "pearson", interval=False) for name in names]),
        (group_title, _cells(view, _names(view), group_metric) + blanks),
        (f"{group_title} change", _cells(view, names, f"{group_metric}_minus_reference")),
    ]
    note = "MAE is in years. CV is cross-validation on the training speakers."
    return _table(view, "Whole test examples", names, columns, f"{note} {_change_note(view)}")


def brief(view: View) -> Table:
    """The few columns that fit in 80 characters."""
    names = _names(view) + view.baselines
    group_metric = view.eer_metric if view.by_gender else "recall"
    change = f"{group_metric if view.by_gender else 'mae'}_minus_reference"
    columns = [
        ("MAE, years", _cells(view, names, "mae")),
        (
            "Mean EER" if view.by_gender else "Recall",
            [view.cell(name, group_metric, interval=False) for name in names],
        ),
        ("EER change" if view.by_gender else "MAE change", _cells(view, names, change)),
    ]
    return _table(view, "Whole test examples", names, columns)


def short_audio(view: View) -> Table:
    names = _names(view) + view.baselines
    columns = [
        (f"{CONDITION_LABELS[condition]}: {title}", _cells(view, names, metric, condition))
        for condition in (UTTERANCES, CROPS)
        for title, metric in (("MAE", "mae"), ("coverage", "interval_coverage"))
    ]
    note = (
        "Short audio is scored by linear heads on unreduced vectors, so systems with the same "
        "embedders often agree. The median's interval is the 5–95% range of the training ages."
    )
    return _table(view, "Every system on short audio", names, columns, note)


def error_rates(view: View) -> Table:
    names = _names(view)
    columns = [
        (f"{label}{suffix}", _cells(view, names, metric, subset=subset))
        for subset, label in view.eer_subsets(view.preferred).items()
        for suffix, metric in (("", "mean_eer"), (": change", "mean_eer_minus_reference"))
    ]
    inferred = _cells(view, names, view.eer_metric, INFERRED_GENDER)
    note = "The mean over the groups' one-against-all equal error rates."
    return _table(view, "Mean EER", names, [*columns, ("Both, gender inferred", inferred)], note)


def timings(view: View) -> Table:
    """Dobry's table 2."""
    infos = view.manifest.systems
    totals = [
        None if each.score_ms is None else each.score_ms + (each.reduce_ms or 0) for each in infos
    ]
    columns = [
        ("Dimension", [Cell(f"{each.dimension or each.input_dimension:,}") for each in infos]),
        ("Reduction", [_milliseconds(each.reduce_ms) for each in infos]),
        ("Scoring", [_milliseconds(each.score_ms) for each in infos]),
        ("Total", [_milliseconds(total) for total in totals]),
    ]
    note = "As in Dobry et al., table 2. Measured when the test set was scored."
    return _table(view, "Milliseconds per vector", _names(view), columns, note)


def settings(view: View) -> Table:
    rows = [
        (each.name, each.embedders, each.reducer, each.reference or "", each.settings)
        for each in view.manifest.systems
    ]
    header = ("System", "Embedders", "Reducer", "Reference", "Chosen by cross-validation")
    return Table.of_text("Systems", header, rows)


def _names(view: View) -> list[str]:
    return [system.name for system in view.manifest.systems]


def _cells(
    view: View, names: Sequence[str], metric: str, condition: str = WHOLE, subset: str = ALL
) -> list[Cell]:
    return [view.cell(name, metric, condition, subset) for name in names]


def _figure(metric: str, value: float | None) -> Cell:
    return Cell() if value is None or math.isnan(value) else Cell(format_value(metric, value))


def _milliseconds(value: float | None) -> Cell:
    return Cell() if value is None else Cell(f"{value:.3f}")


def _change_note(view: View) -> str:
    return CHANGE_NOTE if any(each.reference for each in view.manifest.systems) else ""


def _table(
    view: View,
    title: str,
    names: Sequence[str],
    columns: Sequence[tuple[str, Sequence[Cell]]],
    note: str = "",
) -> Table:
    labels = [Cell(view.label(name)) for name in names]
    return Table.of(
        title, [("System", labels), *columns], note.strip(), names.index(view.preferred)
    )
