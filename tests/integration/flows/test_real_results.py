"""The project's targets, on the real corpora."""

import pytest

from affectbench.models.registry import detector_spec
from helpers import leaderboard, rows
from reports import exported

pytestmark = pytest.mark.usefixtures("real_corpora", "spacy_pipelines")


def test_paper_a_table_2(flows, tmp_path):
    flows.benchmark("stock-tweets-paper", ["emoatlas", "lexicon"])
    for detector, slack in (("emoatlas", 0.03), ("prior", 0.015)):
        cells = rows(
            "SELECT * FROM replication WHERE paper_table = '2' AND detector = :d", d=detector
        )
        assert len(cells) == 24
        assert [
            cell for cell in cells if cell.sampled or abs(cell.ours - cell.published) > slack
        ] == []
    shown = exported(
        flows.report(str(tmp_path), ["stock-tweets-paper"]), "beside-the-published-figures"
    )
    assert {f"{cell.published:g}" for cell in cells} == {
        row["published"] for row in shown if row["detector"] == "prior"
    }
    board = leaderboard("stock-tweets-paper")
    assert board["emoatlas"].n == 2339
    assert (
        board["lexicon"].macro_f1
        > board["always-present"].macro_f1
        == pytest.approx(0.228, abs=1e-3)
    )


def test_quickstart(flows):
    """With the smaller of the blend's two encoders alone, on the start of each text, for time."""
    encoder = detector_spec("blend").encoders[0].model_copy(update={"max_length": 32})
    small = encoder.model_dump_json(exclude_defaults=True)
    flows.study("quickstart", [f"blend,encoders=[{small}],name=blend"])
    board = leaderboard("brighter-ptbr")
    assert board["blend"].n == 2226
    assert board["blend"].macro_f1 >= 0.44
