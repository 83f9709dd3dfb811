"""Tables about the preferred system, and about the data."""

from collections.abc import Iterator

from voxage.evaluation.predictions import CLEAN_CONDITIONS, CROPS, UTTERANCES, WHOLE
from voxage.evaluation.report.parts import Cell, Table
from voxage.evaluation.report.view import GENDER_LABELS, View, condition_label
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE

METRIC_LABELS = {
    "mae": "Mean absolute error, years",
    "mae_midpoint": "Mean absolute error from the middle of each range, years",
    "mae_months": "Mean absolute error, months",
    "max_error": "Maximum error, years",
    "max_error_months": "Maximum error, months",
    "within_12_months": "Within 12 months",
    "bias": "Bias (predicted − true), years",
    "pearson": "Pearson correlation",
    "spearman": "Spearman correlation",
    "interval_coverage": "90% interval: coverage",
    "interval_width": "90% interval: width, years",
    "answered": "Examples that got an age",
    "withheld": "Ages withheld by the range check",
    "mapped_precision": "Ages mapped to groups: precision",
    "mapped_recall": "Ages mapped to groups: recall",
    "brier": "Probabilities: Brier score",
    "log_loss": "Probabilities: log loss",
    "calibration_error": "Probabilities: calibration error",
    "gender_accuracy": "Gender accuracy",
    "regressor_mae": "Regressor: mean absolute error, years",
    "regressor_max_error": "Regressor: maximum error, years",
    "regressor_pearson": "Regressor: Pearson correlation",
    "regressor_mapped_precision": "Regressor, mapped to groups: precision",
    "regressor_mapped_recall": "Regressor, mapped to groups: recall",
    "precision": "Classifier: precision",
    "recall": "Classifier: recall",
    "mean_eer": "Mean EER, genders pooled",
    "gender_mean_eer": "Mean EER, averaged over genders",
}
SUBSET_TITLES = {
    "corpus": "Corpus",
    "gender": "Gender",
    "group": "Age group",
    "speech": "Seconds of speech",
}
HEADS = {
    "mapped_": "the group that holds its age",
    "": "classifier",
    "regressor_mapped_": "regressor, mapped to groups",
}


def all_metrics(view: View) -> Table:
    names = view.featured + view.baselines
    metrics = [metric for metric in METRIC_LABELS if view.get(view.preferred, metric)]
    columns = [
        ("Metric", [Cell(METRIC_LABELS[metric]) for metric in metrics]),
        *((view.label(name), [view.cell(name, metric) for metric in metrics]) for name in names),
    ]
    note = (
        "Precision and recall are unweighted means over the groups. The median's interval is the "
        f"5–95% range of the {view.manifest.median_of} ages."
    )
    return Table.of(view.whole_title, columns, note)


def by_input(view: View, *, brief: bool = False) -> Table:
    """The preferred system when it is given less: no gender, or less speech."""
    name = view.preferred
    shown = [each for each in view.manifest.preferred.all_conditions if each in CLEAN_CONDITIONS]
    shown *= len(shown) > 1

    def cells(system: str, metric: str, interval: bool = not brief) -> list[Cell]:
        return [view.cell(system, metric, condition, interval=interval) for condition in shown]

    columns = [
        ("Input", [Cell(condition_label(condition)) for condition in shown]),
        ("MAE, years", cells(name, "mae", True)),
        ("Median" if brief else "Median: MAE", cells(MEDIAN_BASELINE, "mae", False)),
        ("Words" if brief else "Transcripts: MAE", cells(TRANSCRIPT_BASELINE, "mae", False)),
        ("Mean EER", cells(name, view.eer_metric)),
        ("Coverage", cells(name, "interval_coverage")),
    ]
    if brief:
        return Table.of(f"System '{name}', by input", columns)
    width = view.cell(MEDIAN_BASELINE, "interval_width", interval=False)
    note = (
        "Coverage and width are those of the 90% age intervals. The 5–95% range of the training "
        f"ages is {width} years wide."
    )
    columns.append(("Width, years", cells(name, "interval_width", False)))
    return Table.of(f"System '{name}', by input", columns, note)


def conditions(view: View, *, brief: bool = False) -> Table:
    """The preferred system on clean audio, and under each degradation of it."""
    name, degradations = view.preferred, view.manifest.degradations
    shown = [WHOLE, *degradations]

    def cells(metric: str, system: str = name, interval: bool = not brief) -> list[Cell]:
        return [view.cell(system, metric, condition, interval=interval) for condition in shown]

    counted = [view.get(name, "range_labels", condition) for condition in shown]
    columns = [
        ("Condition", [Cell("Clean"), *(Cell(condition_label(each)) for each in degradations)]),
        ("Examples", [Cell(f"{each.examples:,}" if each else "") for each in counted]),
        ("Withheld", cells("withheld")),
        ("Answered", [] if brief else cells("answered", interval=False)),
        ("MAE, years", cells("mae", interval=True)),
        ("Change", [] if brief else cells("mae_minus_clean")),
        ("Median" if brief else "Median: MAE", cells("mae", MEDIAN_BASELINE, False)),
        ("Coverage", cells("interval_coverage")),
        ("Width" if brief else "Width, years", cells("interval_width", interval=False)),
    ]
    note = (
        "Withheld counts the voices that the range check gave no age. Unusable audio gets none "
        "either. The errors are of those that got one. Coverage and width are those of the 90% "
        "age intervals."
    )
    if degradations:
        note += " A change is paired with the same examples when clean."
    return Table.of(f"System '{name}', by condition", columns, note)


def confusions(view: View) -> Iterator[Table]:
    """Bocklet's tables 1 and 2."""
    groups = view.manifest.groups.names
    for name in view.featured:
        for prefix, head in HEADS.items():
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
    shown = [WHOLE, UTTERANCES, CROPS] if kind == "speech" else [WHOLE]
    sizes: dict[tuple[str, str], int] = {}
    for (system, condition, subset, _), result in view.results.items():
        if system == view.preferred and condition in shown and subset.startswith(f"{kind}="):
            sizes[condition, subset] = max(result.examples, sizes.get((condition, subset), 0))
    if kind == "corpus" and len(sizes) < 2:
        sizes = {}

    def cells(system: str, metric: str) -> list[Cell]:
        return [view.cell(system, metric, *row) for row in sizes]

    def label(condition: str, subset: str) -> Cell:
        value = subset.partition("=")[2]
        if kind == "speech":
            return Cell(f"{value} ({condition_label(condition).lower()})")
        return Cell(GENDER_LABELS[value] if kind == "gender" else value)

    columns = [
        (SUBSET_TITLES[kind], [label(*row) for row in sizes]),
        ("Examples", [Cell(f"{size:,}") for size in sizes.values()]),
        ("Withheld", cells(view.preferred, "withheld") if view.count("withheld") else []),
        ("MAE, years", cells(view.preferred, "mae")),
        ("Median: MAE", cells(MEDIAN_BASELINE, "mae") if kind == "corpus" else []),
        ("Bias, years", cells(view.preferred, "bias")),
        ("Coverage", cells(view.preferred, "interval_coverage")),
        ("Classifier's accuracy", cells(view.preferred, "accuracy")),
    ]
    return Table.of(f"System '{view.preferred}', by {SUBSET_TITLES[kind].lower()}", columns)


def setup(view: View) -> Table:
    manifest = view.manifest
    rows = [
        ("Corpus", manifest.corpus_label),
        *([("Trained on", manifest.trained_on)] if manifest.trained_on else []),
        *(
            (f"Set: {name}", f"{size.speakers:,} speakers, {size.examples:,} examples")
            for name, size in manifest.sets.items()
        ),
        ("Age labels", _label_kinds(view)),
        ("Age groups", ", ".join(manifest.groups.names)),
        *manifest.setup,
        *(("Note", note) for note in manifest.notes),
    ]
    return Table.of_text("Experiment", ("Item", "Value"), rows)


def _label_kinds(view: View) -> str:
    ranges, whole = view.count("range_labels"), view.count("whole_year_labels")
    exact = view.examples - ranges
    kinds = {"ranges": ranges, "whole years" if whole == exact else "finer than whole years": exact}
    if not (ranges and exact):
        return max(kinds, key=kinds.__getitem__)
    return ", ".join(f"{kind} for {count:,} examples" for kind, count in kinds.items())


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
