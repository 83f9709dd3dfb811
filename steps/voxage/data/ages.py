"""Ages and genders, as people type them."""

import math
import re

from voxage.data.utterance import Gender

MAX_AGE = 120

_NUMBER = r"\d+(?:[.,]\d+)?"
_YEARS = r"(?:years?|yrs?|yo|y)\.?(?: old)?"
_MONTHS = r"(?:months?|mths?|mos?|m)\.?(?: old)?"
# Speech therapists write years;months, and CHILDES adds .days.
_CLINICAL = re.compile(r"(?P<years>\d+) ?[;:] ?(?P<months>\d{1,2})(?:[.;:](?P<days>\d{1,2})?)?")
_WITH_UNITS = re.compile(
    rf"(?:(?P<years>{_NUMBER}) ?{_YEARS})?(?:,? ?(?:and )?(?P<months>{_NUMBER}) ?{_MONTHS})?"
)
_DECIMAL = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")

_GENDER_WORDS: dict[Gender | None, str] = {
    "f": "f w fem female woman women girl weiblich femme female_feminine",
    "m": "m male man men boy männlich homme male_masculine",
    None: "- ? x u d na n/a none null unknown other diverse nb nonbinary non-binary transgender "
    "intersex do_not_wish_to_say",
}
_GENDERS = {word: gender for gender, words in _GENDER_WORDS.items() for word in words.split()}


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
    years, months, days = (
        parse_number(match.groupdict().get(unit) or "0") for unit in ("years", "months", "days")
    )
    if match["years"] and months >= 12:
        raise ValueError(f"age '{text}' has {months:g} months; write 0 to 11 after the years")
    return checked_age(years + months / 12 + days / 365.25, text)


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
