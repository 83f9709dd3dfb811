"""From a text table or a workbook to rows of text, under the header that was found in it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError, suggestion
from voxage.data.settings import Column, TableSettings
from voxage.data.table.columns import (
    TIME_COLUMNS,
    find_columns,
    find_speaker_columns,
    mapping_hint,
    plain_name,
)
from voxage.data.table.dates import are_moments
from voxage.data.text import read_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
TABLE_SUFFIXES = WORKBOOK_SUFFIXES | {".csv", ".tsv", ".txt"}
SEPARATORS = "\t;,| "
MAX_TITLE_ROWS = 50
MAX_BYTES = 1 << 30

# Spreadsheets keep leading zeros as ="007" or '007.
_KEPT_AS_TEXT = re.compile(r"=\"(.*)\"|'(\d+)")
_INVISIBLE = dict.fromkeys([0xFEFF, 0x200B, 0x200E, 0x200F, 0x1A, 0])

Row = dict[Column, str]
FindColumns = Callable[[list[str]], dict[Column, int]]


@dataclass
class Sheet:
    """`rows` and `problems` are keyed by the row numbers that a spreadsheet would show."""

    path: Path
    header: list[str]
    columns: dict[Column, int]
    rows: dict[int, Row]
    problems: dict[int, str]

    @property
    def headers(self) -> dict[Column, str]:
        return {column: self.header[index] for column, index in self.columns.items()}

    @property
    def filled(self) -> set[Column]:
        """A column with nothing in it is as good as absent."""
        return {c for c in self.columns if any(row[c] for row in self.rows.values())}

    @property
    def unread(self) -> list[str]:
        used = self.columns.values()
        return [name for index, name in enumerate(self.header) if name and index not in used]

    def drop(self, columns: Iterable[Column]) -> None:
        for column in self.columns.keys() & columns:
            del self.columns[column]
            for row in self.rows.values():
                del row[column]

    def columns_text(self) -> str:
        read = ", ".join(f"{column} from '{name}'" for column, name in self.headers.items())
        return f"{read}. Not read: {', '.join(self.unread)}." if self.unread else f"{read}."


def tables_in(folder: Path) -> list[Path]:
    """An open workbook has a lock file beside it, which is no table."""
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    return [path for path in files if path.suffix.lower() in TABLE_SUFFIXES and path.is_file()]


def find_table(folder: Path, settings: TableSettings) -> Path:
    """The one table in a folder that lists files. A .txt beside a spreadsheet is a note."""

    def lists_files(path: Path) -> bool:
        with suppress(VoxageError):
            return bool(read_sheet(path, settings))
        return False

    tables = tables_in(folder)
    tables = [path for path in tables if path.suffix.lower() != ".txt"] or tables
    if len(tables) > 1:
        tables = list(filter(lists_files, tables)) or tables
    if len(tables) != 1:
        found = ", ".join(path.name for path in tables[:10]) or "no CSV, TSV, XLSX or ODS file"
        raise VoxageError(f"{folder} holds {found}. Give --corpus-dir the table itself.")
    return tables[0]


def read_sheet(path: Path, settings: TableSettings, key: Column = "file") -> Sheet:
    """Read a table with a row for each `key`: a file, or a speaker."""
    if not path.is_file():
        raise VoxageError(f"there is no table {path}. Check its path.")
    if path.stat().st_size > MAX_BYTES:
        raise VoxageError(f"{path} is over the limit of {MAX_BYTES >> 30} GB. Keep fewer rows.")
    find = partial(find_columns if key == "file" else find_speaker_columns, named=settings.columns)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        grid, separator = _workbook_grid(path, find, key, settings.sheet), None
    else:
        grid, separator = _text_grid(path, find)
    columns, header_index = _find_header(grid, find)
    header = grid[header_index] if grid else []
    _check_header(path, header, columns, key, settings)

    body = {
        number: cells
        for number, cells in enumerate(grid[header_index + 1 :], header_index + 2)
        if any(cells) and cells != header
    }
    # A start_time such as 9:30 AM says when a recording was made, and cuts nothing from it.
    moments = {
        index
        for column, index in columns.items()
        if column in TIME_COLUMNS
        and are_moments(cells[index] for cells in body.values() if index < len(cells))
    }
    if moments:
        columns = find(["" if index in moments else name for index, name in enumerate(header)])
    sheet = Sheet(path, header, columns, {}, {})
    # Some programs end every row with a separator.
    widest = max(len(header), min(map(len, body.values()), default=0))
    for number, cells in body.items():
        if separator and (len(cells) > widest or any(cells[len(header) :])):
            sheet.problems[number] = f"more cells than the header; quote those with a {separator!r}"
        elif separator and any(_holds_rows(cell, separator, len(header)) for cell in cells):
            sheet.problems[number] = 'a quote (") is not closed, and takes in the rows after it'
        else:
            sheet.rows[number] = {c: cells[i] if i < len(cells) else "" for c, i in columns.items()}
    return sheet


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    later_lines = cell.partition("\n")[2]
    return bool(later_lines) and later_lines.count(separator) >= width - 1


def _find_header(grid: list[list[str]], find: FindColumns) -> tuple[dict[Column, int], int]:
    """Return the columns of the first row that names the most, and that row's index."""
    top = grid[:MAX_TITLE_ROWS] or [[]]
    scores = [(len(find(row)), sum(map(bool, row))) for row in top]
    index = scores.index(max(scores))
    return find(top[index]), index


def _check_header(
    path: Path, header: list[str], columns: dict[Column, int], key: Column, settings: TableSettings
) -> None:
    cells = [cell[:40] for cell in header if cell]
    if not cells:
        raise VoxageError(f"{path} is empty. It needs a header and a row for each recording.")
    if key not in columns and settings.columns.get(key):
        raise no_such_column(path, key, settings, cells)
    if key not in columns:
        raise VoxageError(
            f"{path} has no '{key}' column among {cells}. Add a header row with one, "
            f"or name it with {mapping_hint(key)}."
        )
    names = [plain_name(cell) for cell in header]
    if repeated := [header[i] for i in columns.values() if names.count(names[i]) > 1]:
        raise VoxageError(f"{path} has two columns named '{repeated[0]}'. Rename one.")


def no_such_column(
    path: Path, column: Column, settings: TableSettings, header: Iterable[str]
) -> VoxageError:
    name = settings.columns[column]
    hint = suggestion(name, filter(None, header))
    return VoxageError(f"{path} has no column '{name}' (data.table.columns.{column}). {hint}")


def _text_grid(path: Path, find: FindColumns) -> tuple[list[list[str]], str]:
    """The separator is the one that gives the best header, since "7;3" and "7,25" mislead."""
    text = io.StringIO(read_text(path), newline=None).read()

    def columns_found(separator: str) -> int:
        top = list(islice(_split(text[:50_000], separator), MAX_TITLE_ROWS))
        return len(_find_header(top, find)[0])

    try:
        separator = max(SEPARATORS, key=columns_found)
        if not columns_found(separator):  # then it only serves to show the header in a message
            separator = max(SEPARATORS[:-1], key=text.count)
        return list(_split(text, separator)), separator
    except csv.Error as error:
        raise VoxageError(f"{path} is not a table ({error}). Look for an unclosed quote.") from None


def _split(text: str, separator: str) -> Iterator[list[str]]:
    lines = text.split("\n")
    if separator == "\t" and len({line.count("\t") for line in lines if line}) == 1:
        # Every line is a whole row. Common Voice leaves stray quotes in its sentences.
        return ([_clean(_unquoted(cell)) for cell in line.split("\t")] for line in lines)
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return ([_clean(cell) for cell in row] for row in rows)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _workbook_grid(
    path: Path, find: FindColumns, key: Column, sheet: str | None
) -> list[list[str]]:
    """`sheet` names the sheet of files. A sheet of speakers is known by having none."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        if sheet and key == "file":
            if sheet not in names:
                raise VoxageError(f"{path} has no sheet '{sheet}'. {suggestion(sheet, names)}")
            names = [sheet]
        grids = {
            name: _cell_texts(workbook.get_sheet_by_name(name, load_merged_cells=False))
            for name in names
        }
    except CalamineError as error:
        raise VoxageError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    found = {name: _find_header(grid, find)[0] for name, grid in grids.items()}
    keyed = [n for n in names if key in found[n] and ("file" in found[n]) == (key == "file")]
    tables = [name for name in keyed if len(found[name]) > 1]
    if len(tables) > 1:
        fix = f"Choose one, as in --set 'data.table.sheet={tables[0]}'."
        raise VoxageError(
            f"{path} has tables on the sheets {tables}. {fix if key == 'file' else 'Join them.'}"
        )
    return grids[max(keyed or names, key=lambda name: len(found[name]))] if grids else []


def _cell_texts(sheet: "CalamineSheet") -> list[list[str]]:
    return [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat()[:10] if isinstance(cell, date) else _clean(str(cell))


def _clean(cell: str) -> str:
    cell = (cell if cell.isascii() and cell.isprintable() else cell.translate(_INVISIBLE)).strip()
    kept = _KEPT_AS_TEXT.fullmatch(cell)
    return kept[1] or kept[2] or "" if kept else cell
