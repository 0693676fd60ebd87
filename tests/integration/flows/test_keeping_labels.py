"""Labels that people gave stay on their own texts, through corrections, reviews, new versions and kills."""

import os
import threading
from unittest.mock import patch

import pytest

from affectbench.core.errors import UserError, WouldDetachLabels
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.runs.run import Run
from helpers import distinct_texts, ingest_rows, read_rows, rows, unique, value, wait_for, write_csv


class Project:
    def __init__(self, flows, folder, count=40):
        self.flows, self.folder = flows, folder
        self.records = [{"text": f"ação {text}"} for text in distinct_texts(count)]
        self.name = ingest_rows(flows, folder, self.records)
        self.source = folder / f"{self.name}.csv"

    def draw(self, size, output=None, **options):
        path = self.folder / (output or f"{unique('sheet')}.csv")
        self.messages = " ".join(
            self.flows.sample(self.name, size, str(path), emotions=["joy"], **options).messages
        )
        return [row | {"joy": n % 2} for n, row in enumerate(read_rows(path))]

    def add(self, sheet, file=None, **options):
        path = write_csv(self.folder / (file or f"{unique('filled')}.csv"), sheet)
        self.added = self.flows.add_labels(str(path), self.name, **options)
        return " ".join(self.added.messages)

    def ingest(self, records, **options):
        return self.flows.ingest(str(write_csv(self.source, records)), self.name, "pt", **options)

    def gold(self):
        sql = "SELECT text, present::int FROM gold_labels JOIN corpus_texts USING (corpus, item_id) WHERE corpus = :c"
        return dict(rows(sql, c=self.name))

    def count(self, view, condition="true"):
        return value(f"SELECT count(*) FROM {view} WHERE corpus = :c AND {condition}", c=self.name)


@pytest.fixture
def project(flows, tmp_path):
    return Project(flows, tmp_path)


def labels(sheet):
    return {row["text"]: row["joy"] for row in sheet}


def flipped(sheet, count):
    return [row | {"joy": row["joy"] ^ (n < count)} for n, row in enumerate(sheet)]


def test_a_late_sheet_says_that_a_deleted_text_is_left_out(project):
    sheet = project.draw(10)
    procedure.delete(DeletionRequest(kind="texts", name=project.name, ids=(sheet[0]["id"],)), bool)
    assert "a deleted text were left out: 1." in project.add(sheet)
    assert project.gold() == labels(sheet[1:])


def test_a_version_that_detaches_labels_needs_confirming_and_they_return(project, shared):
    sheet, late = project.draw(20), project.draw(10)
    project.add(sheet)
    edited = {row["text"] for row in sheet[:7] + late[:4]}
    records = [{"text": r["text"] + " não" * (r["text"] in edited)} for r in project.records]
    with pytest.raises(WouldDetachLabels, match="labels of 7 of its 20 labelled texts"):
        project.ingest(records)
    assert "--detach-labels" in shared.fail("ingest", project.name)
    with patch.object(Run, "is_scheduled", lambda _: True), pytest.raises(WouldDetachLabels):
        project.ingest(records, detach_labels=True)
    assert project.gold() == labels(sheet) and project.count("corpus_history") == 2

    shared.run("ingest", project.name, "--yes")
    assert project.gold() == labels(sheet[7:])
    assert "Only 6 of them are still in" in project.add(late)
    assert project.count("added_labels", "is_detached") == 11
    project.ingest(project.records)
    assert project.gold() == labels(sheet + late)


def test_a_file_is_read_again_in_the_encoding_that_it_had(project):
    text = project.source.read_text("utf-8")
    project.source.write_bytes(text.encode() + "que café\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"as utf-8, from line 42: 'que caf\?'"):
        project.flows.ingest(project.name)
    project.source.write_bytes(text.encode("mac_roman"))
    options = {"more": {"encoding": "mac_roman"}}
    assert project.flows.ingest(str(project.source), project.name, "pt", **options).version == 1
    for encoding in ("mac_roman", "utf-8", "utf-16", "cp1252"):
        project.source.write_bytes(text.encode(encoding))
        assert project.flows.ingest(str(project.source), project.name, "pt").version == 1


def test_an_old_sheet_that_is_saved_again_undoes_no_correction(project):
    (back := project.folder / "back").mkdir()
    sheet = project.draw(20)

    def watch():
        return " ".join(
            project.flows.add_labels(f"{back}/*.csv", project.name, "ana", only_new=True).messages
        )

    old = write_csv(back / "1.csv", sheet)
    watch()
    write_csv(back / "2.csv", corrected := flipped(sheet, 12))
    assert "12 of its answers replace" in watch()
    old.write_bytes(old.read_bytes().replace(b"\n", b"\r\n"))
    write_csv(back / "copy of 1.csv", sheet[::-1])
    assert watch().count("12 of its answers are as on an earlier copy") == 2
    assert project.gold() == labels(corrected) and "No new sheet" in watch()

    # What is changed on the old sheet counts, and so does changing it back.
    for last in (sheet[-1] | {"joy": 0}, sheet[-1]):
        write_csv(old, [*sheet[:-1], last])
        watch()
        assert project.gold() == labels([*corrected[:-1], last])
    with pytest.raises(UserError, match="last added as the work of ana"):
        project.flows.add_labels(str(old), project.name)
    project.flows.add_labels(str(old), project.name, "ana", undo_corrections=True)
    assert project.gold() == labels(sheet)
    assert project.count("added_labels", "is_current") == 20 < project.count("added_labels")


def test_a_model_never_replaces_or_outvotes_a_person(project):
    sheet, origin = project.draw(20), "SELECT label_origin FROM corpora WHERE corpus = :c"
    for stated in ("model", "human"):  # The same answers mend a wrong origin.
        project.add(sheet, "mine.csv", label_origin=stated)
        assert value(origin, c=project.name) == stated
    with pytest.raises(UserError, match="would replace 5 answers that people gave"):
        project.add(flipped(sheet, 5), "mine.csv", label_origin="model")
    assert "20 of its answers decide no label" in project.add(
        flipped(sheet, 5), annotator="llm", label_origin="model"
    )
    assert project.gold() == labels(sheet) and value(origin, c=project.name) == "human"
    assert project.count("votes") == 20 and not project.added.agreement


@pytest.mark.parametrize("reviewer", [None, "ana"])
def test_a_review_overrules_the_votes_and_leaves_the_agreement(project, reviewer):
    sheet = project.draw(30)
    project.add(sheet, annotator="ana")
    project.add(flipped(sheet, 6), annotator="bia")
    agreement, disputed = project.added.agreement, {row["text"] for row in sheet[:6]}
    review = project.draw(9, purpose="review", detector="always-present,name=guide")
    assert {row["text"] for row in review[:6]} == disputed and len(review) == 9

    review = [row | {"joy": 1 - labels(sheet)[row["text"]]} for row in review]
    with pytest.raises(UserError, match="--review if its answers are to overrule"):
        project.add(review[:4], annotator=reviewer)
    assert "It is a review" in project.add(review[::-1], annotator=reviewer)
    assert project.gold() == labels(sheet + review) and project.added.agreement == agreement
    assert "9 of its answers decide no label" in project.add(sheet, annotator="caio")
    project.ingest(project.records[::-1])
    assert project.gold() == labels(sheet + review)
    project.add(second := flipped(review[:2], 2), annotator="dora", review=True)
    assert project.gold() == labels(sheet + review + second)
    again = project.draw(30, purpose="review", detector="always-present,name=guide")
    assert not labels(again).keys() & labels(review).keys()


def test_a_sheet_that_another_replaced_is_not_awaited_but_may_come_back(project):
    first, promised = project.draw(10, "sheet.csv"), project.messages.split("With all")[1]
    second = project.draw(10, "sheet.csv")
    assert project.messages.endswith(promised) and "top up" not in project.messages
    assert project.count("sampled_texts") == 10
    project.add([row | {"joy": int(len(row["id"]) == 1)} for row in second])
    assert "not back" not in " ".join(project.flows.measure(project.name, "lexicon").notes)
    project.add([row | {"joy": int(len(row["id"]) == 1)} for row in first])
    project.flows.measure(project.name, "lexicon")
    sql = "SELECT labelled FROM emotion_shares WHERE corpus = :c"
    assert value(sql, c=project.name) == len(labels(first + second))


def test_a_watched_sheet_that_was_moved_away_is_still_awaited(project):
    project.draw(10, "next.csv", only_new=True)
    (project.folder / "next.csv").rename(project.folder / "with ana.csv")
    project.ingest(project.records + [{"text": text} for text in distinct_texts(20)])
    project.flows.sample(project.name, 10, str(project.folder / "next.csv"), only_new=True)
    assert (
        len(read_rows(project.folder / "next-2.csv")) == 10 and project.count("sampled_texts") == 20
    )


def test_labels_that_a_kill_left_out_of_the_corpus_reach_the_next_run(project):
    sheet = project.draw(20)
    with (
        patch("affectbench.tasks.adding.store_with_new_labels", side_effect=SystemError),
        pytest.raises(SystemError),
    ):
        project.add(sheet)
    assert not project.gold()
    project.flows.measure(project.name, "lexicon")
    assert value("SELECT labelled FROM emotion_shares WHERE corpus = :c", c=project.name) == 20


@pytest.mark.parametrize(
    "held",
    [
        "annotation.sheets.filled.open_sheet",
        "corpora.ingestion.store_appended",
        "validation.gates._check_corpus",
    ],
)
def test_ingest_and_add_labels_at_once_keep_the_new_texts_and_the_labels(project, held):
    from pkgutil import resolve_name

    sheet, real = project.draw(20), resolve_name(f"affectbench.{held}")
    more = project.records + [{"text": text} for text in distinct_texts(5)]
    first, second = [lambda: project.add(sheet), lambda: project.ingest(more)][
        :: 1 if "sheet" in held else -1
    ]
    other = threading.Thread(target=second)

    def overtaken(*arguments, **keywords):
        if not other.ident:
            other.start()
            wait_for(lambda: len(rows("TABLE store.live_runs")) > 1 or not other.is_alive())
            other.join(2)
        return real(*arguments, **keywords)

    with patch(f"affectbench.{held}", overtaken):
        first()
        other.join()
    assert project.count("corpus_texts") == 45 and project.gold() == labels(sheet)


def test_columns_that_are_not_stored_are_named_and_their_file_stays(project):
    sheet = [
        row | {"notes": "irônico", "ragE!": 1, "empty": None} for row in project.draw(5, "s.csv")
    ]
    assert "not stored, so keep your copy: notes, ragE!." in project.add(sheet, "s.csv")
    with pytest.raises(UserError, match="changed since"):
        project.draw(5, "s.csv")


def test_label_studios_labels_are_asked_for_in_its_export(project):
    drawn = project.flows.sample(project.name, 5, str(project.folder / "tasks.json"))
    assert "add-labels EXPORT.json" in drawn.messages[-1]


def test_sheets_that_arrive_together_are_read_as_they_were_saved(project):
    sheet = project.draw(10)
    for age, (name, answers) in enumerate([("s-fixed", flipped(sheet, 2)), ("s", sheet)]):
        os.utime(write_csv(project.folder / f"{name}.csv", answers), (1e9 - age,) * 2)
    project.flows.add_labels(f"{project.folder}/s[-.][fc]*", project.name, "bia", only_new=True)
    assert project.gold() == labels(flipped(sheet, 2))


def test_sheets_that_arrive_together_do_what_they_do_one_by_one(flows, tmp_path):
    outcomes = []
    for is_together in (False, True):
        (folder := tmp_path / str(is_together)).mkdir()
        project = Project(flows, folder)
        sheet = project.draw(10)
        arrivals = [
            ("ana", sheet[:6]),
            ("ANA", flipped(sheet, 2)),
            ("ana", sheet[:6]),  # An old copy.
            ("bia", [row | {"text": row["text"].upper()} for row in sheet]),
            ("", sheet[4:]),
            ("", flipped(sheet, 5)),  # Perhaps a second person's.
        ]
        paths = [folder / f"back-{n}.csv" for n in range(len(arrivals))]
        for n, (who, answers) in enumerate(arrivals):
            write_csv(paths[n], [row | {"annotator": who} for row in answers])
            os.utime(paths[n], (1e9 + n,) * 2)
        said = []
        for path in [folder / "back-[0-4].csv"] if is_together else paths[:5]:
            said += flows.add_labels(str(path), project.name, undo_corrections=False).messages[:-1]
        with pytest.raises(UserError, match="For a second person"):
            flows.add_labels(str(paths[5]), project.name, undo_corrections=False)
        gold = project.gold()
        counts = [project.count("added_labels", each) for each in ("true", "is_current")]
        said = " ".join(said).replace(str(folder), "")
        outcomes.append((said, counts, [gold.get(row["text"]) for row in sheet]))
    assert outcomes[0] == outcomes[1]
    assert "2 of its answers replace" in said and "2 of its answers are as on an earlier" in said


def test_a_new_file_that_goes_back_on_a_correction_has_to_say_so(project):
    sheet = project.draw(10)
    for answers in (sheet, flipped(sheet, 1)):
        project.add(answers, annotator="ana")
    with pytest.raises(UserError, match="--undo-corrections\\. If it is an old copy, --keep"):
        project.add(sheet, annotator="ana")
    for undo, expected in ((False, flipped(sheet, 1)), (True, sheet)):
        project.add(sheet, annotator="ana", undo_corrections=undo)
        assert project.gold() == labels(expected)


def test_a_wrong_name_or_role_is_taken_back(project):
    sheet, voters = (
        project.draw(10),
        "SELECT DISTINCT annotator FROM votes WHERE corpus = :c ORDER BY 1",
    )
    project.add(sheet, annotator="ana")
    project.add(sheet, annotator="caio")
    project.add(other := flipped(sheet, 4), "b.csv", annotator="bea", review=True)
    with pytest.raises(UserError, match="may be a review"):
        project.add(other, "b.csv", annotator="bea")
    assert "also count as a review of bea" in project.add(
        other, "b.csv", annotator="bea", review=False
    )
    assert project.gold() == labels(other)
    project.add(other, "b.csv", annotator="bia", review=False, reassign=True)
    assert project.gold() == labels(sheet) and project.count("added_labels", "NOT is_current") == 20
    assert rows(voters, c=project.name) == [("ana",), ("bia",), ("caio",)]
    # The withdrawn review has settled nothing.
    assert labels(project.draw(4, purpose="review")).keys() == labels(sheet[:4]).keys()


def test_an_unchanged_review_revives_no_answer_that_its_reviewer_corrected(project):
    sheet, options = project.draw(4), {"review": True, "label_origin": "human"}
    project.add(sheet, "rita.csv", annotator="rita", **options)
    project.add(flipped(sheet, 1)[:1], annotator="rita", **options)
    project.add(sheet, annotator="rui", **options)
    project.add(sheet, "rita.csv", annotator="rita", **options)
    assert project.count("added_labels") == 9
    assert project.count("added_labels", "is_decisive AND annotator = 'rui'") == 4


def test_reassigning_takes_a_files_edited_versions_but_not_another_persons_sheet(project):
    sheet, current = (
        project.draw(20),
        "SELECT annotator, is_review, count(*) FROM added_labels WHERE corpus = :c AND is_current GROUP BY 1, 2 ORDER BY 1",
    )
    for edits in (0, 5):
        project.add(flipped(sheet, edits), "q.csv", annotator="rita", review=True)
    project.add(flipped(sheet, 6), "q.csv", annotator="rita", review=False, reassign=True)
    assert rows(current, c=project.name) == [("rita", False, 20)]
    project.add(sheet, "q.csv", annotator="rita")
    assert "those still count as the votes of rita" in project.add(
        flipped(sheet, 1), "q.csv", annotator="rui", reassign=True
    )
    assert rows(current, c=project.name) == [("rita", False, 20), ("rui", False, 20)]
    assert project.gold() == labels(flipped(sheet, 1)[:1] + sheet[6:])
