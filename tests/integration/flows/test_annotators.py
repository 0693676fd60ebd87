"""Studies with several annotators, from the draw to the sentences."""

import re
import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

from affectbench.cli.main import app
from affectbench.core.errors import UserError
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.report.share_summary import summarise_measurements
from helpers import (
    distinct_texts,
    ingest_rows,
    leaderboard,
    read_rows,
    rows,
    unique,
    value,
    write_csv,
)

LENIENCY = {"ana": 0.2, "bia": 0.5, "caio": 0.35}
"""Each finds anger in the texts whose hidden calm is under this."""


class Project:
    def __init__(self, flows, folder):
        self.flows, self.folder, self.name, self.records, self.calm = (
            flows,
            folder,
            unique(),
            [],
            {},
        )

    def grow(self, month, count, shift=0):
        texts = distinct_texts(count)
        self.calm |= dict(zip(texts, np.arange(count) * 0.618034 % 1 - shift, strict=True))
        self.records += [
            {"text": text, "date": f"2024-{month:02}-15", "side": "ab"[n % 2]}
            for n, text in enumerate(texts)
        ]
        ingest_rows(self.flows, self.folder, self.records, self.name)

    def draw(self, size, output, **options):
        self.messages = " ".join(
            self.flows.sample(
                self.name, size, str(self.folder / output), emotions=["anger, "], seed=0, **options
            ).messages
        )

    def add(self, file, who, named=True, done=None):
        sheet = [
            r | {"anger": int(self.calm[r["text"]] < LENIENCY[who])}
            for r in read_rows(self.folder / file)
        ]
        path = write_csv(self.folder / f"filled-{file}", sheet[:done])
        return " ".join(
            self.flows.add_labels(str(path), self.name, who if named else None).messages
        )

    def measure(self, *by):
        self.measured = self.flows.measure(self.name, "lexicon", list(by))
        return " ".join(
            note for section in summarise_measurements(self.measured) for note in section.notes
        )

    def view(self, name, condition="true"):
        return rows(f"SELECT * FROM {name} WHERE corpus = :c AND {condition}", c=self.name)


@pytest.fixture
def project(flows, tmp_path):
    return Project(flows, tmp_path)


def test_an_annotator_for_each_month_gets_no_test_until_the_printed_overlap_is_back(
    project, monkeypatch
):
    for month, who in ((1, "ana"), (2, "bia")):
        project.grow(month, 300)
        project.draw(200, f"{month}.csv", only_new=True)
        project.add(f"{month}.csv", who)
        messages = project.measure("date:month")
    (test,) = project.view("share_differences")
    assert test.difference < -0.2 and (test.p_value, test.low, test.untested_because) == (
        None,
        None,
        "unlinked annotators",
    )
    assert (
        "may be the annotators' own" in messages
        and "higher" not in messages
        and not project.measured.drift_events
    )
    rates = {
        (r.value, r.annotator): r.share
        for r in project.view("annotator_shares", "value IS NOT NULL")
    }
    assert rates == pytest.approx({("2024-01", "ana"): 0.2, ("2024-02", "bia"): 0.5}, abs=0.06)

    monkeypatch.chdir(project.folder)
    command = re.search(r"`affectbench (sample .*?)`", messages)[1].replace("xlsx", "csv")
    command += " --seed 0"  # The default seed comes from the corpus's name, which is random here.
    assert CliRunner().invoke(app, shlex.split(command), catch_exceptions=False).exit_code == 0
    for who in ("ana", "bia"):
        sheet = f"overlap-{project.name}-3-{who}.csv"
        assert "correct no share" not in project.add(sheet, who, named=False)
    assert "by month (date) was found for anger, adjusted for annotators." in project.measure(
        "date:month"
    )
    (test,) = project.view("share_differences")
    assert test.low < 0 < test.high < 0.2 and test.controls == ["annotator"]
    assert project.view("emotion_shares", "value IS NULL")[0].labelled == 400


def test_texts_are_dealt_within_groups_and_a_share_is_the_mean_of_the_votes(project):
    project.grow(1, 400)
    project.draw(200, "sheet.csv", by=["side"], annotators=["ana", "bia", "caio"], overlap=0.4)
    dealt = {
        who: {r["text"] for r in read_rows(project.folder / f"sheet-{who}.csv")} for who in LENIENCY
    }
    sides = {r["text"]: r["side"] for r in project.records}
    assert len(set.intersection(*dealt.values())) == 80 and len(set.union(*dealt.values())) == 200
    assert all([sides[text] for text in own].count("a") == 60 for own in dealt.values())

    with pytest.raises(UserError, match="names bia in its column"):
        project.add("sheet-bia.csv", "ana")
    project.add("sheet-ana.csv", "ana", named=False)
    project.add("sheet-bia.csv", "bia", named=False, done=50)
    assert "passed over" not in project.measure()
    assert {r.annotator for r in project.view("sampled_texts", "NOT came_back")} == {"bia", "caio"}
    for who in ("bia", "caio"):
        project.add(f"sheet-{who}.csv", who)
    project.measure("side")
    means = [
        np.mean([project.calm[t] < LENIENCY[w] for w in dealt if t in dealt[w]])
        for t in set.union(*dealt.values())
    ]
    assert project.view("emotion_shares", "value IS NULL")[0].share == pytest.approx(np.mean(means))

    project.draw(20, "more.csv")
    assert "all annotators get 8 of them" in project.messages and "is new" not in project.messages
    project.draw(50, "last.csv", annotators=["Ana", "dora"])
    earlier = {r["text"] for r in read_rows(project.folder / "last-dora.csv")} & set.union(
        *dealt.values()
    )
    assert len(earlier) == 10 and (project.folder / "last-ana.csv").exists()
    with pytest.raises(UserError, match="two or more"):
        project.draw(5, "one.csv", annotators=["ana"], overlap=0.5)


def test_a_second_sheet_without_a_name_is_said_to_be_the_same_persons(project):
    project.grow(1, 60)
    messages = []
    for name in ("1.csv", "2.csv"):
        project.draw(20, name)
        messages.append("taken for the same person" in project.add(name, "ana", named=False))
    assert messages == [False, True]


def test_an_earlier_look_at_the_sample_still_counts_after_a_deletion(project):
    project.grow(1, 300)
    for sheet in ("1.csv", "2.csv"):
        project.draw(80, sheet, by=["side"])
        project.add(sheet, "ana")
        project.measure("side")
    item = read_rows(project.folder / "1.csv")[0]["id"]
    delete(DeletionRequest(kind="texts", name=project.name, ids=[item]), print)
    assert "multiplied by 2" in project.measure("side")

    delete(DeletionRequest(kind="corpus", name=project.name), print)
    assert value("SELECT count(*) FROM store.test_times WHERE corpus = :c", c=project.name) == 0


def test_new_texts_raise_an_event_once_and_a_top_up_never(project):
    project.grow(1, 400)
    project.draw(150, "1.csv", by=["side"])
    project.add("1.csv", "ana")
    project.measure("side")
    # The second sample is made to differ, as chance might.
    project.draw(150, "2.csv", by=["side"])
    project.calm |= {row["text"]: 0 for row in read_rows(project.folder / "2.csv")[:90]}
    project.add("2.csv", "ana")
    assert "multiplied by 2" in project.measure("side") and not project.measured.drift_events

    project.grow(2, 300, shift=0.75)
    assert "--by date:month" in project.measure("date:month") and not project.measured.drift_events
    project.measure("side")
    project.draw(150, "3.csv", only_new=True)
    project.add("3.csv", "ana")
    project.measure("side")
    moves = {move["value"]: move for move in project.measured.drift_events}
    assert (
        moves.keys() == {None, "a", "b"}
        and moves[None]["previous_share"] < 0.6 < 0.85 < moves[None]["share"]
    )
    project.measure("side")
    assert not project.measured.drift_events


def test_a_series_that_rises_and_falls_is_found_among_many_periods(flows, tmp_path):
    shares = 0.72 - 0.67 * np.abs(np.linspace(-1, 1, 25))
    months = [f"{2020 + n // 12}-{n % 12 + 1:02}-15" for n in range(25)]
    cells = [
        (month, int(n < 16 * share))
        for month, share in zip(months, shares, strict=True)
        for n in range(16)
    ]
    records = [
        {"text": text, "date": month, "anger": anger}
        for text, (month, anger) in zip(distinct_texts(400), cells, strict=True)
    ]
    messages = " ".join(
        summarise_measurements(
            flows.measure(ingest_rows(flows, tmp_path, records), "lexicon", ["date:month"])
        )[1].notes
    )
    assert (
        "anger is not the same in all 25 periods, by month (date) (corrected p < 0.001)" in messages
    )
    assert "No significant straight-line trend" in messages and "this run's 2 tests" in messages


def test_a_sentence_leaves_out_stray_dates_and_says_when_few_groups_could_be_compared(
    flows, tmp_path
):
    dates = ["1970-01-01", *(f"2024-0{n % 4 + 1}-15" for n in range(120))]
    records = [
        {"text": text, "date": date} for text, date in zip(distinct_texts(121), dates, strict=True)
    ]

    def messages(annotator_of):
        voted = [
            r | {"anger": n // 4 % 2, "who": annotator_of(r["date"])} for n, r in enumerate(records)
        ]
        corpus = ingest_rows(flows, tmp_path, voted, annotator_column="who")
        return " ".join(
            summarise_measurements(flows.measure(corpus, "lexicon", ["date:month"]))[1].notes
        )

    assert "% in 2024-01 to" in messages(lambda date: "ana")
    apart = messages(lambda date: "ana" if date < "2024-03" else "bia")
    assert "Among those, no significant difference" in apart and "No significant" not in apart


def test_the_advice_names_the_attribute_that_lacks_labels(project):
    project.grow(1, 200)
    project.draw(50, "1.csv")
    project.add("1.csv", "ana")
    project.grow(2, 10)
    assert "--by date:month --output" in project.measure("side", "date:month")


def test_retweets_leave_a_benchmarks_folds_balanced_and_free_of_leaks(flows, tmp_path):
    random, texts = np.random.default_rng(0), distinct_texts(400)
    records = [
        {"text": text, "who": f"a{n % 40}", "joy": n % 3 // 2} for n, text in enumerate(texts)
    ]
    records += [
        r | {"text": f"RT @x: {r['text']}", "who": f"a{random.integers(40)}"} for r in records[:100]
    ]
    corpus = ingest_rows(flows, tmp_path, records, group_column="who")
    flows.benchmark(corpus, ["tfidf"])
    assert (leaderboard(corpus)["tfidf"].groups, leaderboard(corpus)["tfidf"].leaked_texts) == (
        40,
        0,
    )
    sizes = [
        n
        for (n,) in rows(
            "SELECT count(*) FROM corpus_texts WHERE corpus = :c GROUP BY fold", c=corpus
        )
    ]
    assert len(sizes) == 5 and max(sizes) < 110
    spans = "SELECT max(n) FROM (SELECT count(DISTINCT fold) AS n FROM corpus_texts WHERE corpus = :c AND text NOT LIKE 'RT%' GROUP BY attributes ->> 'who') AS own"
    assert value(spans, c=corpus) == 1
