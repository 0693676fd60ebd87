"""Finding equal rows by their hashes gives what comparing the rows gives."""

import random

import polars as pl
import pytest

from affectbench.core import equal_rows
from affectbench.core.chunked import ChunkedTable
from helpers import tiny_chunks

CELLS = [None, "", "a", "b", "ab", "a\0", "a text that is too long to be stored inline"]


@pytest.mark.parametrize("count", [0, 1, 300])
def test_equal_rows_are_found_across_chunks(count):
    generator = random.Random(0)
    rows = [(generator.choice(CELLS), generator.choice(CELLS)) for _ in range(count)]
    frame = pl.DataFrame(rows, {"a": pl.String, "b": pl.String}, orient="row")
    with tiny_chunks(7):
        table = ChunkedTable.from_frame(frame)
        firsts = equal_rows.first_rows(table, "a", "b")
        occurrences = equal_rows.occurrence_numbers(table, "a", "b")
        are_repeated = equal_rows.are_repeated(table, "a", "b")
        assert equal_rows.has_repeats(table, "a") == (count > 1)
        assert equal_rows.varies_within(table, "a", "b") == (count > 1)
        assert not equal_rows.varies_within(table, "a", "a")
    assert firsts.tolist() == [rows.index(row) for row in rows]
    assert occurrences.tolist() == [rows[:index].count(row) for index, row in enumerate(rows)]
    assert are_repeated.tolist() == [rows.count(row) > 1 for row in rows]


def test_the_two_halves_of_a_hash_are_independent():
    hashes = equal_rows._hash_rows(pl.int_range(50_000, eager=True).cast(pl.String).to_frame())
    assert (hashes["high"] ^ hashes["low"]).n_unique() == len(hashes)
    assert (hashes["high"] - hashes["low"]).n_unique() == len(hashes)
