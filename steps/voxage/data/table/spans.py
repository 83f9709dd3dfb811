"""Which stretch of its recording a row means."""

import re
from collections.abc import Collection, Mapping

from voxage.data.ages import parse_number
from voxage.data.settings import Column
from voxage.data.table.cells import value
from voxage.data.table.columns import TIME_COLUMNS, header_unit, mapping_hint
from voxage.data.table.sheet import Row, Sheet

# Nobody records before this hour, so 05:10 to 05:40 is minutes and seconds.
FIRST_WORKING_HOUR = 6
TO_THE_END = ("", "-1", "-1.0", "inf", "end")

_NUMBER = r"\d+(?:[.,]\d+)?"
_SECONDS_IN = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 1e-3}
# 1m 23.5s, 500 ms, ISO 8601's PT1.5S, and pandas's 0 days 00:01:23.5.
_WITH_UNITS = re.compile(
    rf"p?(?:(?P<days>\d+) ?d(?:ays?)?,? ?)?t?(?:(?P<hours>{_NUMBER}) ?h ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:in)? ?)?(?:(?P<seconds>{_NUMBER}) ?s(?:ec(?:ond)?s?)? ?)?"
    rf"(?:(?P<milliseconds>{_NUMBER}) ?ms(?:ec)?)?"
    rf"(?:(?P<clock>(?:\d+:){{1,2}}{_NUMBER})(?: ?s)?)?"
)
_MAYBE_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|(0\d)[0-5]\d")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_MAYBE_AN_END = re.compile(r"duration|length|offset|(?:^|[\W_])(?:dur|len|end|stop)(?:$|[\W_])")


def has_needless_duration(rows: Collection[Row], named: Collection[Column]) -> bool:
    """With no start it is the file's length, and beside an end it adds nothing."""
    has_starts = any(value(row, "start") for row in rows)
    return "duration" not in named and (not has_starts or all(row.get("end") for row in rows))


def ambiguities(sheet: Sheet, named: Collection[Column]) -> list[str]:
    """What leaves a table's times open to two readings. To name the start column confirms it."""
    rows, headers = sheet.rows.values(), sheet.headers
    problems = [_thousands_problem(rows, headers)]
    if "start" in sheet.filled and "start" not in named:
        problems.append(_time_of_day_problem(rows, headers["start"]))
        if not {"end", "duration"} & {*headers, *named}:
            problems += [
                f"'{headers['start']}' is read, but '{name}' is not; give an end or a duration "
                f"in seconds, or read to the files' ends with {mapping_hint('end', '')}"
                for name in sheet.unread
                if _MAYBE_AN_END.search(name.lower())
            ]
    return list(filter(None, problems))


def _thousands_problem(rows: Collection[Row], headers: Mapping[Column, str]) -> str | None:
    """1,250 is a decimal, unless it stands beside decimal points or counts milliseconds."""
    cells = [(c, row[c]) for c in TIME_COLUMNS if c in headers for row in rows]
    has_points = any("." in cell for _, cell in cells)
    for column, cell in cells:
        if _MAYBE_THOUSANDS.fullmatch(cell) and (
            has_points or header_unit(headers[column]) == 1e-3
        ):
            return f"{headers[column]} '{cell}' may have a thousands separator; save it without one"
    return None


def _time_of_day_problem(rows: Collection[Row], header: str) -> str | None:
    """Ask about starts such as 09:30, unless a file has several, which only segments can have."""
    starts = {(row["file"], cell) for row in rows if (cell := value(row, "start"))}
    clocks = [match for _, cell in starts if (match := _MAYBE_TIME_OF_DAY.fullmatch(cell))]
    if header_unit(header) or not len(clocks) == len(starts) == len(dict(starts)):
        return None
    has_ends = any(value(row, "end") or value(row, "duration") for row in rows)
    first_hour = FIRST_WORKING_HOUR if has_ends else 1
    by_day = sorted(clock[0] for clock in clocks if int(clock[1] or clock[2]) >= first_hour)
    if not by_day or len(by_day) < len(clocks) / 2:
        return None
    return (
        f"the column '{header}' may hold times of day, such as {by_day[0]}; if so, pass over it "
        f"with {mapping_hint('start', '')}, and if it holds times within the recordings, say so "
        f"with {mapping_hint('start', header)}"
    )


def read_span(row: Row, headers: Mapping[Column, str]) -> tuple[float, float | None]:
    """Seconds to the start and to the end, which is None for the end of the recording."""

    def seconds(column: Column) -> float | None:
        cell = value(row, column).lower()
        if cell == "" or (column != "start" and cell in TO_THE_END):
            return None
        try:
            return _seconds(cell, header_unit(headers[column]) or 1)
        except ValueError:
            raise ValueError(
                f"{headers[column]} '{cell}' is not in seconds, or minutes:seconds"
            ) from None

    start, end = seconds("start") or 0.0, seconds("end")
    if end is None and (duration := seconds("duration")) is not None:
        end = round(start + duration, 9)
    if start < 0 or (end is not None and end <= start):
        typed = (f"{headers[c]} '{row[c]}'" for c in TIME_COLUMNS if row.get(c))
        raise ValueError(f"{' with '.join(typed)} is not a stretch of time")
    return start, end


def _seconds(cell: str, unit: float) -> float:
    """`unit` is the seconds that a bare number counts."""
    match = _WITH_UNITS.fullmatch(cell)
    if not match or not match.lastgroup:
        return round(parse_number(cell) * unit, 9)
    total = sum(parse_number(match[name] or "0") * size for name, size in _SECONDS_IN.items())
    parts = reversed((match["clock"] or "0").split(":"))
    return round(total + sum(parse_number(part) * 60**place for place, part in enumerate(parts)), 9)
