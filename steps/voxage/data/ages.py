"""Ages and genders, as people type them."""

import math
import re
from typing import NamedTuple

from voxage.data.utterance import Gender

MAX_AGE = 120
# For its stand-in, a range such as 18+ ends here, or a decade on. That gives 49, a typical adult.
OPEN_RANGE_END = 80

_NUMBER = r"\d+(?:[.,]\d+)?"
_YEARS = r"(?:years?|yrs?|yo|y)\.?(?: old)?"
_MONTHS = r"(?:months?|mths?|mos?|m)\.?(?: old)?"
# Speech therapists write years;months, and CHILDES adds .days.
_CLINICAL = re.compile(
    r"(?P<years>\d+) ?[;:](?: ?(?P<months>\d{1,2})(?:[.;:](?P<days>\d{1,2})?)?)?"
)
_WITH_UNITS = re.compile(
    rf"(?:(?P<years>{_NUMBER}) ?{_YEARS})?(?:,? ?(?:and )?(?P<months>{_NUMBER}) ?{_MONTHS})?"
)
_DECIMAL = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")

_DECADE_WORDS = "twenties thirties forties fifties sixties seventies eighties nineties"
_DECADES = {word: 10 * tens for tens, word in enumerate(_DECADE_WORDS.split(), 2)}
_DECADES |= {f"{low}{s}": low for low in _DECADES.values() for s in ("s", "'s", "’s")}
_DECADES["fourties"] = 40  # as Common Voice spells it
_TEENS = (13.0, 20.0)
_END = r"\d[\d.,;:]*?"
# A range holds its `last` age, but not the one `past` it. 7-09 is no range: it has months.
_RANGES = [
    re.compile(rf"(?:{form})(?: ?(?:{_YEARS}|(?P<in_months>{_MONTHS})))?")
    for form in (
        rf"(?P<low>{_END}) ?(?:[-\u2010-\u2014−~]|to|\.\.) ?(?!0\d)(?P<last>{_END})",
        rf"(?P<low>{_END})\.\.<(?P<past>{_END})",
        rf"\[(?P<low>{_NUMBER}), ?(?P<past>{_NUMBER})\)",
        rf"(?P<low>{_END})(?: ?{_YEARS})? ?(?:\+|plus|(?:and|or) (?:over|older|above|up))",
        rf"(?:>=?|≥|over|above) ?(?P<low>{_END})",
        rf"(?:<|under|below) ?(?P<past>{_END})",
        rf"(?:<=|≤|up to) ?(?P<last>{_END})",
        rf"(?P<last>{_END})(?: ?{_YEARS})? (?:and|or) (?:under|younger|below)",
    )
]

_GENDER_WORDS: dict[Gender | None, str] = {
    "f": "f w fem female woman women girl weiblich femme female_feminine",
    "m": "m male man men boy männlich homme male_masculine",
    None: "- ? x u d na n/a none null unknown other diverse nb nonbinary non-binary transgender "
    "intersex do_not_wish_to_say",
}
_GENDERS = {word: gender for gender, words in _GENDER_WORDS.items() for word in words.split()}


class AgeLabel(NamedTuple):
    """An utterance's `age` and `age_range`. With a range, the age only stands in for it."""

    age: float
    age_range: tuple[float, float] | None = None


def parse_age_label(text: str, *, in_months: bool = False) -> AgeLabel:
    """Read an age as `parse_age` does, or a range such as twenties, 10-12, 18+ or <18.

    A range is given as its lowest age and the first age past it, so 10-12 is (10, 13). Its middle
    stands in for it.
    """
    bounds = _range_bounds(" ".join(text.lower().split()), in_months)
    if bounds is None:
        return AgeLabel(parse_age(text, in_months=in_months))
    low, high = (round(float(bound), 6) for bound in bounds)
    if not low < high <= MAX_AGE:
        raise ValueError(
            f"age '{text}' is not a rising range below {MAX_AGE}; write years and months as 7;3"
        )
    end = high if high < MAX_AGE else min(max(OPEN_RANGE_END, low + 10), MAX_AGE)
    return AgeLabel(round((low + end) / 2, 6), (low, high))


def format_age_label(age: float, age_range: tuple[float, float] | None = None) -> str:
    """One word that `parse_age_label` reads back: 7.25, 20-29, 18+ or 7.5..<8.5."""
    if age_range is None:
        return _format_years(age)
    low, high = map(_format_years, age_range)
    if age_range[1] >= MAX_AGE:
        return f"{low}+"
    if low.isdecimal() and high.isdecimal() and int(high) - int(low) > 1:
        return f"{low}-{int(high) - 1}"
    return f"{low}..<{high}"


def _format_years(years: float) -> str:
    return repr(float(years)).removesuffix(".0")


def _range_bounds(typed: str, in_months: bool) -> tuple[float, float] | None:
    if typed == "teens":
        return _TEENS
    if typed in _DECADES:
        return _DECADES[typed], _DECADES[typed] + 10
    match = next(filter(None, (form.fullmatch(typed) for form in _RANGES)), None)
    if not match:
        return None
    ends = match.groupdict()
    unit = 1 / 12 if in_months or ends["in_months"] else 1

    def years(end: str) -> float:
        if clinical := _CLINICAL.fullmatch(end):
            return _sum_of_parts(clinical, typed)
        if not _DECIMAL.fullmatch(end):
            raise ValueError(f"age '{typed}' is not a range such as 10-12")
        return parse_number(end) * unit

    low = years(ends.get("low") or "0")
    if not (last := ends.get("last")):
        return low, years(ends["past"]) if ends.get("past") else MAX_AGE
    if years(last) <= low:
        return low, low
    # People are 12 until they turn 13, and 6;11 until they turn 7.
    lasts_for = unit if last.isdecimal() else 1 / 12 if _CLINICAL.fullmatch(last) else 0
    return low, MAX_AGE if years(last) == MAX_AGE else years(last) + lasts_for


def parse_number(text: str) -> float:
    """Read a finite number with a decimal point or comma, or raise ValueError."""
    if not _DECIMAL.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(f"'{text}' is not a number")
    return number


def parse_age(text: str, *, in_months: bool = False) -> float:
    """Return years from 7.25, 7,25, 7;3, 7y 3m or 87 months, or raise ValueError with the cause.

    `in_months` gives the unit of a bare number.
    """
    typed = " ".join(text.lower().split())
    if _DECIMAL.fullmatch(typed):
        return checked_age(parse_number(typed) / (12 if in_months else 1), text)
    match = _CLINICAL.fullmatch(typed) or _WITH_UNITS.fullmatch(typed)
    if not typed or not match:
        raise ValueError(f"age '{text}' is not a number of years, or years;months")
    return checked_age(_sum_of_parts(match, text), text)


def _sum_of_parts(match: re.Match[str], text: str) -> float:
    years, months, days = (
        parse_number(match.groupdict().get(unit) or "0") for unit in ("years", "months", "days")
    )
    if match["years"] and months >= 12:
        raise ValueError(f"age '{text}' has {months:g} months; write 0 to 11 after the years")
    return years + months / 12 + days / 365.25


def checked_age(years: float, typed: str) -> float:
    """Refuse what no speaker's age can be. Corpora use 0 for an unknown one."""
    if not 0 < years < MAX_AGE:
        raise ValueError(f"age '{typed}' is not between 0 and {MAX_AGE} years")
    return years


def parse_gender(text: str) -> Gender | None:
    """Return f, m, or None for any other or no answer. Raise ValueError for codes such as 1."""
    word = text.strip().lower().rstrip(".")
    if word and word not in _GENDERS:
        raise ValueError(f"gender '{text}' is not known; write f or m, or leave it empty")
    return _GENDERS.get(word)
