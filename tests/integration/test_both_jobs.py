"""One pass through each of the two jobs, by the commands, with the figures recounted."""

import csv

import pytest
from sklearn.metrics import f1_score

from helpers import demo_rows, unique, write_csv


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_choosing_a_detector(shared, tmp_path):
    corpus = unique()
    records = [{"text": row["text"], "labels": row["labels"]} for row in demo_rows(200, corpus)]
    file = write_csv(tmp_path / "labelled.csv", records)
    shared.run("ingest", file, "--name", corpus, "--language", "pt")
    assert "tfidf" in shared.run("benchmark", corpus, "-d", "lexicon", "-d", "tfidf")
    shared.run("predict", file, "-d", "lexicon", "--language", "pt", "-o", tmp_path / "out.csv")

    predicted = read_csv(tmp_path / "out.csv")
    recounted = f1_score(
        ["joy" in row["labels"].split("|") for row in predicted],
        ["joy" in row["predicted_labels"].split("|") for row in predicted],
    )
    where = f"corpus = '{corpus}' AND detector = 'lexicon' AND emotion = 'joy'"
    (stored,) = shared.sql(f"SELECT f1 FROM emotion_metrics WHERE {where}")
    assert 0 < stored["f1"] == pytest.approx(recounted)
    shared.run("report", "--corpus", corpus, "-o", tmp_path / "report.html")
    assert corpus in (tmp_path / "report.html").read_text("utf-8")


def test_measuring_an_emotion(shared, tmp_path):
    corpus = unique()
    is_joyful = {row["text"]: "joy" in row["labels"].split("|") for row in demo_rows(300, corpus)}
    file = write_csv(tmp_path / "posts.csv", [{"text": text} for text in is_joyful])
    sheet = tmp_path / "sheet.csv"
    shared.run("ingest", file, "--name", corpus, "--language", "pt")
    shared.run("sample", corpus, "--size", 280, "--emotions", "joy", "--seed", 1, "-o", sheet)
    write_csv(sheet, [row | {"joy": int(is_joyful[row["text"]])} for row in read_csv(sheet)])
    shared.run("add-labels", sheet, "--corpus", corpus, "--label-origin", "model")
    assert "joy" in shared.run("measure", corpus, "-d", "lexicon")

    where = f"corpus = '{corpus}' AND emotion = 'joy'"
    (joy,) = shared.sql(f"SELECT * FROM emotion_shares WHERE {where}")
    truth = sum(is_joyful.values()) / len(is_joyful)
    assert (joy["texts"], joy["labelled"]) == (300, 280)
    assert joy["low"] <= truth <= joy["high"] and joy["share"] == pytest.approx(truth, abs=0.03)
