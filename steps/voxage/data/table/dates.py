"""Ages from two dates. Day and month order is taken from the table, never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from itertools import chain

from voxage.data.settings import DateOrder

MONTHS = "january february march april may june july august september october november december"
SPREADSHEET_EPOCH = date(1899, 12, 30)
# A recording's two-digit year is read as 1950 to 2049, and a birth's as the latest one before it.
LAST_TWO_DIGIT_YEAR = 2049

_TIME_OF_DAY = re.compile(r",?[ t]\s*\d{1,2}:\d\d.*")
_EITHER_ORDER = re.compile(r"(\d{1,2})\W+(\d{1,2})\W+(\d{4}|\d\d)\b")
_MOMENT = re.compile(
    r"\d+([-/.])\d+\1\d+(?:[ t,].*)?|[\d:.]+ ?(?:[ap]\.?m\.?|uhr)|\d\d?h\d\d"
    r"|\d\d:\d\d:[\d.]+(?:z|[-+]\d\d:?\d\d)"
)


class AmbiguousDate(ValueError):
    """A date such as 04/03/2018, with nothing to say which number is the month."""


def are_moments(cells: Iterable[str]) -> bool:
    """Whether all cells with a digit are dates, or times that can only be times of day."""
    timed = (cell.lower() for cell in cells if re.search(r"\d", cell))
    first = next(timed, None)
    return first is not None and all(map(_MOMENT.fullmatch, chain([first], timed)))


def settled_order(cells: Iterable[str]) -> DateOrder | None:
    """The order shown by dates such as 15/01/2017, if there are some and they agree."""
    orders: set[DateOrder] = set()
    for match in filter(None, map(_EITHER_ORDER.match, cells)):
        first, second = int(match[1]), int(match[2])
        if min(first, second) <= 12 < max(first, second):
            orders.add("day_first" if first > 12 else "month_first")
    return orders.pop() if len(orders) == 1 else None


def age_between(birth: str, recording: str, order: DateOrder | None) -> float:
    """Years from one typed date to another, which is a whole number on each birthday."""
    recorded = parse_date(recording, order, LAST_TWO_DIGIT_YEAR)
    born = parse_date(birth, order, recorded.year)
    if recorded <= born:
        raise ValueError(f"the recording date '{recording}' is not after the birth date '{birth}'")

    def birthday(age: int) -> date:  # 29 February rolls over to 1 March
        return date(born.year + age, born.month, 1) + timedelta(born.day - 1)

    years = recorded.year - born.year
    years -= birthday(years) > recorded
    return years + (recorded - birthday(years)) / (birthday(years + 1) - birthday(years))


def parse_date(text: str, order: DateOrder | None, last_year: int) -> date:
    """Raise ValueError, or its subclass AmbiguousDate, unless the text is exactly one date."""
    typed = _TIME_OF_DAY.sub("", text.lower())
    if re.fullmatch(r"[1-6]\d{4}(?:[.,]\d+)?", typed):  # a date cell that lost its format
        return SPREADSHEET_EPOCH + timedelta(int(typed[:5]))
    readings = set()
    for year, month, day in _readings(typed, order):
        with suppress(ValueError, OverflowError):
            full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
            if len(year) in (2, 4) and 1850 < full_year < 2200:
                readings.add(date(full_year, int(month), int(day)))
    if len(readings) > 1:
        raise AmbiguousDate(text)
    if not readings:
        raise ValueError(f"'{text}' is not a date; write it as 2017-01-15")
    return readings.pop()


def _readings(typed: str, order: DateOrder | None) -> list[tuple[str, str, str]]:
    """Each (year, month, day) that the text may mean."""
    if re.fullmatch(r"\d{8}", typed):
        return [(typed[:4], typed[4:6], typed[6:])]
    numbers = re.findall(r"\d+", typed)
    named = [
        str(number)
        for word in re.findall(r"[a-z]{3,}", typed)
        for number, month in enumerate(MONTHS.split(), 1)
        if month.startswith(word)
    ]
    if len(named) == 1 and len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return [(year, named[0], day)]
    if named or len(numbers) != 3:
        return []
    first, second, third = numbers
    if len(first) == 4:
        return [(first, second, third)]
    readings = {"day_first": (third, second, first), "month_first": (third, first, second)}
    return [readings[order]] if order else list(readings.values())
