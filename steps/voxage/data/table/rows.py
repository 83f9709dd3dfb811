"""From a table's rows to utterances, with every problem reported at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TypeVar

from voxage.audio.files import AUDIO_SUFFIXES
from voxage.base.errors import VoxageError, listing
from voxage.data.ages import AgeLabel, parse_gender
from voxage.data.corpus import Corpus
from voxage.data.settings import DataSettings
from voxage.data.table import cells
from voxage.data.table.columns import mapping_hint, plain_name
from voxage.data.table.dates import AmbiguousDate
from voxage.data.table.files import FileFinder
from voxage.data.table.sheet import Row, read_sheet
from voxage.data.utterance import Source, Utterance

T = TypeVar("T")

ROWS_SHOWN = 20
FOOTERS = ("total", "sum", "mean", "average")


def read_table(path: Path, settings: DataSettings, *, need_ages: bool = True) -> list[Utterance]:
    """Return a table's utterances in order. Each id is the file cell as typed.

    Without `need_ages`, as for prediction, only the file column is needed and files may be missing.
    """
    return _TableReader(Path(path), settings, need_ages).read().utterances


def read_unlabelled_table(path: Path, settings: DataSettings) -> tuple[list[Utterance], str]:
    """Read as for prediction. Say also which columns were read, if any were not."""
    reader = _TableReader(path, settings, need_ages=False)
    return reader.read().utterances, reader.sheet.columns_note() if reader.sheet.unread else ""


def read_table_corpus(path: Path, settings: DataSettings) -> Corpus:
    """Read a labelled table, with its split if it has a set column."""
    return _TableReader(path, settings, need_ages=True).read()


class _TableReader:
    def __init__(self, path: Path, settings: DataSettings, need_ages: bool) -> None:
        self.path, self.settings, self.need_ages = path, settings, need_ages
        self.sheet = read_sheet(path, settings.table)
        self.files = FileFinder(path.absolute().parent)
        self.dropped: Counter[str] = Counter()
        self.rows = {n: row for n, row in self.sheet.rows.items() if not self._is_remark(row)}
        self.dropped["lines of remarks"] = len(self.sheet.rows) - len(self.rows)
        # A column with nothing in it is as good as absent.
        self.filled = {column for row in self.rows.values() for column in row if row[column]}
        self.read_age = cells.AgeReader(self.rows.values(), settings.table)
        self.read_channel = cells.ChannelReader(self.rows.values())
        # Each problem with the rows that have it; none for a problem of the whole table.
        self.problems: dict[str, list[int]] = defaultdict(list)
        self.unmapped_ages: dict[str, None] = {}
        self.sets: dict[int, str | None] = {}

    def read(self) -> Corpus:
        for number, problem in self.sheet.problems.items():
            self.problems[problem].append(number)
        if not self.rows and not self.problems:
            raise VoxageError(f"{self.path} has a header but no rows. Add one for each recording.")
        if self.need_ages and self.rows:
            self._check_columns()
        utterances = {n: u for n, row in self.rows.items() if (u := self._utterance(n, row))}
        if self.need_ages:
            self._check_speakers(utterances)
            utterances = self._without_repeats(utterances)
        if self.problems:
            raise VoxageError(self._message())

        uses = Counter(u.id for u in utterances.values())
        named = [
            u if uses[u.id] == 1 else replace(u, id=f"{u.id} (row {n})")
            for n, u in utterances.items()
        ]
        test = {u.speaker for n, u in utterances.items() if self.sets.get(n) == "test"}
        return Corpus(
            named,
            test if "set" in self.filled else None,
            self.dropped,
            [self.sheet.columns_note()],
            label_files=[self.path],
            settings=["data.table"],
        )

    def _is_remark(self, row: Row) -> bool:
        """A comment or a footer, with nothing that could be a recording."""
        cell = row["file"]
        has_labels = any(text for column, text in row.items() if column != "file")
        if (has_labels and plain_name(cell) not in FOOTERS) or (cell and self.files.find(cell)):
            return False
        could_be_file = PurePath(cell).suffix.lower() in AUDIO_SUFFIXES or len(row) == 1
        return not cell or cell.startswith("#") or not could_be_file

    def _check_columns(self) -> None:
        if not self._has_ages():
            self.problems[
                "no column gives an age, an age in months, or both a birth and a recording date; "
                f"add one, or name it with {mapping_hint('age')}"
            ] = []
        if "speaker" not in self.filled and not self.settings.table.one_speaker_per_file:
            self.problems[
                "no column gives the speaker, so one person could end up in both train and test; "
                f"add one, name it with {mapping_hint('speaker')}, or confirm that each file is a "
                "different person with --set data.table.one_speaker_per_file=true"
            ] = []

    def _has_ages(self) -> bool:
        return (
            bool({"age", "months"} & self.filled) or {"birth_date", "recording_date"} <= self.filled
        )

    def _utterance(self, number: int, row: Row) -> Utterance | None:
        def read(reader: Callable[[Row], T], *, is_label: bool = True) -> T | None:
            try:
                return reader(row)
            except ValueError as error:
                if self.need_ages or not is_label:  # prediction can do without labels
                    self.problems[self._problem_text(error)].append(number)
                return None

        if self.need_ages and self._is_left_out(row):
            self.dropped["rows with no age"] += 1
            return None
        location = read(self._location, is_label=False)
        channel = read(self.read_channel, is_label=False)
        span = read(cells.read_span, is_label=False)
        age, age_range = read(self._age) or (None, None)
        gender = read(lambda row: parse_gender(cells.value(row, "gender")))
        speaker = read(self._speaker) if "speaker" in self.filled else None
        self.sets[number] = read(cells.read_set) if "set" in self.filled else None

        name = row["file"]
        location = location or self.files.as_typed(name)
        source = Source(location, False, channel, *(span or (0.0, None)))
        if self.need_ages:  # two spellings of one file must not make two speakers
            path = PurePath(location)
            folder = self.files.folder
            name = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
        side = name if channel is None else f"{name}-{chr(ord('A') + channel % 26)}"
        text = cells.plain_text(row.get("text", "")) or None
        return Utterance(row["file"], speaker or side, side, source, age, gender, text, age_range)

    def _is_left_out(self, row: Row) -> bool:
        if self.read_age.leaves_out(row):
            return True
        try:
            return self.settings.table.skip_unlabelled and self.read_age(row) is None
        except ValueError:
            return False

    def _location(self, row: Row) -> str | None:
        if not row["file"]:
            raise ValueError("no file is named")
        location = self.files.find(row["file"])
        if not location and self.need_ages and not self.settings.skip_bad_recordings:
            raise ValueError(f"there is no file '{row['file']}'; paths start at the table's folder")
        return location

    def _age(self, row: Row) -> AgeLabel | None:
        label = self.read_age(row)
        if label is None and self._has_ages():
            raise ValueError(
                "no age; add it, or leave such rows out with --set data.table.skip_unlabelled=true"
            )
        return label and label._replace(age=round(label.age, 6))

    @staticmethod
    def _speaker(row: Row) -> str:
        if row["speaker"].lower() in ("", "?", "-", "n/a", "#n/a", "unknown"):
            raise ValueError("no speaker; give one in every row")
        return cells.plain_text(row["speaker"])

    def _problem_text(self, error: ValueError) -> str:
        if isinstance(error, AmbiguousDate):
            return (
                "no row settles the order of day and month, or rows disagree on it; state it with "
                "--set data.table.date_order=day_first (or month_first)"
            )
        if isinstance(error, cells.UnmappedAge):
            self.unmapped_ages[str(error)] = None
            return f"age '{error}' is not a number"
        return str(error)

    def _check_speakers(self, utterances: dict[int, Utterance]) -> None:
        """Each speaker has one spelling, one gender and one set."""
        by_speaker = defaultdict(list)
        for number, utterance in utterances.items():
            name = utterance.speaker
            plain = (
                re.sub(r"^0+(?=\d+$)", "", name.casefold()) if "speaker" in self.filled else name
            )
            by_speaker[plain].append(number)
        for numbers in by_speaker.values():
            names = sorted({utterances[n].speaker for n in numbers})
            if len(names) > 1:
                self.problems[f"speakers {names} look like one person; spell them alike"] = numbers
            if {utterances[n].gender for n in numbers} >= {"f", "m"}:
                self.problems[f"speaker {names[0]} is both f and m"] = numbers
            if {self.sets[n] for n in numbers} >= {"train", "test"}:
                problem = f"speaker {names[0]} is in both train and test; keep them in one set"
                self.problems[problem] = numbers

    def _without_repeats(self, utterances: dict[int, Utterance]) -> dict[int, Utterance]:
        first_rows: dict[Source, int] = {}
        for number, u in utterances.items():
            first_row = first_rows.setdefault(u.source, number)
            first = utterances[first_row]
            if u.id and (first.speaker, first.age) != (u.speaker, u.age):
                problem = f"'{u.id}' is listed twice, with another speaker or age"
                self.problems[problem] += [first_row, number]
        self.dropped["repeated rows"] = len(utterances) - len(first_rows)
        return {number: utterances[number] for number in first_rows.values()}

    def _message(self) -> str:
        ordered = sorted(self.problems.items(), key=lambda problem: problem[1][:1])
        lines = [_row_numbers(numbers) + problem for problem, numbers in ordered]
        fix = ""
        if self.unmapped_ages:
            fix = f"Give such ages in years with {cells.age_mapping_hint(self.unmapped_ages)}"
        return listing(f"the table {self.path} has problems:", lines, fix)


def _row_numbers(numbers: list[int]) -> str:
    if not numbers:
        return ""
    shown = ", ".join(map(str, numbers[:ROWS_SHOWN]))
    more = f" and {len(numbers) - ROWS_SHOWN} more" if len(numbers) > ROWS_SHOWN else ""
    return f"row{'s' * (len(numbers) > 1)} {shown}{more}: "
