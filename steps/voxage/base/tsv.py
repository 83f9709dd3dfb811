"""Tab-separated tables that are safe to open in a spreadsheet, and read back unchanged."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from voxage.base.errors import VoxageError

# A spreadsheet runs such a cell as a formula unless an apostrophe comes first. Text that already
# has apostrophes there gains one more, so that reading can always take exactly one off.
FORMULA = re.compile(r"'*\s*[=+\-@]")
NEGATIVE_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
NEEDS_QUOTES = re.compile(r'[\t\r\n"]')


def format_tsv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """Format a header and rows. None, NaN, an infinity and a missing key are empty cells."""
    lines = ["\t".join(map(_cell, columns))]
    lines += ["\t".join([_cell(row.get(column)) for column in columns]) for row in rows]
    return "".join((line or '""') + "\n" for line in lines)


def read_tsv(path: Path) -> list[dict[str, str]]:
    """Read each row as text by column name. An empty cell is an empty string."""
    columns = read_columns(path)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read_columns(path: Path) -> dict[str, Sequence[str]]:
    """Read each column as text, which is quicker than `read_tsv` on a long table."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t") if row]
        if "'" in text:
            rows = [[_unguarded(cell) for cell in row] for row in rows]
        return {column[0]: column[1:] for column in zip(*rows, strict=True)}
    except (ValueError, csv.Error):
        raise VoxageError(
            f"{path} is not a whole tab-separated table in UTF-8. Rerun the step that wrote it."
        ) from None


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str | Path):
        return str(value) if math.isfinite(value) else ""
    text = str(value)
    if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
