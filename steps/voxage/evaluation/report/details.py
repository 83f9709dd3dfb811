"""Tables about the preferred system, and about the data."""

from collections.abc import Iterator

from voxage.evaluation.predictions import INFERRED_GENDER, WHOLE
from voxage.evaluation.report.parts import Cell, Table
from voxage.evaluation.report.view import CONDITION_LABELS, GENDER_LABELS, View
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE

METRIC_LABELS = {
    "mae": "Mean absolute error, years",
    "mae_months": "Mean absolute error, months",
    "max_error": "Maximum error, years",
    "max_error_months": "Maximum error, months",
    "within_12_months": "Within 12 months",
    "bias": "Bias (predicted − true), years",
    "pearson": "Pearson correlation",
    "spearman": "Spearman correlation",
    "interval_coverage": "90% interval: coverage",
    "interval_width": "90% interval: width, years",
    "precision": "Classifier: precision",
    "recall": "Classifier: recall",
    "mapped_precision": "Ages mapped to groups: precision",
    "mapped_recall": "Ages mapped to groups: recall",
    "mean_eer": "Mean EER, genders pooled",
    "gender_mean_eer": "Mean EER, averaged over genders",
    "brier": "Probabilities: Brier score",
    "log_loss": "Probabilities: log loss",
    "calibration_error": "Probabilities: calibration error",
    "gender_accuracy": "Gender accuracy",
}
SUBSET_TITLES = {"gender": "Gender", "group": "Age group", "speech": "Seconds of speech"}


def all_metrics(view: View) -> Table:
    names = view.featured + view.baselines
    metrics = [metric for metric in METRIC_LABELS if view.get(view.preferred, metric)]
    columns = [
        ("Metric", [Cell(METRIC_LABELS[metric]) for metric in metrics]),
        *((view.label(name), [view.cell(name, metric) for metric in metrics]) for name in names),
    ]
    note = (
        "Precision and recall are unweighted means over the groups. The median's interval is the "
        "5–95% range of the training ages."
    )
    return Table.of("Whole test examples", columns, note)


def conditions(view: View, *, brief: bool = False) -> Table:
    name = view.preferred
    shown = view.manifest.preferred.all_conditions

    def cells(system: str, metric: str, interval: bool = not brief) -> list[Cell]:
        return [view.cell(system, metric, condition, interval=interval) for condition in shown]

    columns = [
        ("Condition", [Cell(CONDITION_LABELS[condition]) for condition in shown]),
        ("MAE, years", cells(name, "mae", True)),
        ("Median" if brief else "Median: MAE", cells(MEDIAN_BASELINE, "mae", False)),
        ("Words" if brief else "Transcripts: MAE", cells(TRANSCRIPT_BASELINE, "mae", False)),
        ("Mean EER", cells(name, view.eer_metric)),
        ("Coverage", cells(name, "interval_coverage")),
    ]
    if brief:
        return Table.of(f"System '{name}', by condition", columns)
    width = view.cell(MEDIAN_BASELINE, "interval_width", interval=False)
    note = (
        "Coverage and width are those of the 90% age intervals. The 5–95% range of the training "
        f"ages is {width} years wide."
    )
    columns.append(("Width, years", cells(name, "interval_width", False)))
    return Table.of(f"System '{name}', by condition", columns, note)


def confusions(view: View) -> Iterator[Table]:
    """Bocklet's tables 1 and 2."""
    groups = view.manifest.groups.names
    for name in view.featured:
        for prefix, head in (("", "classifier"), ("mapped_", "ages mapped to groups")):
            rows = []
            for actual in groups:
                row = [
                    view.get(name, f"{prefix}confusion:{predicted}", subset=f"group={actual}")
                    for predicted in groups
                ]
                if shares := [result for result in row if result]:
                    cells = [Cell(f"{100 * each.value:.0f}", shade=each.value) for each in shares]
                    rows.append([Cell(actual), *cells, Cell(f"{shares[0].examples:,}")])
            note = "Percent of each true group (rows) by predicted group (columns)."
            yield Table(f"System '{name}': {head}", ["True", *groups, "Examples"], rows, note)


def breakdown(view: View, kind: str) -> Table:
    """Errors by one of SUBSET_TITLES. Only duration is worth following into short audio."""
    shown = view.manifest.preferred.all_conditions if kind == "speech" else [WHOLE]
    sizes = {
        (key.condition, key.subset): result.examples
        for key, result in view.results.items()
        if key.system == view.preferred
        and key.condition in set(shown) - {INFERRED_GENDER}
        and key.subset.startswith(f"{kind}=")
        and key.metric in ("mae", "accuracy")
    }

    def cells(system: str, metric: str) -> list[Cell]:
        return [view.cell(system, metric, *row) for row in sizes]

    def label(condition: str, subset: str) -> Cell:
        value = subset.partition("=")[2]
        if kind == "speech":
            return Cell(f"{value} ({CONDITION_LABELS[condition].lower()})")
        return Cell(GENDER_LABELS.get(value, value))

    columns = [
        (SUBSET_TITLES[kind], [label(*row) for row in sizes]),
        ("Examples", [Cell(f"{size:,}") for size in sizes.values()]),
        ("MAE, years", cells(view.preferred, "mae")),
        ("Bias, years", cells(view.preferred, "bias")),
        ("Coverage", cells(view.preferred, "interval_coverage")),
        ("Group accuracy", cells(view.preferred, "accuracy")),
    ]
    return Table.of(f"System '{view.preferred}', by {SUBSET_TITLES[kind].lower()}", columns)


def setup(view: View) -> Table:
    manifest = view.manifest
    rows = [
        ("Corpus", manifest.corpus_label),
        *(
            (f"Set: {name}", f"{size.speakers:,} speakers, {size.examples:,} examples")
            for name, size in manifest.sets.items()
        ),
        ("Age labels", "whole years" if manifest.whole_years else "finer than whole years"),
        ("Age groups", ", ".join(manifest.groups.names)),
        *manifest.setup,
        *(("Note", note) for note in manifest.notes),
    ]
    return Table.of_text("Experiment", ("Item", "Value"), rows)


def left_out(view: View) -> Table:
    manifest = view.manifest
    rows = [
        *((f"{count:,} from the corpus", reason) for reason, count in manifest.dropped.items()),
        *(
            (f"{count:,} from the {name} set", "bad recordings")
            for name, count in manifest.skipped_recordings.items()
            if count
        ),
        *((f"System {name}", reason) for name, reason in manifest.skipped_cells),
    ]
    return Table.of_text("Dropped and skipped", ("What", "Why"), rows)
