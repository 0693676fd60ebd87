"""A data frame is written exactly as its rows would be, and CSV as Python's own writer does it."""

import csv
import io
from datetime import datetime

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from affectbench.core.wording import formula_safe
from affectbench.corpora import writers

TEXTS = st.text('=+-@1.,;"a \t\r\n\x1c\x85\xa0\0é', max_size=4)
SCHEMA = pl.Schema({"=text": pl.String, "*": pl.Float64, "n": pl.Int64, "at": pl.Datetime("us")})
ROWS = st.tuples(
    st.none() | TEXTS,
    st.none() | st.floats() | st.floats(0, 1).map(lambda score: round(score, 6)),
    st.none() | st.integers(-(2**63), 2**63 - 1),
    st.sampled_from([None, datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4)]),
)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")

    def write(suffix, schema, chunk, delimiter=","):
        writers.write(folder / f"out{suffix}", writers.Output(schema, [chunk], delimiter))
        return (folder / f"out{suffix}").read_bytes()

    return write


@given(
    st.lists(ROWS, min_size=1), st.sampled_from([".csv", ".tsv", ".jsonl"]), st.sampled_from(",;")
)
@example([("a", x, 1, None) for x in (0.0, -0.0, 1.0, 1e-4, 9.9e-5, 1e15, 1e16)], ".csv", ";")
def test_a_frame_is_written_as_its_rows_are(written, rows, suffix, delimiter):
    frame = pl.DataFrame(rows, SCHEMA, orient="row")
    assert written(suffix, SCHEMA, frame, delimiter) == written(suffix, SCHEMA, rows, delimiter)
    assert frame["=text"].to_list() == [row[0] for row in rows]


@given(st.lists(st.tuples(TEXTS, TEXTS)), st.sampled_from(",;\t|"))
def test_csv_is_quoted_as_python_quotes_it(written, rows, delimiter):
    expected = io.StringIO(newline="")
    safe_rows = [map(formula_safe, row) for row in [("a", "b"), *rows]]
    csv.writer(expected, delimiter=delimiter).writerows(safe_rows)
    schema = pl.Schema({"a": pl.String, "b": pl.String})
    assert written(".csv", schema, rows, delimiter) == expected.getvalue().encode("utf-8-sig")
