"""Which cells of an outside system's file are its predictions, and for which texts."""

import json
from itertools import compress

import pytest

from affectbench.benchmarking.imported.reading import read_predictions
from affectbench.core.errors import UserError
from affectbench.corpora.spec import Layout, SourceFile
from helpers import read, write_csv

GOLD = "text,label\nThe bus left,anger\nFresh bread,joy\nWe won,joy\n"
TEXTS, LABELS, SAID = (
    ["The bus left", "Fresh bread", "We won"],
    ["anger", "joy", "joy"],
    ["joy", "joy", "anger"],
)
JOY = [0.9, 0.8, 0.3]
ANGER = [0.1, 0.2, 0.7]


@pytest.fixture
def imported(tmp_path):
    corpus = read(tmp_path, "gold.csv", GOLD)

    def run(columns, match_by="auto", **layout):
        path = (
            tmp_path / "gold.csv" if columns is None else write_csv(tmp_path / "out.csv", columns)
        )
        found = read_predictions(
            SourceFile(path=str(path)), Layout(**layout), None, match_by, corpus
        )
        rows = zip(found.detections.predicted, found.detections.status, strict=True)
        return ["?" if s == "missing" else " ".join(compress(found.emotions, p)) for p, s in rows]

    return run


def each(form):
    return [form(joy, anger) for joy, anger in zip(JOY, ANGER, strict=True)]


def pipeline(joy, anger):
    return [{"label": "joy", "score": joy}, {"label": "anger", "score": anger}]


@pytest.mark.parametrize(
    "columns",
    [
        *({name: SAID} for name in ("predicted_label", "y_pred", "Previsão", "modelPrediction")),
        {"pred": SAID, "pred_confidence": JOY},
        {"pred_joy": [1, 1, 0], "pred_anger": [0, 0, 1], "joy": [0, 1, 1], "anger": [1, 0, 0]},
        {"joy_prob": JOY, "anger_prob": ANGER},
        {"prediction": each(lambda j, a: json.dumps(pipeline(j, a)))},
        {"prediction": each(lambda j, a: repr([pipeline(j, a)]))},
        {"prediction": each(lambda j, a: repr(max(pipeline(j, a), key=lambda p: p["score"])))},
        {"scores": each(lambda j, a: json.dumps({"alegria": j, "raiva": a}))},
        {"prediction": each(lambda j, a: repr({"labels": ["joy", "anger"], "scores": [j, a]}))},
    ],
    ids=lambda columns: " ".join(columns),
)
def test_the_prediction_beside_the_gold_labels(imported, columns):
    assert imported({"text": TEXTS, "label": LABELS} | columns) == SAID


def test_a_zero_shot_pipelines_candidates_are_not_all_predicted(imported):
    scores = each(lambda joy, anger: json.dumps([joy, anger]))
    assert (
        imported({"sequence": TEXTS, "labels": ['["joy", "anger"]'] * 3, "scores": scores}) == SAID
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": LABELS, "vendor": SAID}, "may be in label or in vendor"),
        ({"label": LABELS, "vendor": ["L1", "L1", "L0"]}, "gold labels of 100%.*vendor"),
        ({"label": LABELS, "prediction": ["L1", "L1", "L0"]}, "unknown label 'L1'"),
        ({"label": LABELS, "pred_a": SAID, "pred_b": SAID}, "pred_a or in pred_b"),
        ({"gold": LABELS}, "predicts none"),
        (None, "own file"),
    ],
)
def test_gold_is_not_scored_against_itself(imported, columns, message):
    with pytest.raises(UserError, match=message):
        imported(columns and {"text": TEXTS} | columns)
    assert imported(None, label_column="label") == LABELS


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"id": [0, 1, 2], "text": TEXTS}, {}, SAID),
        ({"id": [0, 1, 2], "Tweet": TEXTS}, {}, SAID),
        (
            {"id": [1, 2, 3], "text": ["the bus left!", "Fresh bread", "Another"]},
            {},
            ["joy", "joy", "?"],
        ),
        ({"id": [1.0, 2.0, 3.0]}, {}, SAID),
        ({"id": [0, 1, 2]}, {"row_numbers": True}, SAID),
        ({"id": [0, 1, 2]}, {"match_by": "id"}, ["joy", "anger", "?"]),
        ({"id": [1, 2, 3], "text": ["um", "dois", "três"]}, {"match_by": "id"}, SAID),
        ({"id": [1, 1, 1], "text": TEXTS}, {"match_by": "text"}, SAID),
    ],
)
def test_ids_match_only_where_their_texts_agree(imported, columns, options, expected):
    assert imported(columns | {"prediction": SAID}, **options) == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [1, 2, 3], "text": ["um", "dois", "três"]}, "no text matches.\n.*--match-by id"),
        ({"id": [0, 1, 2]}, "counts from 0"),
    ],
)
def test_ids_of_other_texts_are_refused(imported, columns, message):
    with pytest.raises(UserError, match=message):
        imported(columns | {"prediction": SAID})


@pytest.mark.parametrize(
    ("columns", "layout", "expected"),
    [
        ({"joy": JOY}, {}, ["joy", "joy", ""]),
        (
            {"joy": [0.02, 0.8, 0.3], "anger": [0.01, 0.1, 0.4], "neutral": [0.97, 0.1, 0.3]},
            {},
            ["", "joy", "anger"],
        ),
        (
            {"prediction": ["LABEL_1", "LABEL_1", "LABEL_0"]},
            {"label_names": ["anger", "joy"]},
            SAID,
        ),
        ({"scores": each(lambda j, a: str([a, j]))}, {"label_names": ["anger", "joy"]}, SAID),
    ],
)
def test_the_top_score_is_over_all_that_the_system_knows(imported, columns, layout, expected):
    assert imported({"text": TEXTS} | columns, **layout) == expected


def test_rows_that_disagree_about_one_text_are_refused(imported):
    assert imported({"text": TEXTS * 2, "prediction": SAID * 2}) == SAID
    with pytest.raises(UserError, match="several rows give this text"):
        imported({"text": TEXTS * 2, "prediction": SAID + LABELS})
