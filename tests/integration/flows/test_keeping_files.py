"""No command replaces or deletes a file that it did not write, or that was changed since."""

import shutil
from unittest.mock import patch

import polars as pl
import pytest
from xlsxwriter import Workbook

from affectbench.core.errors import UserError
from affectbench.corpora import writers
from affectbench.corpora.building.build import build_corpus
from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.deployments.uploading import upload
from affectbench.detection.jobs.file import FileJob
from affectbench.runs.stopping import flush_to_prefect
from affectbench.workspace import files, store
from helpers import (
    demo_rows,
    distinct_texts,
    file_spec,
    ingest_rows,
    read_rows,
    rows,
    unique,
    write_csv,
)
from raw_exports import EXPORTS, TEXTS, written


@pytest.fixture
def folder(flows):
    """In the store."""
    (path := files.root() / unique("folder")).mkdir()
    yield path
    shutil.rmtree(path)


def predict(flows, source, output=None):
    return flows.predict(str(source), "lexicon", output and str(output), language="pt")


def delete_texts(corpus, *texts, **options):
    sql = "SELECT item_id FROM corpus_texts WHERE corpus = :c AND text = ANY (:texts)"
    ids, listings = tuple(each for (each,) in rows(sql, c=corpus, texts=list(texts))), []
    flush_to_prefect()
    procedure.delete(
        DeletionRequest(kind="texts", name=corpus, ids=ids), listings.append, **options
    )
    return listings[0]


def test_predict_replaces_only_its_own_unchanged_output(flows, tmp_path):
    source, output = write_csv(tmp_path / "in.csv", demo_rows(5)), tmp_path / "out.csv"
    predict(flows, source, output)
    predict(flows, write_csv(source, demo_rows(6)), output)
    assert len(read_rows(output)) == 6
    flows.sample(ingest_rows(flows, tmp_path, demo_rows(9)), 3, str(tmp_path / "sheet.csv"))
    shutil.copyfile(output, tmp_path / "copy.csv")
    (tmp_path / "link.csv").symlink_to(write_csv(tmp_path / "mine.csv", demo_rows(2)))
    output.write_bytes(output.read_bytes() + b"edited")
    for name in ("out", "copy", "sheet", "mine", "link"):
        before = (path := tmp_path / f"{name}.csv").read_bytes()
        with pytest.raises(UserError, match="`predict` did not write it, or it was changed"):
            predict(flows, source, path)
        assert path.read_bytes() == before


def test_a_file_that_is_saved_while_predict_runs_stays(flows, tmp_path):
    output, write = tmp_path / "out.csv", writers.write

    def overtaken(path, **named):
        output.write_text("mine")
        write(path, **named)

    with patch.object(writers, "write", overtaken), pytest.raises(UserError, match="exists"):
        predict(flows, write_csv(tmp_path / "in.csv", demo_rows(5)), output)
    assert output.read_text() == "mine"


def test_predict_numbers_its_default_output_and_writes_decimals_as_such(flows, tmp_path):
    source = tmp_path / f"{unique()}.csv"
    for count in (150, 160):
        texts = [*distinct_texts(count), "que raiva, que medo, que dia"]
        predict(flows, write_csv(source, [{"text": text} for text in texts]))
    first, second = (
        pl.read_csv(files.root() / f"{source.stem}-labelled{n}.csv") for n in ("", "-2")
    )
    assert (len(first), len(second)) == (151, 161) and first["score_anger"][-1] > 0
    assert {kind for name, kind in first.schema.items() if name.startswith("score_")} == {
        pl.Float64
    }


@pytest.mark.parametrize("length", [0, 3, 200])
def test_predict_does_a_damaged_batch_again(flows, tmp_path, length):
    source, jobs = write_csv(tmp_path / "in.csv", demo_rows(5, unique())), []
    with patch.object(FileJob, "clear", lambda job: jobs.append(job)):
        predict(flows, source, tmp_path / "first.csv")
    batch = f"{jobs[0].folder}/0.npz"
    store.write(batch, store.read(batch)[:length])
    predict(flows, source, tmp_path / "second.csv")
    assert read_rows(tmp_path / "second.csv") == read_rows(tmp_path / "first.csv")


def test_a_copy_of_a_reports_export_outlasts_the_next_report_and_a_deletion(flows, folder):
    corpus = ingest_rows(flows, folder, records := demo_rows(20, unique()))
    flows.report(str(folder), [corpus], texts=False)
    export = min(folder.glob("report-exports/0*"))
    copy = shutil.copyfile(export, export.with_name(f"2027-01-02-figure-1{export.suffix}"))
    page = shutil.copyfile(folder / "report.html", folder / "january.html")
    for output in (folder, folder / "alone.html"):
        flows.report(str(output), [corpus], texts=False)
    delete_texts(corpus, records[0]["text"])
    assert copy.exists() and page.exists()
    assert not export.exists() and list(folder.glob("*.html")) == [page]


def test_deleting_a_text_takes_only_its_rows_out_of_the_stores_files(flows, folder):
    corpus, texts = unique(), [*distinct_texts(11), "ruim"]
    (feed := folder / "feed").mkdir()
    for day, own in enumerate((texts[6:], texts[:6]), 1):
        write_csv(feed / f"d{day}.csv", [{"text": text, "place": "ruim"} for text in own])
    flows.ingest(f"store://{folder.name}/feed/*.csv", corpus, "pt")
    write_csv(feed / "d3.csv", [{"text": text} for text in distinct_texts(3)])
    flows.sample(corpus, 12, str(folder / "blank.csv"), emotions=["joy"])
    filled = [
        row | {"joy": n % 2, "notes": "hm"} for n, row in enumerate(read_rows(folder / "blank.csv"))
    ]
    pl.DataFrame(filled).write_excel(folder / "filled.xlsx")
    before = {path: path.read_bytes() for path in (feed / "d2.csv", feed / "d3.csv")}

    listing = delete_texts(corpus, texts[6])
    assert f"1 row of store://{folder.name}/filled.xlsx" in listing.deleted
    assert "11 of the 11" in flows.add_labels(str(folder / "filled.xlsx"), corpus).messages[0]
    delete_texts(corpus, "ruim")
    assert [row["text"] for row in read_rows(feed / "d1.csv")] == texts[7:-1]
    assert len(read_rows(folder / "blank.csv")) == 10
    assert {path: path.read_bytes() for path in before} == before
    version = flows.ingest(corpus)
    assert (version.texts, version.labelled_texts) == (13, 10)


def test_a_file_whose_rows_cannot_be_removed_stops_a_deletion(flows, folder, tmp_path):
    texts = distinct_texts(5)
    corpus = ingest_rows(flows, tmp_path, [{"text": text} for text in texts])
    with Workbook(folder / "formulas.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["text", *texts])
        sheet.write_formula(2, 1, "=2-1", value=1)
    (folder / "notes.txt").write_text(
        f"Someone wrote: {texts[0]} -- ask about the budget\nand more"
    )
    (folder / "wide.csv").write_text(f"who,{texts[0]}\nana,1")
    with pytest.raises(
        UserError, match=r"formulas.xlsx, .*notes.txt, .*wide.csv without losing more"
    ):
        delete_texts(corpus, texts[0])
    assert len(list(folder.iterdir())) == 3
    delete_texts(corpus, texts[0], whole_files=True)
    assert not list(folder.iterdir())


def test_upload_replaces_its_own_copy_and_a_blank_sheet_but_no_filled_one(flows, tmp_path):
    posts, sheet = (tmp_path / f"{unique()}.csv" for _ in range(2))
    for count in (8, 9):
        stored = files.local_path(upload(write_csv(posts, demo_rows(count)), False))
    assert len(read_rows(stored)) == 9
    flows.sample(ingest_rows(flows, tmp_path, demo_rows(9)), 3, f"store://{sheet.name}")
    upload(write_csv(sheet, [{"text": "a", "joy": 1}]), False)
    with pytest.raises(UserError, match="--replace"):
        upload(write_csv(sheet, [{"text": "a", "joy": 0}]), False)
    assert read_rows(files.local_path(upload(sheet, True))) == [{"text": "a", "joy": "0"}]


def texts_in(path):
    return set(build_corpus(file_spec(path)).items["text"])


@pytest.mark.parametrize(
    "name", [n for n in EXPORTS if not n.endswith(".js") and "threads" not in n]
)
def test_a_deleted_text_leaves_a_raw_export_and_its_copy_and_the_others_stay(flows, folder, name):
    path = written(folder, name)
    flows.ingest(str(path), name=(corpus := unique()), language="pt")
    copy = shutil.copyfile(path, path.with_stem("copy"))
    delete_texts(corpus, TEXTS[0])
    assert texts_in(path) == texts_in(copy) == set(TEXTS[1:])


def test_a_comment_does_not_take_its_reply_along(flows, folder):
    path = written(folder, "youtube/threads.json")
    flows.ingest(str(path), name=(corpus := unique()), language="pt")
    with pytest.raises(UserError, match="without losing more"):
        delete_texts(corpus, TEXTS[0])
    delete_texts(corpus, TEXTS[1])
    assert texts_in(path) == {TEXTS[0], TEXTS[2]}
    delete_texts(corpus, TEXTS[0])
    assert texts_in(path) == {TEXTS[2]}
