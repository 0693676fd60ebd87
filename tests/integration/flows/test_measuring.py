"""From an unlabelled file to shares, on made-up posts whose true labels the tests know."""

import csv
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from affectbench.core.errors import UserError
from affectbench.db.renaming import rename_corpus
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from helpers import (
    distinct_texts,
    events_of,
    in_the_warehouse,
    ingest_rows,
    rows,
    texts_computed,
    unique,
    value,
    wait_for,
    write_csv,
)

ASKED = ["anger", "joy"]


def posts(count, anger=0.3, week=0):
    """The word for anger is in most angry posts and in many others, so its count is too high."""
    random, found = np.random.default_rng([week, count]), []
    for number, filler in enumerate(distinct_texts(count)):
        is_angry = random.random() < anger
        word = " raiva" * (random.random() < (0.95 if is_angry else 0.2))
        day = date(2024, 1, 15) + timedelta(7 * week + number % 7)
        own = {
            "text": filler + word,
            "date": f"{day:%d/%m/%Y}",
            "side": "pro" if number % 8 else "con",
        }
        found.append(own | {"anger": int(is_angry), "joy": int(random.random() < 0.1)})
    return found


def hidden(records):
    return [{name: cell for name, cell in each.items() if name not in ASKED} for each in records]


@dataclass
class Project:
    flows: object
    folder: object
    records: list

    def __post_init__(self):
        self.name = ingest_rows(self.flows, self.folder, hidden(self.records))

    def draw(self, size, **options):
        path = self.folder / f"{unique('sheet')}.csv"
        self.drawn = self.flows.sample(self.name, size, str(path), emotions=ASKED, **options)
        return self.filled(path)

    def filled(self, path):
        truth = {each["text"]: each for each in self.records}
        with path.open(encoding="utf-8-sig") as file:
            return [row | {e: truth[row["text"]][e] for e in ASKED} for row in csv.DictReader(file)]

    def add(self, sheet, **options):
        path = write_csv(self.folder / f"{unique('filled')}.csv", sheet)
        return self.flows.add_labels(str(path), self.name, **options)

    def measure(self, detector="lexicon", **options):
        self.measured = self.flows.measure(self.name, detector, **options)
        sql = "SELECT * FROM emotion_shares WHERE (corpus, detector, emotion) = (:c, :d, 'anger')"
        return {row.value: row for row in rows(sql, c=self.name, d=self.measured.detector)}

    def truth(self, side=None):
        return np.mean([each["anger"] for each in self.records if side in (None, each["side"])])


def blanked(sheet, done):
    return sheet[:done] + [row | dict.fromkeys(ASKED) for row in sheet[done:]]


def test_labels_correct_the_count_overall_and_by_group(flows, tmp_path):
    project = Project(flows, tmp_path, posts(800))
    whole = project.measure(by=["side"])[None]
    assert (whole.share, whole.low, whole.labelled) == (None, None, 0)
    assert whole.detected_share == pytest.approx(
        np.mean([each["text"].endswith(" raiva") for each in project.records])
    )
    assert f"affectbench sample {project.name} --size 200 --by side" in project.measured.notes[-1]

    first, second = project.draw(100, by=["side"], seed=0), project.draw(100, by=["side"], seed=0)
    assert len({row["id"] for row in first + second}) == 200 and "top up 100" in " ".join(
        project.drawn.messages
    )
    chances = "SELECT max(chance) FROM sampled_texts WHERE corpus = :c GROUP BY item_id::int % 8 = 1 ORDER BY 1"
    assert [c for (c,) in rows(chances, c=project.name)] == pytest.approx([146 / 700, 54 / 100])
    assert "160 of the 200" in project.add(first + blanked(second, 60)).messages[0]

    shares = project.measure(None, by=["side"])
    for side, row in shares.items():
        assert row.low < project.truth(side) < row.high and row.low < row.share < row.high
    assert shares[None].labelled == 160 and shares[None].worth > 190
    assert shares[None].high < whole.detected_share
    tests = rows(
        "SELECT * FROM share_differences WHERE corpus = :c ORDER BY emotion", c=project.name
    )
    assert (tests[0].value_a, tests[0].value_b) == ("con", "pro")
    assert tests[0].difference == pytest.approx(shares["con"].share - shares["pro"].share)
    least = min(tests, key=lambda test: test.p_uncorrected)
    assert least.p_value == pytest.approx(min(2 * least.p_uncorrected, 1))

    flows.export("tfidf", str(tmp_path / "learned"), trained_on=project.name)
    assert project.measure(str(tmp_path / "learned"))[None].worth < 160
    assert "learned from some of the sampled labels" in project.measured.notes[-1]


def test_only_labels_with_known_chances_count(flows, tmp_path):
    records = posts(300)
    with_some = [each | (dict.fromkeys(ASKED) if n % 3 else {}) for n, each in enumerate(records)]
    project = Project(flows, tmp_path, records)
    ingest_rows(flows, tmp_path, with_some, project.name)
    waiting = project.draw(100)
    chosen = project.draw(30, purpose="training")
    assert not {row["text"] for row in chosen} & {
        each["text"] for each in (*records[::3], *waiting)
    }
    assert "correct no share" in project.add(chosen).messages[1]
    assert project.measure()[None].share is None and "--random-labels" in project.measured.notes[-1]
    declared = project.measure(random_labels=True)[None]
    assert declared.labelled == 100 and declared.low < project.truth() < declared.high

    # Sorted by id, the half that is done says nothing of the later posts.
    project.add(blanked(sorted(waiting, key=lambda row: int(row["id"])), 50))
    half = project.measure()[None]
    assert half.high - half.low > 0.5 and "passed over" in " ".join(project.measured.notes)

    ingest_rows(flows, tmp_path, records, project.name)
    whole = project.measure()[None]
    assert (whole.labelled, whole.share) == (300, pytest.approx(project.truth()))


def test_a_viral_text_a_stray_date_and_a_false_claim_mislead_nobody(flows, tmp_path):
    records = posts(150, 0.1) + posts(150, 0.4, week=1) + posts(150, 0.7, week=2)
    records[0]["date"] = "01/01/1970"
    project = Project(flows, tmp_path, records)
    project.add(sheet := project.draw(150, by=["date:week"], seed=0))
    drawn = {row["text"] for row in sheet}
    angry = [each for each in records if each["anger"] and each["text"] not in drawn]
    claimed = [each | ({} if each in angry[:60] else dict.fromkeys(ASKED)) for each in records]
    ingest_rows(flows, tmp_path, claimed, project.name, blanks="unannotated")
    assert project.measure(by=["date:week"], random_labels=True)[None].labelled == 150
    assert "differ from the drawn ones" in " ".join(project.measured.notes)
    (trend,) = rows(
        "SELECT * FROM share_trends WHERE (corpus, emotion) = (:c, 'anger')", c=project.name
    )
    assert (trend.p_value, trend.untested_because) == (None, "too few periods")
    assert trend.slope == pytest.approx(0.3, abs=0.1) and "1970-W01" in " ".join(
        project.measured.notes
    )

    project.records += [angry[0]] * 300
    ingest_rows(flows, tmp_path, hidden(project.records), project.name)
    assert project.measure()[None].share is None and "many copies" in " ".join(
        project.measured.notes
    )
    (viral,) = project.draw(20, only_new=True)
    project.add([viral])
    assert project.measure()[None].share == pytest.approx(project.truth(), abs=0.06)


def test_annotators_new_versions_and_deletions(flows, tmp_path):
    project = Project(flows, tmp_path, posts(60))
    sheet, other = project.draw(20), ingest_rows(flows, tmp_path, hidden(project.records))
    second = [row | {"anger": row["anger"] ^ (n < 4)} for n, row in enumerate(sheet)]
    with pytest.raises(UserError, match=f"was drawn from {project.name}"):
        flows.add_labels(str(write_csv(tmp_path / "mine.csv", sheet)), other)
    with pytest.raises(UserError, match="`sample` did not write it"):
        flows.sample(project.name, 5, str(tmp_path / "mine.csv"))
    project.add(sheet)
    with pytest.raises(UserError, match="differs in 4 answers"):
        project.add(second)
    assert [row["agreement"] for row in project.add(second[::-1], annotator="bia").agreement] == [
        0.8,
        1,
    ]
    votes = [row["anger"] for row in sheet + second]
    whole = project.measure("always-absent")[None]
    assert (whole.labelled, whole.share) == (20, pytest.approx(np.mean(votes)))

    state = "SELECT version FROM corpora WHERE corpus = :c"
    gold = "SELECT text, present::int FROM gold_labels JOIN corpus_texts USING (corpus, item_id) WHERE (corpus, emotion) = (:c, 'anger')"
    for records, version in ((project.records, 3), (posts(3, week=1) + project.records[::-1], 4)):
        ingest_rows(flows, tmp_path, hidden(records), project.name)
        assert value(state, c=project.name) == version
        assert dict(rows(gold, c=project.name)) == {row["text"]: row["anger"] for row in sheet[4:]}

    rename_corpus(project.name, renamed := unique())
    project.name = renamed
    assert project.measure()[None].unreached == pytest.approx(3 / 63)
    gone = value(
        "SELECT item_id FROM corpus_texts WHERE (corpus, text) = (:c, :t)",
        c=renamed,
        t=sheet[9]["text"],
    )
    procedure.delete(DeletionRequest(kind="texts", name=renamed, ids=(gone,)), bool)
    assert not rows("SELECT 1 FROM emotion_shares_history WHERE corpus = :c", c=renamed)
    assert (
        "19 of the 19" in project.add(sheet).messages[0] and project.measure()[None].labelled == 19
    )
    procedure.delete(DeletionRequest(kind="corpus", name=renamed), bool)
    assert not in_the_warehouse(renamed)


def test_a_second_look_finds_planted_mistakes_also_beside_a_training_split(flows, tmp_path):
    records = [
        each | {"anger": int(each["text"].endswith(" raiva")), "split": ("train", "test")[n % 2]}
        for n, each in enumerate(posts(200))
    ]
    wrong = [each | {"anger": each["anger"] ^ (n in (1, 3, 5))} for n, each in enumerate(records)]
    name, path = ingest_rows(flows, tmp_path, wrong), tmp_path / "look.csv"
    drawn = flows.sample(name, 3, str(path), "review", ["anger"], detector="tfidf")
    assert {row["item_id"] for row in drawn.doubtful_labels} == {"2", "4", "6"}
    sheet = pl.read_csv(path)
    assert sheet["anger"].null_count() == 3
    sheet.with_columns(anger=pl.col("text").str.ends_with(" raiva")).write_csv(path)
    flows.add_labels(str(path), name)
    flows.measure(name, "lexicon", ["split"])
    sql = "SELECT texts, share - detected_share FROM emotion_shares WHERE (corpus, emotion) = (:c, 'anger') ORDER BY 1"
    assert rows(sql, c=name) == [(texts, pytest.approx(0)) for texts in (100, 100, 200)]


def test_a_study_watches_a_growing_folder(flows, tmp_path):
    project = Project(flows, tmp_path, posts(1))
    project.name, project.records, study = unique(), [], tmp_path / "watch.yaml"
    for folder in ("posts", "back"):
        (tmp_path / folder).mkdir()
    (tmp_path / "posts.yaml").write_text(
        f"{{name: {project.name}, language: pt, files: [posts/*.csv]}}"
    )
    study.write_text("""steps:
      - {step: add-labels, corpus: posts.yaml, sheet: back/*.csv}
      - {step: sample, corpus: posts.yaml, size: 80, emotions: [anger, joy], by: "date:week", output: next.csv}
      - {step: measure, corpus: posts.yaml, detector: lexicon, by: "date:week"}
    """)

    def week(number, anger):
        project.records += (new := posts(200, anger, number))
        write_csv(tmp_path / f"posts/{number}.csv", hidden(new))
        flows.study(str(study))
        sheet = project.filled(tmp_path / ("next.csv", "next-2.csv", "next-3.csv")[number])
        assert len(sheet) == 80 and {row["text"] for row in sheet} <= {each["text"] for each in new}
        write_csv(tmp_path / f"back/{number}.csv", sheet)

    week(0, 0.1)
    week(1, 0.1)
    weeks = "SELECT value, share IS NOT NULL FROM emotion_shares WHERE (corpus, emotion) = (:c, 'anger') ORDER BY 1"
    assert rows(weeks, c=project.name) == [("2024-W03", True), ("2024-W04", False), (None, False)]
    week(2, 0.6)
    for _ in range(2):
        flows.study(str(study))
    assert not (tmp_path / "next-4.csv").exists()
    detected = "SELECT sum(texts) FROM store.batches WHERE (version_id, detector_id) IN (SELECT version_id, detector_id FROM store.evaluations JOIN store.corpus_versions AS v ON v.id = version_id WHERE (corpus, detector) = (:c, 'lexicon'))"
    assert value(detected, c=project.name) == 600
    (trend,) = rows(
        "SELECT * FROM share_trends WHERE (corpus, emotion) = (:c, 'anger')", c=project.name
    )
    assert trend.slope == pytest.approx(0.25, abs=0.1)
    moved = wait_for(
        lambda: events_of("affectbench.share.moved", f"affectbench.share.{project.name}.anger")
    )
    assert [event["payload"]["value"] for event in moved].count("2024-W05") == 1


def test_unlabelled_texts_that_arrive_train_nothing_again(flows, tmp_path):
    labelled, name = posts(60), unique()
    for count in (20, 35):
        before = texts_computed()
        new = [each | dict.fromkeys(ASKED) for each in posts(count, week=count)]
        ingest_rows(flows, tmp_path, labelled := new + labelled, name)
        flows.measure(name, "tfidf")
    assert texts_computed() - before == 35
