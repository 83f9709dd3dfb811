from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxage.data.ages import parse_age
from voxage.data.table.dates import AmbiguousDate, age_between, parse_date


@given(st.integers(1, 99), st.integers(0, 11))
def test_every_spelling_gives_the_same_age(years, months):
    age = years + months / 12
    spellings = [f"{years};{months}", f"{years}; {months:02d}", f"{years}:{months:02d}:00"]
    spellings += [f"{years}y{months}m", f"{years} Years, {months} months", f"{age} yrs"]
    spellings += [f"{12 * years + months} mo", str(age), str(age).replace(".", ",")]
    assert [parse_age(text) for text in spellings] == pytest.approx([age] * len(spellings))
    assert parse_age(str(12 * years + months), in_months=True) == pytest.approx(age)


@pytest.mark.parametrize("text", ["", "0", "-3", "2018", "7;14", "nan", "1e999", "1_0", "6-7", "y"])
def test_what_is_no_age_is_refused(text):
    with pytest.raises(ValueError):
        parse_age(text)


@given(st.text("0123456789.,;:-e ym", max_size=8))
def test_any_text_gives_a_possible_age_or_names_itself(text):
    try:
        assert 0 < parse_age(text) < 120
    except ValueError as error:
        assert text.strip() in str(error)


days = st.dates(date(1930, 1, 1), date(2025, 12, 31))


@given(days)
def test_dates_in_usual_forms(day):
    forms = {"%Y-%m-%d": None, "%Y-%m-%dT10:30:00": None, "%d %b %Y": None, "%B %d, %Y": None}
    forms |= {"%Y%m%d": None, "%d.%m.%y": "day_first", "%m/%d/%Y 9:05 AM": "month_first"}
    assert {parse_date(day.strftime(form), order, 2025) for form, order in forms.items()} == {day}


def test_the_order_of_day_and_month_is_not_guessed():
    with pytest.raises(AmbiguousDate):
        parse_date("04/03/2018", None, 2025)
    assert parse_date("04/04/2018", None, 2025) == date(2018, 4, 4)


@given(days.filter(lambda day: (day.month, day.day) != (2, 29)), st.integers(1, 90))
def test_a_birthday_is_a_whole_age(born, years):
    birthday = born.replace(year=born.year + years)
    eve = date.fromordinal(birthday.toordinal() - 1)
    assert age_between(str(born), str(birthday), None) == years
    assert years - 0.003 < age_between(str(born), str(eve), None) < years
