"""`measure --event` and `--hypothesis`, on posts whose anger jumps on a known day."""

import re
from base64 import b64decode
from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm

from affectbench.core.errors import UserError
from affectbench.core.statistics import holm
from affectbench.report.share_summary import summarise_measurements
from helpers import distinct_texts, ingest_rows, rows

EVENT = date(2021, 1, 17)


@pytest.fixture
def corpus(flows, tmp_path):
    random, records = np.random.default_rng(0), []
    for number, text in enumerate(distinct_texts(2190)):
        day = date(2020, 1, 1) + timedelta(number // 3)
        side = "pro" if number % 2 else "con"
        anger = random.random() < (0.6 if day >= EVENT else 0.2)
        joy = random.random() < (0.4 if side == "pro" else 0.2)
        cells = {"Data": f"{day:%d/%m/%Y}", "side": side, "anger": int(anger), "joy": int(joy)}
        records.append({"text": text} | cells)
    return ingest_rows(flows, tmp_path, records)


def measure(flows, corpus, **options):
    result = flows.measure(corpus, "always-absent", **options)
    return [note for section in summarise_measurements(result) for note in section.notes]


def view(name, corpus, condition="true"):
    return rows(
        f"SELECT * FROM {name} WHERE corpus = :c AND {condition} ORDER BY emotion", c=corpus
    )


def test_an_event_is_estimated_reported_and_refreshed(flows, corpus, tmp_path):
    notes = measure(flows, corpus, event=["data=2021-01-17"])
    anger, joy = view("share_events", corpus, "change = 'level'")
    assert (anger.period, anger.event_on, anger.is_exploratory) == ("month", EVENT, None)
    assert anger.low < 0.4 < anger.high and anger.p_value < 0.01 and joy.p_value > 0.05
    assert anger.tests_in_run == 8

    months = view("emotion_shares", corpus, "emotion = 'anger' AND value <> '2021-01'")
    since = np.array([12 * (m.starts_on.year - 2021) + m.starts_on.month - 0.5 for m in months])
    since -= 16 / 31
    design = np.column_stack([since**0, since, since > 0, since * (since > 0)])
    fitted = sm.WLS([m.share for m in months], design, [m.texts for m in months]).fit()
    assert anger.estimate == pytest.approx(fitted.params[2])
    sentence = f"on 2021-01-17, the level of the share of anger rose by {100 * anger.estimate:.1f}"
    assert any(sentence in note for note in notes)
    page = flows.report(str(tmp_path / "r.html"), [corpus]).read_text()
    assert sentence in page and "Wagner, A. K." in page
    figures = map(b64decode, re.findall(r"svg\+xml;base64,([^\"]*)", page))
    assert sum(b"event: 2021-01-17" in figure for figure in figures) == 2
    page = flows.report(str(tmp_path / "pt.html"), [corpus], language="pt").read_text()
    assert "em 17/01/2021, o nível da proporção de raiva subiu" in page

    before = view("share_events", corpus)
    measure(flows, corpus)
    assert set(view("share_events", corpus)) == set(before)

    notes = measure(flows, corpus, by=["Data:month", "Data:quarter"], event=["Data=2020-02-01"])
    assert {(row.period, row.estimate) for row in view("share_events", corpus)} == {
        ("month", None),
        ("quarter", None),
    }
    assert any("replaces results" in note and "Data=2021-01-17" in note for note in notes)
    assert any("2020-02-01 is not tested for anger and joy" in note for note in notes)
    assert "2020-Q3" in flows.report(str(tmp_path / "r.html"), [corpus]).read_text()
    measure(flows, corpus, by=["Data:month", "Data:quarter"])
    assert view("share_events", corpus) == []


def test_hypotheses_are_corrected_apart_and_the_rest_is_exploratory(flows, corpus, tmp_path):
    def tests():
        views = ("share_omnibus_tests", "share_trends", "share_events", "share_differences")
        return {name: view(name, corpus) for name in views}

    def p_values(found, keep):
        return sorted(row.p_value for each in found.values() for row in each if keep(row))

    options = {"by": ["side", "Data:month"], "event": ["Data=2021-01-17"]}
    measure(flows, corpus, **options)
    plain = tests()
    notes = measure(flows, corpus, **options, hypothesis=["Raiva ~ event(data)", "joy~side"])
    named = tests()
    (by_side,) = view("share_omnibus_tests", corpus, "NOT is_exploratory")
    at_event = view("share_events", corpus, "NOT is_exploratory")
    assert (by_side.emotion, by_side.attribute) == ("joy", "side")
    assert [row.emotion for row in at_event] == ["anger"] * 2
    assert (by_side.hypotheses_in_run, by_side.tests_in_run) == (3, 10)
    primary = [by_side, *at_event]
    corrected = holm([row.p_uncorrected for row in primary])
    assert [row.p_value for row in primary] == pytest.approx(corrected, rel=1e-9, abs=0)
    (pair,) = view("share_differences", corpus, "NOT is_exploratory")
    assert pair.p_value == by_side.p_value
    hypothesised = {row.p_uncorrected for row in primary}
    assert p_values(named, lambda row: row.is_exploratory) == p_values(
        plain, lambda row: row.p_uncorrected not in hypothesised
    )
    assert any(note.startswith("By side, the share of joy") for note in notes)
    assert any(note.startswith("Exploratory: The share of anger rose") for note in notes)
    (slope,) = (row for row in at_event if row.change == "slope")
    figures = f"not significant ({100 * slope.estimate:.3f} percentage points a month, uncorrected"
    page = flows.report(str(tmp_path / "r.html"), [corpus]).read_text()
    assert any(figures in note for note in notes) and page.count(figures) == 2
    assert "; a difference in joy by side, in a family of 3 tests." in page

    measure(flows, corpus)
    assert {name: set(each) for name, each in tests().items()} == {
        name: set(each) for name, each in named.items()
    }


def test_a_hypothesis_is_named_however_it_comes_out(flows, corpus, tmp_path):
    hypotheses = ["anger~side", "joy~trend(Data)", "joy~event(Data:quarter)"]
    by = ["side", "Data:year", "Data:quarter"]
    said = " ".join(measure(flows, corpus, by=by, event=["Data=2021-01-01"], hypothesis=hypotheses))
    (pair,) = view("share_differences", corpus, "NOT is_exploratory")
    assert f"not significant (con minus pro is {100 * pair.difference:.1f} percentage" in said
    assert "a trend in joy by quarter (Data) is not significant" in said
    assert "joy~trend(Data:year) could not be tested" in said
    assert "level of joy on 2021-01-01 by quarter (Data) could not be tested: too few" in said
    page = flows.report(str(tmp_path / "r.html"), [corpus], language="pt").read_text()
    assert "por trimestre (Data), que não foi possível testar" in page and "con menos pro" in page


def test_a_mistake_is_named_and_nothing_is_stored(flows, corpus):
    for options, words in [
        ({"event": ["2021-01-17"]}, "Write an attribute and a day"),
        ({"event": ["Data=17/01/2021"]}, "Write an attribute and a day"),
        ({"event": ["Data=2012-01-17"]}, "they run from 2020-01 to 2021-12"),
        ({"event": ["Data:week=2021-01-17"]}, "without a period"),
        ({"event": ["side=2021-01-17"]}, "in column 'side' does not give a month"),
        ({"hypothesis": ["angr"], "by": ["side"]}, "must start with an emotion"),
        ({"hypothesis": ["anger~trnd(Data)"], "by": ["side"]}, "not a comparison.*trend"),
        ({"hypothesis": ["anger"]}, "needs groups to compare"),
        ({"hypothesis": ["anger~Data:week"], "by": ["Data:month"]}, "needs groups to compare"),
        ({"hypothesis": ["anger~trend(side)"], "by": ["side"]}, "needs dates"),
        ({"hypothesis": ["anger~event(Data)"], "by": ["Data:month"]}, "needs .*event"),
    ]:
        with pytest.raises(UserError, match=words):
            measure(flows, corpus, **options)
    assert view("emotion_shares", corpus) == []
