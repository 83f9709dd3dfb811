"""A report's files: the page, RESULTS.md beside it, and each figure on its own."""

from pathlib import Path

from rich.console import Console

from voxage.base.console import say
from voxage.base.ownership import check_replaceable, remove_own, write_own
from voxage.evaluation.report.canvas import drawn
from voxage.evaluation.report.outline import brief_report, full_report
from voxage.evaluation.report.render import print_report, to_html, to_markdown
from voxage.evaluation.report.view import View
from voxage.evaluation.results import KIND

MARKDOWN_NAME = "RESULTS.md"
FIGURES = "figures"


def report_files(page: Path) -> list[Path]:
    """What a report on one system writes, at the most."""
    names = ("predicted_age", "errors", "det", "calibration")
    figures = [page.with_name(FIGURES) / f"{name}.svg" for name in names]
    return [page, page.with_name(MARKDOWN_NAME), *figures]


def write_report(view: View, predictions: Path, page: Path, figure_format: str = "svg") -> None:
    """Write every file or none, and print the main tables."""
    report, figures = full_report(view, predictions), page.with_name(FIGURES)
    files: dict[Path, str | bytes] = {
        figures / f"{plot.name}.{figure_format}": (
            plot.svg if figure_format == "svg" else drawn(plot.figure, figure_format)
        )
        for section in report.sections
        for plot in section.plots
    }
    files |= {page.with_name(MARKDOWN_NAME): to_markdown(report), page: to_html(report)}
    check_replaceable(files, KIND)
    for earlier in set(figures.glob("*")) - set(files):
        remove_own(earlier, KIND)
    for path, content in files.items():
        write_own(path, content, KIND)
    print_report(brief_report(view), Console())
    say(f"\nWrote {page}, with {MARKDOWN_NAME} and {FIGURES}/ beside it")
