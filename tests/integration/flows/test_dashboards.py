"""What the views of predictions and shares show between a change to a corpus and the next `measure`."""

import pytest

from affectbench.benchmarking import leaderboards
from affectbench.benchmarking.queries import scores
from affectbench.core.errors import UserError
from affectbench.db.renaming import rename_corpus
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.measurement import queries
from affectbench.report.queries import report_data
from helpers import distinct_texts, ingest_rows, read_rows, rows, unique, write_csv

TESTS_AND_RATES = ("share_differences", "share_trends", "share_omnibus_tests", "annotator_shares")
VIEWS = ("emotion_shares", *TESTS_AND_RATES)


def posts(count):
    """The dates fit both orders: read month-first, they fall into three months."""
    return [
        {"text": text, "date": f"0{1 + n % 3}/05/2024", "side": "ab"[n % 2]}
        for n, text in enumerate(distinct_texts(count))
    ]


def shown(corpus):
    """Return the attribute, detector, version and currency of the measurements in the view."""
    sql = """
    SELECT attribute, detector, version, is_current FROM emotion_shares WHERE corpus = :c
    GROUP BY 1, 2, 3, 4 HAVING count(*) = count(DISTINCT (emotion, value))
    """
    return set(map(tuple, rows(sql, c=corpus)))


def contents(corpus, condition="true"):
    sql = (
        "SELECT (to_jsonb(v) - 'is_current')::text FROM {} AS v WHERE corpus = :c AND {} ORDER BY 1"
    )
    return {view: rows(sql.format(view, condition), c=corpus) for view in VIEWS}


def add_sheet(flows, sheet, corpus, annotator, every):
    filled = [row | {"anger": int(n % every == 0)} for n, row in enumerate(read_rows(sheet))]
    flows.add_labels(str(write_csv(sheet.with_stem(annotator), filled)), corpus, annotator)


def test_a_week_of_ingests_and_labels_never_blanks_the_views(flows, tmp_path, monkeypatch):
    records, sheet = posts(95), tmp_path / "sheet.csv"
    name = ingest_rows(flows, tmp_path, records[:90])
    flows.sample(name, 60, str(sheet), emotions=["anger"], seed=0)
    add_sheet(flows, sheet, name, "ana", every=3)
    add_sheet(flows, sheet, name, "bia", every=4)
    flows.measure(name, "lexicon", ["side", "date:month"], "month-first")
    monday = contents(name, "is_current")
    assert all(monday.values()) and report_data(name, False)["share_trends"]

    ingest_rows(flows, tmp_path, records, name)
    add_sheet(flows, sheet, name, "caio", every=5)
    assert contents(name) == monday and not any(contents(name, "is_current").values())
    reported = report_data(name, False)
    assert not any(reported[each] for each in ("shares", *TESTS_AND_RATES))

    # Other connections look while the new rows are being written.
    seen, copy_frame = [], queries.copy_frame
    with monkeypatch.context() as patch:
        patch.setattr(
            queries, "copy_frame", lambda *a: (copy_frame(*a), seen.append(contents(name)))
        )
        measured = flows.measure(name, "always-absent")
    assert len(seen) > 3 and all(each == monday for each in seen)
    assert "measured before: date:month, side" in measured.notes[0]
    ((version,),) = rows("SELECT version FROM corpora WHERE corpus = :c", c=name)
    assert shown(name) == {(by, "always-absent", version, True) for by in (None, "date", "side")}
    assert contents(name) == contents(name, "is_current")
    trends = "SELECT tests_in_run, looks FROM share_trends WHERE corpus = :c"
    assert rows(trends, c=name) == [(2, 1)]
    months = "SELECT value FROM emotion_shares WHERE (corpus, period) = (:c, 'month') ORDER BY 1"
    assert rows(months, c=name) == [("2024-01",), ("2024-02",), ("2024-03",)]


def test_unchanged_texts_keep_their_published_predictions(flows, tmp_path, monkeypatch):
    moods = ("feliz", "medo", "raiva")
    records = [{"text": f"{moods[n % 3]} {text}"} for n, text in enumerate(distinct_texts(40))]

    def predicted(condition="true"):
        sql = f"""
        SELECT item_id, text, array_agg(score ORDER BY emotion) AS scores
        FROM predictions JOIN corpus_texts USING (corpus, item_id)
        WHERE corpus = :c AND detector = 'lexicon' AND {condition} GROUP BY 1, 2
        """
        found = rows(sql, c=name)
        return len(found), {row.text: row.scores for row in found}

    name = ingest_rows(flows, tmp_path, records[10:])
    flows.measure(name, "lexicon")
    _, monday = predicted("is_current")
    assert len(monday) == 30 and len(set(map(tuple, monday.values()))) > 1

    # The ids are row numbers, and all shift. One text goes, and another is copied.
    ingest_rows(flows, tmp_path, [*records[:-1], records[10]], name)
    del monday[records[-1]["text"]]
    assert predicted() == (30, monday) and predicted("is_current") == (0, {})

    flows.benchmark(name, ["lexicon"], limit=5)
    count, sampled = predicted("is_current")
    assert count == 5 and predicted()[1] == monday | sampled
    before = predicted()

    # The new texts' predictions are stored by now, but not published.
    seen, publish = [], scores.store_board
    monkeypatch.setattr(
        leaderboards, "store_board", lambda *a, **k: (seen.append(predicted()), publish(*a, **k))
    )
    flows.measure(name, "lexicon")
    assert seen == [before]
    assert predicted() == predicted("is_current") and predicted()[0] == 40


def test_a_breakdown_is_refreshed_until_it_is_forgotten(flows, tmp_path):
    records = posts(12)
    name = ingest_rows(flows, tmp_path, records)
    flows.measure(name, "lexicon", ["side", "date:year"])
    first = {(by, "lexicon", 1, True) for by in (None, "date", "side")}

    ingest_rows(flows, tmp_path, [{"text": r["text"], "date": r["date"]} for r in records], name)
    assert len(flows.measure(name, "lexicon", refresh=False).measurement_ids) == 1
    assert {each[0] for each in shown(name) if not each[3]} == {"date", "side"}
    warning = flows.measure(name, "lexicon").notes[0]
    assert "has no attribute 'side'" in warning and "--forget side" in warning
    second = {(None, "lexicon", 2, True), ("date", "lexicon", 2, True)}
    assert shown(name) == second | {("side", "lexicon", 1, False)}

    with pytest.raises(UserError, match=r"never measured by 'sides'\. Did you mean 'side'"):
        flows.measure(name, "lexicon", forget=["sides"])
    flows.measure(name, "lexicon", forget=["Side"])
    assert shown(name) == second

    ingest_rows(flows, tmp_path, records, name)
    rename_corpus(name, name := unique())
    assert shown(name) == first
    assert len(flows.measure(name, "lexicon").measurement_ids) == 2


def test_shares_are_outdated_once_their_detectors_name_stands_for_another(flows, tmp_path):
    name = ingest_rows(flows, tmp_path, posts(12))
    other = "lexicon,threshold=0.9,name=lexicon"
    flows.measure(name, "lexicon", ["side"])
    flows.benchmark(name, ["lexicon"], limit=5)
    assert shown(name) == {(by, "lexicon", 1, True) for by in (None, "side")}
    flows.benchmark(name, [other])
    assert shown(name) == {(by, "lexicon", 1, False) for by in (None, "side")}
    flows.measure(name, other, refresh=False)
    assert shown(name) == {(None, "lexicon", 1, True), ("side", "lexicon", 1, False)}
    flows.measure(name, other)
    assert shown(name) == {(by, "lexicon", 1, True) for by in (None, "side")}


def test_outdated_predictions_are_those_of_the_detector_that_ran_last(flows, tmp_path):
    records = [{"text": f"feliz {text}"} for text in distinct_texts(12)]
    name = ingest_rows(flows, tmp_path, records[:10])
    for detector in ("lexicon", "lexicon,threshold=9,name=lexicon", "lexicon"):
        flows.measure(name, detector)
    ingest_rows(flows, tmp_path, records, name)
    sql = "SELECT count(*) FROM predictions WHERE corpus = :c AND emotion = 'joy' AND predicted"
    assert rows(sql, c=name) == [(10,)]


def test_outdated_shares_go_with_a_deleted_text(flows, tmp_path):
    records = posts(12)
    name = ingest_rows(flows, tmp_path, records[:10])
    flows.measure(name, "lexicon", ["side"])
    ingest_rows(flows, tmp_path, records, name)
    flows.measure(name, "lexicon")
    procedure.delete(DeletionRequest(kind="texts", name=name, ids=("12",)), bool)
    assert shown(name) == {(by, "lexicon", 1, False) for by in (None, "side")}
    procedure.delete(DeletionRequest(kind="texts", name=name, ids=("1",)), bool)
    assert not shown(name)
