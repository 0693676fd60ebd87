"""What `predict` keeps of a file's rows and types, when it reads them in many chunks."""

import json
from datetime import date
from decimal import Decimal
from unittest.mock import patch

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import affectbench
from affectbench.core.errors import UserError
from affectbench.corpora import writers
from affectbench.corpora.spec import Layout, source_file
from affectbench.detection import texts_file
from affectbench.detection.jobs import file as file_job
from helpers import tiny_chunks, write_csv

TEXTS = ["que raiva", None, "[deleted]", "", "medo &amp; nojo", "que raiva", "=feliz", "nada"]


def predict(flows, source, output):
    with (
        tiny_chunks(),
        patch.object(texts_file, "MAX_ROWS_IN_A_CHUNK", 3),
        patch.object(file_job, "MAX_ROWS_IN_A_CHUNK", 5),
    ):
        flows.predict(str(source), "lexicon,batch_size=2", str(output), language="pt")
    return output


def added_columns():
    return affectbench.load("lexicon", "pt").predict(TEXTS).drop("text")


def test_parquet_keeps_its_types_and_loses_only_empty_rows(flows, tmp_path):
    numbers = pl.Series(range(len(TEXTS)))
    posts = pl.DataFrame(
        {
            "id": numbers.cast(pl.UInt64) + 2**63,
            "text": TEXTS,
            "*": numbers.cast(pl.Float32),
            "at": numbers.cast(pl.Datetime("ns", "America/Sao_Paulo")),
            "day": date(2024, 1, 2),
            "price": [Decimal("1.50")] * len(TEXTS),
            "topic": pl.Series(list("abcdefgh"), dtype=pl.Categorical),
            "user": [{"name": "a", "tags": ["b"]}] * len(TEXTS),
        }
    )
    empty_row = posts.clear(1).with_columns(text=pl.lit(" \t\xa0"))
    pl.concat([posts[:3], empty_row, posts[3:]]).write_parquet(tmp_path / "in.parquet")
    output = predict(flows, tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(output), posts.hstack(added_columns()), check_exact=True)


@pytest.mark.parametrize("suffix", [".jsonl", ".xlsx"])
def test_a_column_of_mixed_types_keeps_each(flows, tmp_path, suffix):
    rows = [[[1, "01", 2.5, True][row % 4], text] for row, text in enumerate(TEXTS)]
    schema = pl.Schema({"mixed": pl.String, "text": pl.String})
    writers.write(tmp_path / f"in{suffix}", writers.Output(schema, [rows]))
    output = predict(flows, tmp_path / f"in{suffix}", tmp_path / "out.jsonl")
    records = list(map(json.loads, output.read_text().splitlines()))
    assert [record["mixed"] for record in records] == [row[0] for row in rows]
    labels = [record["predicted_labels"] for record in records]
    assert labels == added_columns()["predicted_labels"].to_list()


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        (["a", None, "b" * 100_001], "row 3: the text is over the limit"),
        ([["a"]], "row 1: 'text' holds a list"),
        ([" ", None], "has no rows of data"),
    ],
)
def test_a_bad_row_of_parquet_is_refused_at_once(tmp_path, texts, problem):
    pl.DataFrame({"text": texts}).write_parquet(tmp_path / "in.parquet")
    with pytest.raises(UserError, match=problem):
        texts_file.scan_file(source_file(str(tmp_path / "in.parquet")), Layout(), None)


def test_a_file_that_changes_meanwhile_gives_no_output(flows, tmp_path):
    source, write = write_csv(tmp_path / "in.csv", [{"text": "que raiva"}]), writers.write

    def overtaken(path, output):
        write_csv(source, [{"text": "que medo"}])
        write(path, output)

    with patch.object(writers, "write", overtaken), pytest.raises(UserError, match="changed while"):
        predict(flows, source, tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
