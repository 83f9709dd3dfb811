"""A report as an HTML page, as Markdown, and as text for a terminal or a log."""

import base64
import re
from collections.abc import Iterable, Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from voxage.evaluation.report.parts import Report, Table

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
# An underscore within a word, a < before a digit and a lone * are text as they stand.
MARKDOWN_SYNTAX = re.compile(
    r"[\\`\[\]|&~$#]|<(?!\d)|(?<!\s)\*|\*(?!\s|$)|(?<![^\W_])_|_(?![^\W_])"
)


def to_html(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("voxage.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("report.html").render(report=report)


def to_markdown(report: Report) -> str:
    blocks = [
        f"# {_markdown(report.title)}",
        *(f"> **Warning.** {_markdown(warning)}" for warning in report.warnings),
        "\n".join(f"- {_markdown(sentence)}" for sentence in report.summary),
    ]
    for section in report.sections:
        if section.tables:
            blocks.append(f"## {section.title}")
        for table in section.tables:
            blocks += markdown_table(table)
    return "\n\n".join(blocks) + "\n"


def print_report(report: Report, console: Console) -> None:
    """Everything goes out as `Text`, in which rich looks for no markup."""
    console.print(_text(report.title, "bold"), end="\n\n")
    for section in report.sections:
        for table in section.tables:
            console.print(_text(table.title, "bold"))
            console.print(_rich_table(table))
            console.line()
    for sentence in report.summary:
        console.print(_text(sentence))
    # Warnings come last here, because the end of a run's output is what stays in sight.
    for warning in report.warnings:
        console.print(Text.assemble("\n", ("Warning: ", "bold yellow"), _text(warning)))


def _markdown(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", CONTROL.sub(" ", text))


def markdown_table(table: Table) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    columns = range(len(table.header))
    lines = [
        line(map(_markdown, table.header)),
        line("---" if column < table.text_columns else "---:" for column in columns),
        *(line(_markdown(str(cell)) for cell in row) for row in table.rows),
    ]
    yield f"### {_markdown(table.title)}"
    yield "\n".join(lines)
    if table.note:
        yield _markdown(table.note)


def _text(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub(" ", text), style)


def _rich_table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, heading in enumerate(table.header):
        if column < table.text_columns:
            drawn.add_column(_text(heading), overflow="fold")
        else:
            drawn.add_column(_text(heading), justify="right", no_wrap=True)
    for index, row in enumerate(table.rows):
        style = "bold" if index == table.highlighted_row else None
        drawn.add_row(*(_text(str(cell)) for cell in row), style=style)
    return drawn
