"""`ready` and `ready-tuned`, on the demo sample, which the head has never seen."""

import json

import numpy as np
import polars as pl
import pytest

import affectbench
from affectbench.core.errors import UserError
from affectbench.detection.resolution.corpus_lookup import CorpusLookup
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import CATALOG
from helpers import catalog_corpus, demo_rows, ingest_rows, leaderboard, value, write_csv

ROWS = demo_rows(100)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    """Scored as on a machine that cannot get the head's corpora."""
    name = ingest_rows(flows, tmp_path_factory.mktemp("ready"), ROWS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CorpusLookup, "matching", lambda *_: None)
        flows.benchmark(name, ["ready", "lexicon", "blend", "ready-tuned"])
    return name


def mean_f1(corpus, detector, emotions):
    sql = "SELECT avg(f1) FROM emotion_metrics WHERE corpus = :c AND detector = :d AND emotion = ANY (:e)"
    return value(sql, c=corpus, d=detector, e=emotions)


def test_it_beats_the_lexicon_and_its_head_helps_the_blend(corpus):
    board = leaderboard(corpus)
    six = board["ready"].named_emotions
    assert len(six) == 6 and len(board["ready-tuned"].named_emotions) == 8
    assert mean_f1(corpus, "ready", six) > mean_f1(corpus, "lexicon", six) + 0.05
    assert board["ready-tuned"].macro_f1 > board["blend"].macro_f1
    assert (board["ready"].leaked_texts, board["blend"].leaked_texts) == (None, 0)


def test_a_corpus_a_file_a_list_and_an_export_adapt_alike(flows, corpus, tmp_path):
    stored = affectbench.sql(
        "SELECT text, score FROM predictions JOIN corpus_texts USING (corpus, item_id) "
        "WHERE corpus = %s AND detector = 'ready' AND emotion = 'fear'",
        [corpus],
    )
    wanted = pytest.approx([dict(stored.rows())[text] for text in TEXTS], abs=1e-4)
    flows.predict(str(write_csv(tmp_path / "in.csv", ROWS)), "ready", str(tmp_path / "out.csv"))
    assert pl.read_csv(tmp_path / "out.csv")["score_fear"].to_list() == wanted
    adapted = affectbench.load("ready", adapt_to=TEXTS[::-1])
    assert adapted.predict(TEXTS)["score_fear"].to_list() == wanted
    assert affectbench.load("ready", "pt").predict(TEXTS)["score_fear"].to_list() != wanted

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CorpusLookup, "matching", lambda *_: None)
        folder = flows.export("ready", str(tmp_path / "export"), corpus)
    assert affectbench.load(folder).predict(TEXTS)["score_fear"].to_list() == wanted
    assert "rules out commercial use" in (folder / "README.md").read_text()


def test_other_texts_make_another_detector(flows, corpus, tmp_path):
    flows.benchmark(fewer := ingest_rows(flows, tmp_path, ROWS[:60], labels="none"), ["ready"])
    sql = "SELECT count(DISTINCT detector_id) FROM store.evaluations JOIN store.corpus_versions AS v ON v.id = version_id WHERE detector = 'ready' AND corpus = ANY (:c)"
    assert value(sql, c=[corpus, fewer]) == 2


def test_the_corpora_of_its_head_count_for_leaks(flows, real_corpora, tmp_path):
    brighter = catalog_corpus("brighter-ptbr").items.filter(split="train")["text"].head(3)
    rows = [
        *ROWS[:5],
        *({"id": str(n), "text": t, "labels": "anger"} for n, t in enumerate(brighter)),
    ]
    flows.benchmark(name := ingest_rows(flows, tmp_path, rows), ["ready"])
    assert leaderboard(name)["ready"].leaked_texts == 3
    assert not value("SELECT count(*) FROM corpora WHERE corpus = 'goemotions-ekman'")


def test_the_head_is_small_and_holds_numbers_and_credits_alone():
    path = CATALOG / "data/ready-head.npz"
    with np.load(path) as saved:
        words = [name for name, array in saved.items() if array.dtype.kind not in "fb"]
        about = str(saved["about"])
    assert path.stat().st_size < 2e6 and words == ["about"] and len(about) < 2000
    assert all(each["credit"] and each["terms"] for each in json.loads(about)["data"])


def test_a_head_refuses_other_encoders():
    with pytest.raises(UserError, match="made for other encoders"):
        detector_spec("ready-tuned,encoders=[]").read_head()
