"""The project's targets, on the real corpora."""

import polars as pl
import pytest

from helpers import REPOSITORY, leaderboard, rows

pytestmark = pytest.mark.usefixtures("real_corpora", "spacy_pipelines")


def test_paper_a_table_2(flows):
    flows.benchmark("stock-tweets-paper", ["emoatlas", "lexicon"])
    found = rows("SELECT * FROM emotion_metrics WHERE corpus = 'stock-tweets-paper'")
    ours = {(row.detector, row.emotion): row for row in found}
    published = pl.read_csv(
        REPOSITORY / "catalog/data/published-results.csv", infer_schema_length=None
    )
    for detector, slack in (("emoatlas", 0.03), ("prior", 0.015)):
        cells = published.filter(corpus="stock-tweets-paper", detector=detector)
        assert len(cells) == 24
        for emotion, metric, expected in cells.select("emotion", "metric", "value").rows():
            assert getattr(ours[detector, emotion], metric) == pytest.approx(expected, abs=slack)
    board = leaderboard("stock-tweets-paper")
    assert board["emoatlas"].n == 2339
    assert (
        board["lexicon"].macro_f1
        > board["always-present"].macro_f1
        == pytest.approx(0.228, abs=1e-3)
    )


def test_quickstart(flows):
    flows.study("quickstart")
    board = leaderboard("brighter-ptbr")
    assert {"lexicon", "emoatlas", "tfidf", "embedding"} < set(board)
    assert board["blend"].n == 2226
    assert board["blend"].macro_f1 >= 0.44
