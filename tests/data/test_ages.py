from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxage.data.ages import format_age_label, parse_age, parse_age_label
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


def test_years_with_the_months_left_off():
    assert [parse_age(text) for text in ("6;", "6 ;", "6;0.", "6;00.00")] == [6] * 4


@pytest.mark.parametrize(
    ("spellings", "age", "age_range", "written"),
    [
        (["twenties", "Twenties", "20s", "20's", "20 – 29", "[20, 30)"], 25, (20, 30), "20-29"),
        (["fourties", "forties", "40 to 49 years", "40..49"], 45, (40, 50), "40-49"),
        (["teens"], 16.5, (13, 20), "13-19"),
        (["10-12", "10;0-12;11", "120-155 months"], 11.5, (10, 13), "10-12"),
        (["18+", "18 +", ">=18", "≥ 18", "18 years and over", "18-120"], 49, (18, 120), "18+"),
        (["90+"], 95, (90, 120), "90+"),
        (["<18", "under 18", "<=17", "17 or younger"], 9, (0, 18), "0-17"),
        (["7,5-8,5", "7;6-8;5"], 8, (7.5, 8.5), "7.5..<8.5"),
        (["6;0-6;11"], 6.5, (6, 7), "6..<7"),
        (["7;3", "7.25"], 7.25, None, "7.25"),
    ],
)
def test_ranges_are_read_and_written_back(spellings, age, age_range, written):
    assert {parse_age_label(text) for text in [*spellings, written]} == {(age, age_range)}
    assert format_age_label(age, age_range) == written


@pytest.mark.parametrize(
    "text", ["7-3", "7-7", "7-09", "12-Oct", "2018-10", "10-200", "<0", "130+"]
)
def test_what_is_no_range_is_refused(text):
    with pytest.raises(ValueError, match=text):
        parse_age_label(text)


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
