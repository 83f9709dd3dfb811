"""What a row's cells mean. Each reader raises ValueError with the cause and the fix."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable

from voxage.data.ages import AgeLabel, checked_age, parse_age, parse_age_label, parse_number
from voxage.data.settings import Column, TableSettings
from voxage.data.table.dates import age_between, settled_order
from voxage.data.table.sheet import Row

NO_VALUE = frozenset(
    {"", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "unknown"}
)
CHANNELS = {"left": 0, "l": 0, "right": 1, "r": 1} | {c: i for i, c in enumerate("abcdefgh")}


class UnmappedAge(ValueError):
    """A word, which many rows are likely to share."""


def value(row: Row, column: Column) -> str:
    """The cell, or "" if it is absent or says that there is no value."""
    cell = unicodedata.normalize("NFKC", row.get(column, ""))
    return "" if cell.lower() in NO_VALUE else cell


class AgeReader:
    """Reads a row's age from years, months or two dates, in the light of the whole table."""

    def __init__(self, rows: Collection[Row], settings: TableSettings) -> None:
        self.mapped = {cell.casefold(): years for cell, years in settings.ages.items()}
        dates = [value(row, "birth_date") for row in rows]
        dates += [value(row, "recording_date") for row in rows]
        self.date_order = settings.date_order or settled_order(dates)
        # 7.10 beside 7.3 is years and months: a decimal would be 7.1, or else 7.30 beside it.
        fractions = {
            m[1] for row in rows if (m := re.fullmatch(r"\d+[.,](\d+)", value(row, "age")))
        }
        self.has_dotted_months = {"10"} < fractions <= set(map(str, range(12))) and any(
            len(fraction) == 1 for fraction in fractions
        )

    def leaves_out(self, row: Row) -> bool:
        return self.mapped.get(row.get("age", "").casefold(), 0) is None

    def __call__(self, row: Row) -> AgeLabel | None:
        years, months = value(row, "age"), value(row, "months")
        birth, recording = value(row, "birth_date"), value(row, "recording_date")
        if (mapped := self.mapped.get(row.get("age", "").casefold())) is not None:
            return parse_age_label(str(mapped))
        if years and months:
            return AgeLabel(_years_and_months(years, months))
        if years:
            return self._years(years)
        if months:
            return parse_age_label(months, in_months=True)
        if birth and recording:
            age = age_between(birth, recording, self.date_order)
            return AgeLabel(checked_age(age, f"{birth} to {recording}"))
        return None

    def _years(self, cell: str) -> AgeLabel:
        if self.has_dotted_months and re.fullmatch(r"\d+[.,]10", cell):
            raise ValueError(f"age '{cell}' looks like years.months; write all such ages as 7;10")
        try:
            return parse_age_label(cell)
        except ValueError:
            if re.fullmatch(r"[^\W\d][\w -]*", cell):
                raise UnmappedAge(cell) from None
            raise


def _years_and_months(years: str, months: str) -> float:
    """Two columns hold either the parts of one age, or the same age twice."""
    whole, count = parse_number(years), parse_number(months)
    if whole % 1 == 0 and 0 <= count < 12:
        return checked_age(whole + count / 12, f"{years};{months}")
    if abs(count / 12 - whole) >= 1:
        raise ValueError(f"the ages of {years} years and {months} months disagree")
    return parse_age(months, in_months=True)


def age_mapping_hint(cells: Iterable[str]) -> str:
    pairs = ", ".join(f'"{cell}": YEARS' for cell in cells)
    return f"--set {shlex.quote(f'data.table.ages={{{pairs}}}')}"


class ChannelReader:
    """Reads A, B, left or right, and numbers where the table shows what they count from."""

    def __init__(self, rows: Iterable[Row]) -> None:
        cells = {re.sub(r"[.,]0$", "", value(row, "channel")) for row in rows}
        self.first = 0 if "0" in cells else 1 if "2" in cells else None

    def __call__(self, row: Row) -> int | None:
        cell = re.sub(r"[.,]0$", "", value(row, "channel").lower())
        if cell in ("", "mono"):
            return None
        if cell in CHANNELS:
            return CHANNELS[cell]
        if not cell.isdecimal():
            raise ValueError(
                f"channel '{cell}' is not known; write A for the first, B for the next"
            )
        if self.first is None:
            raise ValueError(f"channel {cell} may count from 0 or from 1; write A or B")
        return int(cell) - self.first


def plain_text(cell: str) -> str:
    """One spelling for text that looks the same: composed accents and single, plain spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).split())
