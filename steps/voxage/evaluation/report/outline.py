"""Which tables and plots a report has, and in what order."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from voxage.evaluation.predictions import CROPS, UTTERANCES, Predictions, predictions_path
from voxage.evaluation.report import comparisons, details, findings
from voxage.evaluation.report.age_plots import age_plots
from voxage.evaluation.report.canvas import plot_style
from voxage.evaluation.report.group_plots import calibration_plots, det_plots, sweep_plots
from voxage.evaluation.report.parts import Plot, Report, Section, Table
from voxage.evaluation.report.view import CONDITION_LABELS, View


def full_report(view: View, folder: Path) -> Report:
    """`folder` holds the predictions."""
    with plot_style():
        return _report(view, _sections(view, folder))


def brief_report(view: View) -> Report:
    """What fits on a terminal."""
    tables = [
        comparisons.brief(view),
        details.by_input(view, brief=True),
        details.conditions(view, brief=True),
    ]
    return _report(view, [_section("Results", tables)])


def _sections(view: View, folder: Path) -> Iterator[Section]:
    manifest, groups = view.manifest, view.manifest.groups.names
    featured = {
        name: Predictions.read(predictions_path(folder, name), groups) for name in view.featured
    }
    for name, table in featured.items():
        view.check_describes(name, table)
    short = {
        f"{view.preferred}: {CONDITION_LABELS[condition].lower()}": Predictions.read(
            predictions_path(folder, view.preferred, condition), groups
        )
        for condition in [c for c in (UTTERANCES, CROPS) if view.get(view.preferred, "mae", c)][:1]
    }
    has_variants = len({system.variant for system in manifest.systems}) > 1

    yield _section("Systems", [comparisons.systems(view), comparisons.by_corpus(view)])
    tables = [details.conditions(view), details.by_input(view)]
    if has_variants:
        tables += [comparisons.degraded_audio(view), comparisons.short_audio(view)]
    yield _section("Conditions", tables)
    if any(system.dimension for system in manifest.systems):
        tables = [comparisons.error_rates(view), comparisons.timings(view)]
        yield _section("Dimension reduction", tables, sweep_plots(view))
    plots = age_plots(featured | short, manifest.synthetic)
    yield _section("Accuracy in detail", [details.all_metrics(view)], plots)
    yield _section("Confusion matrices", details.confusions(view))
    plots_of_scores = [*det_plots(view, featured), *calibration_plots(view, featured)]
    yield _section("Scores and probabilities", plots=plots_of_scores)
    breakdowns = [details.breakdown(view, kind) for kind in details.SUBSET_TITLES]
    yield _section("Breakdowns", breakdowns)
    tables = [details.setup(view), details.left_out(view), comparisons.settings(view)]
    yield _section("Set-up", tables)


def _section(title: str, tables: Iterable[Table] = (), plots: Iterable[Plot] = ()) -> Section:
    return Section(title, [table for table in tables if table.rows], list(plots))


def _report(view: View, sections: Iterable[Section]) -> Report:
    return Report(
        title=f"Age estimation on {view.manifest.corpus_label}",
        warnings=list(findings.warnings(view)),
        summary=list(findings.summary(view)),
        headline=findings.headline(view),
        sections=[section for section in sections if section.tables or section.plots],
    )
