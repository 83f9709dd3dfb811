"""From a table's rows to utterances, with every problem reported at once."""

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
from voxage.data.table import cells, spans
from voxage.data.table.columns import gives_ages, mapping_hint, plain_name
from voxage.data.table.dates import AmbiguousDate
from voxage.data.table.files import FileFinder
from voxage.data.table.sets import read_set, split_of
from voxage.data.table.sheet import Row, no_such_column, read_sheet
from voxage.data.table.speakers import find_speaker_table, join, speaker_key
from voxage.data.utterance import Source, Utterance

T = TypeVar("T")

ROWS_SHOWN = 20
FOOTERS = ("total", "sum", "mean", "average")


def read_table(path: Path, settings: DataSettings, *, need_ages: bool = True) -> list[Utterance]:
    """Return a table's utterances in order. Each id is the file cell as typed.

    Without `need_ages`, as for prediction, only the file column is needed and files may be missing.
    """
    return _TableReader(Path(path), settings, need_ages).read().utterances


def read_unlabelled_table(path: Path, settings: DataSettings) -> tuple[list[Utterance], list[str]]:
    """Read as for prediction, with notes on whatever was not read, or not found as typed."""
    reader = _TableReader(path, settings, need_ages=False)
    corpus = reader.read()
    notes = [note for note in corpus.notes if reader.sheet.unread or note != reader.columns_note]
    notes += [f"Left out {count} {reason}." for reason, count in (+corpus.dropped).items()]
    return corpus.utterances, notes


def read_table_corpus(path: Path, settings: DataSettings) -> Corpus:
    """Read a labelled table, with its split if it has a set column."""
    return _TableReader(path, settings, need_ages=True).read()


class _TableReader:
    def __init__(self, path: Path, settings: DataSettings, need_ages: bool) -> None:
        self.path, self.settings, self.need_ages = path, settings, need_ages
        self.sheet = read_sheet(path, settings.table)
        folder = path.absolute().parent / Path(settings.table.audio_dir or "").expanduser()
        if not folder.is_dir():
            raise VoxageError(f"there is no folder {folder}. Check data.table.audio_dir.")
        self.files = FileFinder(folder, [row["file"] for row in self.sheet.rows.values()])
        self.rows = {n: row for n, row in self.sheet.rows.items() if not self._is_remark(row)}
        self.dropped = Counter({"lines of remarks": len(self.sheet.rows) - len(self.rows)})
        self.sheet.rows = self.rows
        self.speakers = find_speaker_table(self.sheet, settings.table, need_ages)
        self._check_named_columns()
        if spans.has_needless_duration(self.rows.values(), settings.table.columns):
            self.sheet.drop(["duration"])
        self.columns_note = f"Columns read: {self.sheet.columns_text()}"
        self.headers, self.filled = self.sheet.headers, self.sheet.filled
        # Each problem with the rows that have it; none for a problem of the whole table.
        self.problems: dict[str, list[int]] = defaultdict(list)
        if self.speakers:
            self.problems |= join(self.sheet, self.speakers)
            self.headers |= self.speakers.headers
            self.filled |= self.speakers.filled
        self.read_age = cells.AgeReader(self.rows.values(), settings.table)
        self.read_channel = cells.ChannelReader(self.rows.values())
        self.unmapped_ages: dict[str, None] = {}
        self.sets: dict[int, str | None] = {}

    def read(self) -> Corpus:
        for number, problem in self.sheet.problems.items():
            self.problems[problem].append(number)
        if not self.rows and not self.problems:
            raise VoxageError(f"{self.path} has a header but no rows. Add one for each recording.")
        if self.need_ages and self.rows:
            self._check_columns()
        for problem in spans.ambiguities(self.sheet, self.settings.table.columns):
            self.problems[problem] = []
        utterances = {n: u for n, row in self.rows.items() if (u := self._utterance(n, row))}
        if self.need_ages:
            self._check_speakers(utterances)
            self._check_blank_sets(utterances)
            utterances = self._without_repeats(utterances)
        if self.problems:
            raise VoxageError(self._message())

        uses = Counter(u.id for u in utterances.values())
        named = [
            u if uses[u.id] == 1 else replace(u, id=f"{u.id} (row {n})")
            for n, u in utterances.items()
        ]
        tables = [sheet.path for sheet in (self.sheet, self.speakers) if sheet]
        corpus = Corpus(
            named, None, self.dropped, self._notes(), label_files=tables, settings=["data.table"]
        )
        if self.need_ages and "set" in self.filled:
            corpus.test_speakers, notes = split_of(self._speaker_sets(utterances))
            corpus.notes += notes
        return corpus

    def _notes(self) -> list[str]:
        notes = [self.columns_note]
        if self.speakers:
            name = self.speakers.path.name
            notes.append(f"Joined by speaker from {name}: {self.speakers.columns_text()}")
        if moved := len(self.files.moved):
            notes.append(
                f"Paths from another computer that were found in {self.files.folder}: {moved}."
            )
        return notes

    def _is_remark(self, row: Row) -> bool:
        """A comment or a footer, with nothing that could be a recording."""
        cell = row["file"]
        has_labels = any(text for column, text in row.items() if column != "file")
        if (has_labels and plain_name(cell) not in FOOTERS) or (cell and self.files.find(cell)):
            return False
        could_be_file = PurePath(cell).suffix.lower() in AUDIO_SUFFIXES or len(row) == 1
        return not cell or cell.startswith("#") or not could_be_file

    def _check_named_columns(self) -> None:
        sheets = [sheet for sheet in (self.sheet, self.speakers) if sheet]
        for column, name in self.settings.table.columns.items():
            if name and not any(column in sheet.columns for sheet in sheets):
                raise no_such_column(self.path, column, self.settings.table, self.sheet.header)

    def _check_columns(self) -> None:
        if not gives_ages(self.filled):
            self.problems[
                "no column gives an age, an age in months, or both a birth and a recording date; "
                f"add one, name it with {mapping_hint('age')}, or name a table of speakers that "
                "has one with --set data.table.speakers=FILE"
            ] = []
        if "speaker" not in self.filled and not self.settings.table.one_speaker_per_file:
            self.problems[
                "no column gives the speaker, so one person could end up in both train and test; "
                f"add one, name it with {mapping_hint('speaker')}, or confirm that each file is a "
                "different person with --set data.table.one_speaker_per_file=true"
            ] = []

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
        span = read(lambda row: spans.read_span(row, self.headers), is_label=False)
        age, age_range = read(self._age) or (None, None)
        gender = read(lambda row: parse_gender(cells.value(row, "gender")))
        speaker = read(self._speaker) if "speaker" in self.filled else None
        if "set" in self.filled:
            self.sets[number] = read(lambda row: read_set(row, self.headers["set"]))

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
            raise ValueError(
                f"there is no file '{row['file']}'; paths start at the table's folder, "
                "or at data.table.audio_dir"
            )
        return location

    def _age(self, row: Row) -> AgeLabel | None:
        label = self.read_age(row)
        if label is None and gives_ages(self.filled):
            where = (
                f" for speaker {row['speaker']} in {self.speakers.path.name}"
                if self.speakers
                else ""
            )
            raise ValueError(
                f"no age{where}; add it, or leave such rows out with "
                "--set data.table.skip_unlabelled=true"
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
            by_speaker[speaker_key(name) if "speaker" in self.filled else name].append(number)
        for numbers in by_speaker.values():
            names = sorted({utterances[n].speaker for n in numbers})
            if len(names) > 1:
                self.problems[f"speakers {names} look like one person; spell them alike"] = numbers
            if {utterances[n].gender for n in numbers} >= {"f", "m"}:
                self.problems[f"speaker {names[0]} is both f and m"] = numbers
            sets = {self.sets.get(n) or "" for n in numbers}
            if "test" in sets and (others := sets & {"train", "dev"}):
                problem = f"is in both {max(others)} and test; keep them in one set"
                self.problems[f"speaker {names[0]} {problem}"] = numbers

    def _speaker_sets(self, utterances: dict[int, Utterance]) -> dict[str, str]:
        """One marked row is enough to place a speaker."""
        marks = sorted((self.sets.get(n) or "", u.speaker) for n, u in utterances.items())
        return {speaker: name for name, speaker in marks}

    def _check_blank_sets(self, utterances: dict[int, Utterance]) -> None:
        sets = self._speaker_sets(utterances)
        if "train" not in sets.values() or "test" in sets.values():
            return
        for number, utterance in utterances.items():
            if not sets[utterance.speaker] and self.sets[number] == "":
                self.problems["no set, and no row is marked test; write train or test"].append(
                    number
                )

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
