"""Showing a detector's terms of use, and refusing non-commercial parts."""

import pytest

import affectbench
from affectbench.core.errors import UserError
from affectbench.db.connection import query
from affectbench.frames.request import FrameSpec
from affectbench.workspace.commercial_use import forbids_commercial_use
from affectbench.workspace.spec_files import catalog_names, read_fields
from helpers import demo_rows, distinct_texts, ingest_rows, rows, unique

REFUSED = "AFFECTBENCH_COMMERCIAL is set"


def terms_in(view, corpus):
    sql = f"SELECT DISTINCT detector, terms FROM {view} WHERE corpus = :c"
    return dict(map(tuple, rows(sql, c=corpus)))


def posts(flows, folder):
    return ingest_rows(flows, folder, [{"text": f"feliz {text}"} for text in distinct_texts(100)])


def test_the_wording_tells_which_corpora_are_not_for_commercial_use():
    terms = {name: read_fields("corpora", name)["terms"] for name in catalog_names("corpora")}
    refused = {name.split("-")[0] for name in terms if forbids_commercial_use(terms[name])}
    assert refused == {"brighter", "covid", "dair"}
    worded = ("cc-by-nc-4.0", "Uso não comercial", "NonCommercial", "For research\nuse only")
    assert all(map(forbids_commercial_use, worded))
    allowed = ("", "CC BY-SA 4.0", "Commercial use is allowed", "Acme Inc. only")
    assert not any(map(forbids_commercial_use, allowed))


def test_a_run_shows_the_terms_once_and_the_views_keep_them(flows, tmp_path, notices):
    corpus = posts(flows, tmp_path)
    for _ in range(2):
        notices.clear()
        flows.measure(corpus)
        (shown,) = [line for line in notices if line.startswith("Terms of")]
        assert shown.startswith("Terms of lexicon: The NRC lexicon is for non-commercial use")
    for view in ("emotion_shares", "evaluations"):
        assert terms_in(view, corpus) == {"lexicon": shown.removeprefix("Terms of lexicon: ")}


def test_inherited_terms_are_refused_too(flows, tmp_path, monkeypatch):
    study = ingest_rows(flows, tmp_path, demo_rows(60, unique()), terms="CC BY-NC 4.0")
    corpus, student = posts(flows, tmp_path), unique()
    export = str(flows.export("tfidf", str(tmp_path / "export"), study))
    assert terms_in("leaderboard", study)["tfidf"] == f"Trained on {study}: CC BY-NC 4.0."
    flows.distill("lexicon", corpus, student)
    (own_yaml := tmp_path / "own.yaml").write_text("kind: lexicon")

    monkeypatch.setenv("AFFECTBENCH_COMMERCIAL", "1")
    for detector in (
        *("lexicon", "lexicon,terms=MIT", str(own_yaml), "emoatlas", "ready", "ready-tuned"),
        *(export, student, f"tfidf,trained_on={study}", "tfidf,trained_on=brighter-ptbr"),
        f"always-absent,training_corpora={study},name=declared",
    ):
        with pytest.raises(UserError, match=REFUSED):
            flows.measure(corpus, detector)
    for use in (
        lambda: flows.benchmark(study, ["tfidf"]),
        lambda: flows.ingest("covid-pol"),
        lambda: flows.explain("feliz", "tfidf", trained_on=study),
        lambda: flows.frame(FrameSpec(corpus=corpus, word="feliz")),
        lambda: affectbench.load(export).predict(["feliz"]),
        lambda: affectbench.load("lexicon", language="pt").predict(["feliz"]),
    ):
        with pytest.raises(UserError, match=REFUSED):
            use()
    with pytest.raises(UserError, match=r"rules out the NRC lexicon.*too few labels"):
        flows.measure(corpus)


def test_own_labels_and_own_words_are_allowed(flows, tmp_path, monkeypatch):
    corpus = ingest_rows(flows, tmp_path, demo_rows(60, unique()))
    flows.benchmark(corpus, ["lexicon"])
    # As an earlier release left it.
    query("UPDATE store.evaluations SET terms = NULL WHERE detector = 'lexicon'")
    monkeypatch.setenv("AFFECTBENCH_COMMERCIAL", "1")
    flows.measure(corpus)
    assert terms_in("emotion_shares", corpus) == {"tfidf": None}

    (words := tmp_path / "words.yaml").write_text("joy: [feliz]")
    flows.benchmark(corpus, [f"lexicon,lexicon={words},name=mine"])
    assert terms_in("leaderboard", corpus)["mine"] is None
