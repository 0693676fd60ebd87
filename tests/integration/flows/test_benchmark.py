"""The warehouse's rules, through the real flows."""

import numpy as np
import pytest

from affectbench.core.detections import Detections
from affectbench.core.errors import UserError
from affectbench.corpora.expected import Expected
from affectbench.models.lexicons.lexicon import Lexicon, LexiconSpec
from affectbench.models.supervised.linear import Linear, LinearSpec
from helpers import (
    demo_rows,
    ingest_rows,
    leaderboard,
    rows,
    texts_computed,
    unique,
    value,
    wait_for,
    write_csv,
)


@pytest.fixture
def corpus(flows, tmp_path):
    return ingest_rows(flows, tmp_path, demo_rows(100, unique("x")))


def test_the_same_run_again_computes_nothing_and_loads_nothing(flows, corpus, monkeypatch):
    flows.benchmark(corpus, ["lexicon", "tfidf"])
    first, computed = leaderboard(corpus), texts_computed()
    assert set(first) == {"lexicon", "tfidf", "prior", "always-absent", "always-present"}
    for kind in (LexiconSpec, LinearSpec):
        monkeypatch.delattr(kind, "load")
    flows.benchmark(corpus, ["lexicon", "tfidf"])
    assert leaderboard(corpus) == first
    flows.benchmark(corpus, ["tfidf,name=renamed,batch_size=3"])
    assert leaderboard(corpus)["renamed"].macro_f1 == first["tfidf"].macro_f1
    assert texts_computed() == computed
    (run,) = rows("SELECT * FROM runs ORDER BY started_at DESC LIMIT 1")
    assert (run.flow, run.status, run.parameters["corpus"]) == ("benchmark", "completed", corpus)
    assert run.packages["prefect"] and run.hardware["cores"]


def test_a_changed_file_is_a_new_version_and_only_new_texts_are_detected(flows, tmp_path):
    records = demo_rows(101, unique("x"))
    corpus = ingest_rows(flows, tmp_path, records[:100])
    flows.benchmark(corpus, ["lexicon"])
    ingest_rows(flows, tmp_path, records[:100], corpus)
    assert value("SELECT version FROM corpora WHERE corpus = :c", c=corpus) == 1

    ingest_rows(flows, tmp_path, records[::-1], corpus)
    assert leaderboard(corpus) == {}
    flows.benchmark(corpus, ["lexicon"])
    sent = """
    SELECT sum(texts) FROM store.batches AS b JOIN store.evaluations AS e USING (version_id, detector_id)
    WHERE e.id = :id
    """
    assert value(sent, id=leaderboard(corpus)["lexicon"].evaluation_id) == 1
    history = (
        "SELECT version, n FROM leaderboard_history WHERE corpus = :c AND detector = 'lexicon'"
    )
    assert sorted(rows(history, c=corpus)) == [(1, 100), (2, 101)]

    ingest_rows(flows, tmp_path, records[:100], corpus)
    assert leaderboard(corpus)["lexicon"].n == 100


def test_one_new_text_does_not_set_the_speed_on_a_corpus(flows, tmp_path):
    records, speeds = demo_rows(101, unique("x")), []
    records[-1]["text"] += " muito" * 15_000
    for texts in (records[:100], records):
        corpus = ingest_rows(flows, tmp_path, texts)
        flows.benchmark(corpus, ["lexicon,threshold=0.123"])
        (entry,) = (row for name, row in leaderboard(corpus).items() if "lexicon" in name)
        speeds.append(entry.texts_per_second)
    seconds = """
    SELECT b.seconds FROM store.batches AS b JOIN store.evaluations AS e USING (version_id, detector_id)
    WHERE e.id = :id
    """
    assert speeds[1] == pytest.approx(
        101 / (100 / speeds[0] + value(seconds, id=entry.evaluation_id))
    )


def test_a_sample_never_poses_as_a_full_run(flows, corpus):
    flows.benchmark(corpus, ["lexicon"])
    flows.benchmark(corpus, ["lexicon", "lexicon,negation_window=0"], limit=20)
    board = leaderboard(corpus)
    assert (board["lexicon"].n, board["lexicon"].sampled) == (100, False)
    sample = board["lexicon,negation_window=0"]
    assert (sample.n, sample.sampled, sample.rank, sample.tied_with_best) == (20, True, None, None)


def test_an_interrupted_run_is_not_published_and_resumes(flows, corpus, monkeypatch):
    real, seen = Lexicon.detect, []

    def fails_on_the_third_batch(self, texts):
        seen.append(len(texts))
        if len(seen) == 3:
            raise UserError("outage")
        return real(self, texts)

    monkeypatch.setattr(Lexicon, "detect", fails_on_the_third_batch)
    with pytest.raises(UserError, match="outage"):
        flows.benchmark(corpus, ["lexicon,batch_size=30,name=slow"])
    assert set(leaderboard(corpus)) == {"prior", "always-absent", "always-present"}
    flows.benchmark(corpus, ["lexicon,batch_size=30,name=slow"])
    assert seen == [30, 30, 30, 30, 10]
    assert leaderboard(corpus)["slow"].n == 100


@pytest.mark.parametrize(
    ("width", "score", "reason"), [(8, np.nan, "finite number"), (7, 0.5, "for each emotion")]
)
def test_a_bad_batch_is_stopped(flows, corpus, monkeypatch, width, score, reason):
    real, calls = Lexicon.detect, []

    def one_bad_batch(self, texts):
        calls.append(len(texts))
        bad = Detections(np.full((len(texts), width), score), np.ones((len(texts), width), bool))
        return bad if len(calls) == 2 else real(self, texts)

    monkeypatch.setattr(Lexicon, "detect", one_bad_batch)
    with pytest.raises(UserError, match=reason):
        flows.benchmark(corpus, ["lexicon,batch_size=60,name=faulty"])
    assert "faulty" not in leaderboard(corpus)
    (held,) = rows("SELECT * FROM evaluations WHERE corpus = :c AND detector = 'faulty'", c=corpus)
    assert held.status == "rejected" and reason in held.reason
    assert (
        value("SELECT observed FROM validations WHERE corpus = :c AND NOT success", c=corpus)
        == "40 fail"
    )

    flows.benchmark(corpus, ["lexicon,batch_size=60,name=faulty"])
    assert calls == [60, 40, 40] and "faulty" in leaderboard(corpus)


def test_a_bad_corpus_does_not_replace_a_good_one(flows, corpus, tmp_path):
    with pytest.raises(UserError, match=r"there are 99 texts with joy \(found \d+\)"):
        ingest_rows(flows, tmp_path, demo_rows(30), corpus, expect=Expected(emotions={"joy": 99}))
    history = "SELECT status, is_current FROM corpus_history WHERE corpus = :c ORDER BY version"
    assert rows(history, c=corpus) == [("valid", True), ("rejected", False)]


@pytest.mark.parametrize("splits", [False, True])
def test_nothing_is_fitted_on_the_texts_it_is_scored_on(flows, tmp_path, monkeypatch, splits):
    records = demo_rows(60, unique("x"))
    if splits:
        records = [
            r | {"split": ["train", "train", "dev", "test"][i % 4]} for i, r in enumerate(records)
        ]
    else:
        records += [
            r | {"id": r["id"] + "b", "text": r["text"] + " http://t.co/1"} for r in records
        ]
    learned, scored, train, detect = [], [], LinearSpec.train, Linear.detect

    def bare(texts):
        return {text.removesuffix(" http://t.co/1") for text in texts}

    monkeypatch.setattr(
        LinearSpec, "train", lambda s, e, c: learned.append(bare(e.texts)) or train(s, e, c)
    )
    monkeypatch.setattr(
        Linear, "detect", lambda s, texts: scored.append(bare(texts)) or detect(s, texts)
    )
    corpus = ingest_rows(flows, tmp_path, records)
    flows.benchmark(corpus, ["tfidf"])
    assert len(learned) == (1 if splits else 5)
    assert all(len(a | b) == 60 and not a & b for a, b in zip(learned, scored, strict=True))
    entry = leaderboard(corpus)["tfidf"]
    assert (entry.n, entry.leaked_texts) == (15 if splits else 120, 0)


@pytest.mark.parametrize("place", [(Lexicon, "detect"), (LexiconSpec, "resources")])
def test_one_detectors_crash_spares_the_others(flows, corpus, monkeypatch, tmp_path, place):
    monkeypatch.setattr(*place, lambda *_: 1 / 0)
    step = f"{{step: benchmark, corpus: {corpus}, detectors: [lexicon, 'tfidf,threshold=fixed,name=t']}}"
    (tmp_path / "study.yaml").write_text(f"steps: [{step}]")
    with pytest.raises(UserError, match="lexicon: It failed unexpectedly, with ZeroDivisionError"):
        flows.study(str(tmp_path / "study.yaml"))
    assert set(leaderboard(corpus)) == {"t", "prior", "always-absent", "always-present"}


def test_the_run_graph_reads_as_the_method(flows, tmp_path):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    name = unique()
    write_csv(tmp_path / "texts.csv", demo_rows(60, name))
    (tmp_path / f"{name}.yaml").write_text("{language: pt, files: [{path: texts.csv}]}")
    state = flows.benchmark(str(tmp_path / f"{name}.yaml"), ["tfidf"], return_state=True)
    ours = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})

    def finished():
        with get_client(sync_client=True) as client:
            runs = client.read_task_runs(flow_run_filter=ours)
        ended = all(run.end_time and run.state for run in runs)
        return ended and f"show the health of {name}" in [run.name for run in runs] and runs

    runs = sorted(wait_for(finished), key=lambda run: run.start_time)
    assert all(run.state.is_completed() for run in runs)
    assert [run.name for run in runs if "tfidf" in run.name or name in run.name] == [
        f"ingest {name}",
        f"validate {name}",
        f"validate the labels of {name}",
        "register tfidf",
        *(f"train tfidf, fold {fold}" for fold in range(5)),
        "detect with tfidf",
        "validate tfidf",
        f"score {name}",
        f"show the health of {name}",
    ]
