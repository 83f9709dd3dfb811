"""Tables with a row for each system."""

import math
from collections.abc import Sequence

from voxage.evaluation.predictions import CROPS, INFERRED_GENDER, UTTERANCES, WHOLE
from voxage.evaluation.report.parts import Cell, Table
from voxage.evaluation.report.view import View, condition_label, format_value
from voxage.evaluation.results import ALL

REGRESSOR_NOTE = (
    "It is that of the model's answer, the median of its distribution over age. The regressor's "
    "MAE and the figures for groups are those of the papers' own heads, on every example."
)
CHANGE_NOTE = (
    "Changes in a percentage are in points. By chance alone, about one interval in twenty "
    "excludes zero."
)


def systems(view: View) -> Table:
    infos, names = view.manifest.systems, _names(view) + view.baselines
    blanks = [Cell()] * len(view.baselines)
    group_metric = view.eer_metric if view.by_gender else view.recall_metric
    group_title = _group_title(view)
    columns = [
        ("CV MAE", [_figure("mae", each.cv_mae) for each in infos] + blanks),
        ("CV EER", [_figure("eer", each.cv_eer) for each in infos] + blanks),
        ("MAE", _cells(view, names, "mae")),
        ("MAE change", _cells(view, names, "mae_minus_reference")),
        ("Regressor's MAE", [view.cell(name, "regressor_mae", interval=False) for name in names]),
        ("Pearson", [view.cell(name, "pearson", interval=False) for name in names]),
        (group_title, _cells(view, _names(view), group_metric) + blanks),
        (
            "EER change" if view.by_gender else "Recall change",
            _cells(view, names, f"{group_metric}_minus_reference"),
        ),
    ]
    notes = ["MAE is in years."]
    if view.get(view.preferred, "regressor_mae"):
        notes.append(REGRESSOR_NOTE)
    if any(each.cv_mae is not None or each.cv_eer is not None for each in infos):
        notes.append("CV is cross-validation on the training speakers.")
    if view.references:
        notes.append(f"A change is the paired difference from {view.references}. {CHANGE_NOTE}")
    return _table(view, view.whole_title, names, columns, " ".join(notes))


def brief(view: View) -> Table:
    """The few columns that fit in 80 characters."""
    names = _names(view) + view.baselines
    group_metric = view.eer_metric if view.by_gender else view.recall_metric
    change = f"{group_metric if view.by_gender else 'mae'}_minus_reference"
    columns = [
        ("MAE, years", _cells(view, names, "mae")),
        (
            _group_title(view),
            [view.cell(name, group_metric, interval=False) for name in names],
        ),
        ("EER change" if view.by_gender else "MAE change", _cells(view, names, change)),
    ]
    return _table(view, view.whole_title, names, columns)


def short_audio(view: View) -> Table:
    note = (
        "Short audio is scored by linear heads on unreduced vectors, so systems with the same "
        "embedders often agree. The median's interval is the 5–95% range of the training ages."
    )
    return _under(view, "Every system on short audio", (UTTERANCES, CROPS), note)


def degraded_audio(view: View) -> Table:
    return _under(view, "Every system on degraded audio", view.manifest.degradations)


def by_corpus(view: View) -> Table:
    names, corpora = _names(view) + view.baselines, view.subsets("corpus")
    columns = [
        (subset.partition("=")[2], _cells(view, names, "mae", subset=subset))
        for subset in (corpora if len(corpora) > 1 and len(view.manifest.systems) > 1 else [])
    ]
    return _table(view, "Every system's MAE, by corpus", names, columns)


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
    dimensions = [each.dimension or each.input_dimension for each in infos]
    totals = [
        None if each.score_ms is None else each.score_ms + (each.reduce_ms or 0) for each in infos
    ]
    columns = [
        ("Dimension", [Cell(f"{size:,}" if size else "") for size in dimensions]),
        ("Reduction", [_milliseconds(each.reduce_ms) for each in infos]),
        ("Scoring", [_milliseconds(each.score_ms) for each in infos]),
        ("Total", [_milliseconds(total) for total in totals]),
    ]
    note = "As in Dobry et al., table 2. Measured when the test set was scored."
    return _table(view, "Milliseconds per vector", _names(view), columns * any(totals), note)


def settings(view: View) -> Table:
    rows = [
        (each.name, each.embedders, each.reducer, each.reference or "", each.settings)
        for each in view.manifest.systems
        if each.input_dimension
    ]
    header = ("System", "Embedders", "Reducer", "Reference", "Chosen by cross-validation")
    return Table.of_text("Systems", header, rows)


def _under(view: View, title: str, conditions: Sequence[str], note: str = "") -> Table:
    names = _names(view) + view.baselines
    columns = [
        (f"{condition_label(condition)}: {heading}", _cells(view, names, metric, condition))
        for condition in conditions
        for heading, metric in (("MAE", "mae"), ("coverage", "interval_coverage"))
    ]
    return _table(view, title, names, columns, note)


def _group_title(view: View) -> str:
    if view.by_gender:
        return "Mean EER"
    return "Classifier's recall" if view.recall_metric == "recall" else "Group recall"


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
