from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.errors import UserError
from affectbench.corpora.attributes import BreakdownAttribute
from affectbench.corpora.dates import period_names, period_starts


def periods(cells, period="day", order=None):
    starts = period_starts(
        pl.Series(cells, dtype=pl.String), BreakdownAttribute("date", period), order, "pt"
    )
    return period_names(starts, period).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-03-25", "2021/3/25", "20210325", "20210325.0", " 2021-03-25 00:00:00 "),
        *("2021-03-25T23:59:59.999-03:00", "2021-03-25T01:00:00Z", "2021-03-25 23:10:00 UTC"),
        *("25/03/2021", "25.3.21", "25-03-2021 14:30", "25/03/2021 às 14h30", "25/03/2021, 9h"),
        *("3/25/2021 2:30 PM", "3/25/21", "44280", "44280,75", "1616673600", "1616673600000"),
        *("25 de março de 2021", "quinta-feira, 25 de março de 2021", "25-mar-21", "25 Mar 2021"),
        *("March 25, 2021", "Thu Mar 25 20:19:24 +0000 2021", "Thu, 25 Mar 2021 20:19:24 GMT"),
        *(
            "2021/03/25 4:05:09 PM GMT-3",
            "2021/03/25 11:05:09 p. m. GMT-3",
            "25/03/2021 23:30 CEST",
        ),
        *("qui., 25/03/2021", "Thursday, 3/25/2021", "3/25/21, 2:32\u202fPM", "25. 3. 2021 10.15"),
        *("1616673600000000", "Thu Mar 25 2021 23:19:24 GMT-0300 (Horário de Brasília)"),
        *(
            "25/03/2021 9:05 da noite",
            "March 25th, 2021 at 11:05 PM",
            "Thu Mar 25 23:00:00 PST 2021",
        ),
    ],
)
def test_a_date_as_people_write_it(cell):
    assert periods([cell, None, "NA"]) == ["2021-03-25", None, None]


@given(
    st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), min_size=1),
    st.sampled_from(
        ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%Y/%m/%d", "%b %d %Y", "%d %m %Y"]
    ),
    st.sampled_from(["{}", "%a {}", "{} %H:%M GMT", "%A, {} 11:59 PM GMT-3", "%H:%M {}"]),
)
def test_dates_are_read_right_or_refused(days, form, around):
    cells = [day.strftime(around.format(form)) for day in days]
    order = "month-first" if form.startswith("%m") else "day-first"
    weeks = ["{}-W{:02}".format(*day.isocalendar()) for day in days]
    assert periods(cells, "week", order) == weeks
    try:
        assert periods(cells, "week") == weeks
    except UserError as error:
        assert "--dates day-first" in str(error) and max(day.day for day in days) <= 12


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["03/04/2021"], "day or the month first"),
        (["25/03/2021", "03/26/2021"], "Write all dates one way"),
        (["Thu 25/03/2021 10:00 GMT", "Fri 03/26/2021"], "Write all dates one way"),
        (["2021/25/03"], "does not give a day"),
        (["31/02/2021"], "'31/02/2021' in column 'date' does not give a day"),
        *(
            ([cell], "does not give a day")
            for cell in ("ontem", "25 de março", "2021-03", "17", "14:30")
        ),
        (["março de 2021"], "does not give a day"),
        ([None, ""], "holds no dates"),
        (
            ["2021-01-03", "2021-02-03", "2021-12-03", "13/03/2021", "14/03/2021", "31/03/2021"],
            "swapped day and month",
        ),
    ],
)
def test_a_date_with_two_readings_or_none_is_refused(cells, said):
    with pytest.raises(UserError, match=said):
        periods(cells)


def test_a_named_order_is_never_swapped_to_fit():
    with pytest.raises(UserError, match="read month-first"):
        periods(["Thu 25/03/2021 10:00 GMT"], order="month-first")


def test_a_longer_period_needs_less():
    assert periods(["2021-03", "04/2021", "1º de maio de 2021"], "month") == [
        "2021-03",
        "2021-04",
        "2021-05",
    ]
    assert periods(["03/04/2021", "2022"], "year") == ["2021", "2022"]
    assert periods(["31/03/2021", "abril de 2021"], "quarter") == ["2021-Q1", "2021-Q2"]
    for cell in ("2021-Q2", "2021q2", "2021 T2", "T2/2021", "2T2021", "2º trimestre de 2021"):
        assert periods([cell], "quarter") == ["2021-Q2"]
        with pytest.raises(UserError, match="does not give a month"):
            periods([cell], "month")
    for cell in ("2021", "2T21", "Q2 0000"):
        with pytest.raises(UserError, match="does not give a quarter"):
            periods([cell], "quarter")
