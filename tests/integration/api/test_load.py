import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import affectbench
from helpers import demo_rows
from scripted_server import text_in

GLAD, AFRAID = "Estou muito feliz", " Tenho medo\r\n"


@pytest.fixture(scope="module")
def lexicon():
    return affectbench.load("lexicon", language="pt-BR")


@pytest.mark.parametrize(
    "column",
    [
        lambda values: values,
        lambda values: (np.nan if each is None else each for each in values),
        lambda values: np.array(values, object),
        lambda values: pd.Series(values, index=range(9, 4, -1)),
        lambda values: pd.Series(values, dtype="string"),
        lambda values: pd.Series(values, dtype="category"),
        pl.Series,
    ],
)
def test_any_column_keeps_its_rows_and_their_order(lexicon, column):
    found = lexicon.predict(column([GLAD, None, AFRAID, "  ", GLAD]))
    assert found.columns[:4] == ["text", "predicted_labels", "prediction_status", "score_anger"]
    assert found["text"].to_list() == [GLAD, None, AFRAID, "  ", GLAD]
    assert found["prediction_status"].to_list() == ["ok", "missing", "ok", "missing", "ok"]
    assert (found["score_joy"] > 0).to_list() == [True, None, False, None, True]


def test_one_text_or_none_gives_the_same_columns(lexicon):
    given = (GLAD, [], [None], None, [2024, "cut \ud83d"])
    assert [len(lexicon.predict(each)) for each in given] == [1, 0, 1, 1, 2]
    assert all(lexicon.predict(each).schema == lexicon.predict(GLAD).schema for each in given)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame({"text": [GLAD]}), "one column"),
        (pl.DataFrame({"text": [GLAD]}), "one column"),
        ({"text": GLAD}, "not a dict"),
        ([GLAD, [GLAD]], "index 1 is a list"),
        (["a" * 100_001], "over 100,000"),
    ],
)
def test_what_is_no_text_is_refused(lexicon, texts, message):
    with pytest.raises(affectbench.UserError, match=message):
        lexicon.predict(texts)


def test_mistakes_are_told_in_pythons_words(lexicon):
    with pytest.raises(affectbench.UserError, match="has to learn first"):
        affectbench.load("tfidf")
    with pytest.raises(affectbench.UserError, match="does not adapt"):
        affectbench.load("lexicon", adapt_to=[GLAD])
    with pytest.raises(affectbench.UserError, match="Add language,"):
        affectbench.load("lexicon").predict("kkk")


def test_another_process_can_be_sent_a_detector(lexicon):
    assert_frame_equal(pickle.loads(pickle.dumps(lexicon)).predict(GLAD), lexicon.predict(GLAD))


def test_threads_get_what_one_thread_gets():
    texts = [[row["text"], row["text"] * 40] for row in demo_rows(8)]
    with ThreadPoolExecutor(4) as pool:
        detectors = list(pool.map(affectbench.load, ["ready"] * 2, ["pt", "en"])) * 4
        together = list(pool.map(lambda detector, each: detector.predict(each), detectors, texts))
    for detector, each, found in zip(detectors, texts, together, strict=True):
        assert_frame_equal(detector.predict(each), found)


def test_an_llm_is_asked_once_for_each_text_and_a_refusal_is_unknown(scripted):
    scripted.script = lambda body: (400, {}) if "medo" in text_in(body) else "joy"
    llm = affectbench.load(scripted.detector, "pt", emotions=["alegria", "medo"])
    found = llm.predict([GLAD, AFRAID, GLAD]).select("predicted_labels", "score_fear")
    assert found.rows() == [("joy", 0), (None, None), ("joy", 0)]
    assert [text_in(body).strip() for body in scripted.requests].count(GLAD) == 1


def test_it_needs_no_workspace_and_imports_no_service(workspace):
    code = """
import sys, affectbench
print(affectbench.load("lexicon", language="pt").predict("Que raiva")["predicted_labels"][0])
print(sorted({"prefect", "sqlalchemy", "psycopg", "torch"} & set(sys.modules)))
"""
    said = subprocess.check_output(
        [sys.executable, "-c", code], env=workspace.environment, text=True
    )
    assert "anger" in said and said.endswith("[]\n") and not workspace.home.exists()
