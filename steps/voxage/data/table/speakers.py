"""Labels that are kept in a second table, with a row for each speaker."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.data.settings import Column, TableSettings
from voxage.data.table.cells import plain_text
from voxage.data.table.columns import gives_ages
from voxage.data.table.sheet import Row, Sheet, read_sheet, tables_in

LABELS: tuple[Column, ...] = ("age", "months", "birth_date", "recording_date", "gender", "set")


def speaker_key(name: str) -> str:
    """The same for 007 and 7, since spreadsheets drop the zeros, and for any letter case."""
    return re.sub(r"^0+(?=\d+$)", "", plain_text(name).casefold())


def find_speaker_table(files: Sheet, settings: TableSettings, need_ages: bool) -> Sheet | None:
    """The table that the settings name, or else the one nearby that has the ages `files` lacks."""
    folder = files.path.parent
    if settings.speakers:
        if "speaker" not in files.filled:
            raise VoxageError(f"{files.path} needs a speaker column for data.table.speakers.")
        return read_sheet(folder / Path(settings.speakers).expanduser(), settings, key="speaker")
    if not need_ages or "speaker" not in files.filled or gives_ages(files.filled):
        return None
    found = [each for each in _speaker_tables(folder, settings) if _completes(each, files)]
    # A workbook's own sheet of speakers comes before its neighbours'.
    found = [each for each in found if each.path == files.path] or found
    if len(found) > 1:
        names = [each.path.name for each in found]
        raise VoxageError(
            f"{files.path} has no ages, and the tables {names} all give some. "
            f"Choose one, as in --set 'data.table.speakers={names[0]}'."
        )
    return found[0] if found else None


def _speaker_tables(folder: Path, settings: TableSettings) -> Iterator[Sheet]:
    for path in tables_in(folder):
        with suppress(VoxageError):
            yield read_sheet(path, settings, key="speaker")


def _completes(speakers: Sheet, files: Sheet) -> bool:
    return "file" not in speakers.columns and gives_ages(files.filled | speakers.filled)


def join(files: Sheet, speakers: Sheet) -> dict[str, list[int]]:
    """Add to `files` the labels that only `speakers` has. Return the problems, with their rows."""
    taken = [column for column in LABELS if column in speakers.filled - files.filled]
    if gives_ages(files.filled):
        taken = [column for column in taken if column in ("gender", "set")]
    speakers.drop([column for column in speakers.columns if column not in ("speaker", *taken)])

    problems: dict[str, list[int]] = {
        f"{speakers.path.name}, row {number}: {problem}": []
        for number, problem in speakers.problems.items()
    }
    listed: dict[str, list[Row]] = defaultdict(list)
    for row in speakers.rows.values():
        if row["speaker"]:
            listed[speaker_key(row["speaker"])].append(row)
    for number, row in files.rows.items():
        matches = listed.get(speaker_key(row["speaker"]), [])
        if _disagree(matches, taken):
            problem = f"speaker {row['speaker']} has rows that differ in {speakers.path.name}"
            problems.setdefault(problem, []).append(number)
        row |= {column: matches[0][column] if matches else "" for column in taken}
    return problems


def _disagree(rows: Collection[Row], columns: Collection[Column]) -> bool:
    return len({tuple(row[column] for column in columns) for row in rows}) > 1
