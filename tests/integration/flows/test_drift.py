"""Drift without labels, in `measure` and `predict`. `test_nightly_job.py` has the webhook."""

import json

import openpyxl
import polars as pl
import pytest
from prefect import get_client

import affectbench
from affectbench.core.errors import UserError
from affectbench.db.renaming import rename_corpus
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.runs import alerts
from helpers import distinct_texts, events_of, ingest_rows, rows, unique, value, wait_for

MOVED = "SELECT version, feature, emotion FROM drift_tests WHERE corpus = :c AND is_alert ORDER BY 1, 2, 3"


def posts(angry, calm, words=8):
    texts = distinct_texts(angry + calm, words=words)
    return [{"text": f"{'raiva' if n < angry else 'mesa'} {text}"} for n, text in enumerate(texts)]


def test_a_batch_alerts_once_also_after_a_crash_and_its_sheet_may_be_ignored(
    flows, tmp_path, monkeypatch
):
    name, table = unique(), []

    def day(new, **options):
        table[:0] = new  # In front, so that every row number shifts.
        ingest_rows(flows, tmp_path, table, name)
        return flows.measure(name, "lexicon", drift={"top_up_folder": str(tmp_path)} | options)

    day(posts(10, 90))
    day(posts(20, 0))  # Too few for a batch.
    day(posts(0, 180) + posts(1, 0) * 150)  # One text has gone viral.
    assert rows(
        "SELECT DISTINCT version, texts, moved FROM drift_tests WHERE corpus = :c", c=name
    ) == [(3, 201, False)]

    with monkeypatch.context() as patch, pytest.raises(UserError, match="down"):
        patch.setattr(alerts, "emit_alert", lambda *_: (_ for _ in ()).throw(UserError("down")))
        day(posts(60, 40))
    day(posts(60, 40))
    flows.measure(name, "lexicon,threshold=0.2")
    (event,) = wait_for(
        lambda: events_of("affectbench.batch.drifted", f"affectbench.batch.{name}.4")
    )
    assert "anger" in [change["emotion"] for change in event["payload"]["changes"]]
    assert [path.name for path in tmp_path.glob("*.xlsx")] == [f"{name}-top-up-4.xlsx"]
    assert {row.version for row in rows(MOVED, c=name)} == {4}

    # The user's own sample still takes every text for new.
    flows.sample(name, 1000, str(tmp_path / "mine.csv"), only_new=True)
    assert value("SELECT count(*) FROM sampled_texts WHERE corpus = :c", c=name) == 501

    rename_corpus(name, name := unique())
    delete(DeletionRequest(kind="texts", name=name, ids=("1", "150")), print)
    day(posts(60, 40, words=30))
    assert (6, "length", None) in rows(MOVED, c=name) and len(list(tmp_path.glob("*.xlsx"))) == 2
    day(posts(0, 100), check_drift=False)
    assert value("SELECT max(version) FROM drift_tests WHERE corpus = :c", c=name) == 6
    delete(DeletionRequest(kind="detector", name="lexicon,threshold=0.2"), print)
    delete(DeletionRequest(kind="corpus", name=name), print)
    assert not rows(
        "SELECT FROM store.drift_texts WHERE batch_id NOT IN (SELECT id FROM store.drift_batches)"
    )


def test_a_share_that_new_texts_make_unknown_is_kept_as_the_last_one(flows, tmp_path):
    table = [row | {"day": "2024-03-04"} for row in posts(20, 40)]
    name = ingest_rows(flows, tmp_path, table)
    sheet = affectbench.sample(name, 30, tmp_path / "sheet.csv", emotions="anger")
    affectbench.add_labels(sheet.with_columns(anger=sheet["text"].str.starts_with("raiva")), name)
    before = affectbench.measure(name, detector="lexicon", by=["day:day", "day:week"])
    for day in ("2024-03-05", "2024-03-06"):
        table += [row | {"day": day} for row in posts(0, 20)]
        ingest_rows(flows, tmp_path, table, name)
        flows.measure(name, "lexicon")
    sql = "SELECT value, share IS NULL, last_share, last_version FROM emotion_shares WHERE corpus = :c"
    share = pytest.approx(before["share"][0], abs=0.03)
    assert {row[0]: row[1:] for row in rows(sql, c=name)} == {
        None: (True, before["share"][0], 2),
        "2024-W10": (True, share, 2),
        "2024-03-04": (False, share, 4),
        "2024-03-05": (True, None, None),
        "2024-03-06": (True, None, None),
    }


def test_a_studys_automation_follows_its_file(flows, tmp_path, monkeypatch):
    study = tmp_path / f"{unique()}.yaml"
    monkeypatch.setenv("HOOK", "http://127.0.0.1:1/never-called")

    def topics_after(**fields):
        corpus = ingest_rows(flows, tmp_path, posts(1, 1))
        study.write_text(json.dumps(fields | {"steps": [{"step": "ingest", "corpus": corpus}]}))
        flows.study(str(study))
        with get_client(sync_client=True) as client:
            found = client.read_automations_by_name(f"Alerts of the study {study.stem}")
        return [corpus in str(automation.trigger) for automation in found]

    assert topics_after(webhook_env="HOOK") == topics_after(webhook_env="HOOK") == [True]
    assert topics_after() == []


def test_a_top_up_that_came_back_makes_its_texts_old(flows, tmp_path):
    name, table = unique(), []

    def day(number, angry):
        table.extend(row | {"day": f"2024-03-0{number}"} for row in posts(angry, 100 - angry))
        ingest_rows(flows, tmp_path, table, name)
        drift = {"top_up_folder": str(tmp_path), "top_up": 60}
        return flows.measure(name, "lexicon", by=["day:day"], drift=drift)

    def label(sheet):
        answers = sheet.select("id", "text", anger=pl.col("text").str.starts_with("raiva"))
        affectbench.add_labels(answers, name)

    day(1, 5)
    day(2, 70)
    header, *cells = openpyxl.load_workbook(tmp_path / f"{name}-top-up-2.xlsx").worksheets[0].values
    label(pl.DataFrame(cells, list(header), orient="row"))
    day(3, 70)
    sheet = affectbench.sample(name, 60, tmp_path / "new.csv", emotions="anger", only_new=True)
    assert len(sheet) == 60 and set(sheet["text"]) <= {row["text"] for row in table[200:]}
    label(sheet)
    # Only the new texts are compared, and the day that the top-up covered is not announced again.
    assert [event["value"] for event in flows.measure(name, "lexicon").drift_events] == [None]
