"""`import-predictions` and `predict`."""

import json
import zipfile
from datetime import date

import polars as pl
import pytest

from affectbench.core.errors import UserError
from affectbench.corpora.readers import open_rows
from affectbench.corpora.spec import Layout, SourceFile
from helpers import demo_rows, ingest_rows, leaderboard, rows, unique, write_csv

RECORDS = [
    {"id": "a", "text": "um", "label": "joy"},
    {"id": "b", "text": "dois", "label": "fear"},
    {"id": "c", "text": "@tres", "label": "fear"},
    {"id": "d", "text": "um", "label": "fear"},
]


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    return ingest_rows(flows, tmp_path_factory.mktemp("corpus"), RECORDS)


@pytest.mark.parametrize(
    ("content", "accuracy", "coverage"),
    [
        ("id,label\nd,medo\nc,fear\nb,fear\na,Alegria\nzz,joy", 1, 1),
        ("text,predicted\num,joy\ndois,joy\n'@tres,fear\num,fear", 0.75, 1),
        ("id,text,label\nb,um,joy\nc,dois,fear", 0.5, 0.75),  # Ids of another numbering.
        ("id;joy;fear\na;0,4;0,1\nb;-3;2\nc;;", 0.5, 0.5),
        ("id,label\na,joy\nb,", 0.25, 0.25),
    ],
)
def test_rows_match_by_id_else_by_text(flows, corpus, tmp_path, content, accuracy, coverage):
    (tmp_path / "out.csv").write_text(content)
    flows.import_predictions(str(tmp_path / "out.csv"), corpus, "theirs", least_coverage=0.25)
    entry = leaderboard(corpus)["theirs"]
    assert (entry.n, entry.accuracy, entry.coverage) == (4, accuracy, coverage)
    assert (
        len(rows("SELECT 1 FROM comparisons WHERE corpus = :c AND detector_a = 'theirs'", c=corpus))
        == 6
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\nzz,joy", "No row of"),
        ("id,label\na,joy\na,fear", "repeated"),
        ("id,label\na,joyy", "unknown label 'joyy'"),
        ("id,other\na,1", "predicts none of"),
    ],
)
def test_bad_predictions_are_refused(flows, corpus, tmp_path, content, message):
    (tmp_path / "out.csv").write_text(content)
    with pytest.raises(UserError, match=message):
        flows.import_predictions(str(tmp_path / "out.csv"), corpus, "refused")
    assert "refused" not in leaderboard(corpus)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_predict_keeps_rows_in_order_and_text_as_text(flows, tmp_path, suffix):
    texts = [
        "Estou feliz",
        "=HYPERLINK(1)",
        None,
        "que medo\nhorrível",
        "007",
        "Estou feliz",
        "<r>&</r>",
    ]
    table = pl.DataFrame({"n": range(7), "texto": texts, "dia": [date(2024, 2, 1)] * 7})
    table.write_parquet(tmp_path / "in.parquet")
    output = tmp_path / f"out.{suffix}"
    assert (
        flows.predict(
            str(tmp_path / "in.parquet"), "lexicon,batch_size=2", str(output), language="pt"
        )
        == 7
    )

    found = open_rows(SourceFile(path=str(output)), ["texto"]).table().frame
    assert found["n"].to_list() == list("0123456") and set(found["dia"]) == {"2024-02-01"}
    assert found["texto"][1] == ("'" if suffix == "csv" else "") + "=HYPERLINK(1)"
    assert [found["texto"][i].strip() for i in (3, 4, 6)] == [texts[i] for i in (3, 4, 6)]
    labels = found["predicted_labels"].fill_null("").to_list()
    assert "joy" in labels[0] and labels[0] == labels[5] and "fear" in labels[3]
    assert (labels[2], labels[4], found["prediction_status"][2]) == ("", "neutral", "missing")
    assert float(found["score_joy"][0]) > 0
    if suffix == "xlsx":
        assert b"<f>" not in zipfile.ZipFile(output).read("xl/worksheets/sheet1.xml")
    if suffix == "parquet":
        assert pl.read_parquet(output).select(table.columns).equals(table)


def test_predict_never_overwrites_its_input(flows, tmp_path):
    source = write_csv(tmp_path / "in.csv", RECORDS)
    (tmp_path / "link.csv").symlink_to(source)
    before = source.read_bytes()
    with pytest.raises(UserError, match="is the input file"):
        flows.predict(str(source), "lexicon", str(tmp_path / "link.csv"), language="pt")
    assert source.read_bytes() == before


def test_predicted_labels_import_to_the_same_score(flows, tmp_path):
    records = [
        r | {"split": "test" if i % 3 else "train"}
        for i, r in enumerate(demo_rows(150, unique("x")))
    ]
    corpus, output = ingest_rows(flows, tmp_path, records, language="eo"), str(tmp_path / "out.csv")
    flows.benchmark(corpus, ["tfidf"])
    flows.predict(str(tmp_path / f"{corpus}.csv"), "tfidf", output, trained_on=corpus)
    flows.import_predictions(output, corpus, "again")
    flows.import_predictions(output, corpus, "gold", Layout(label_column="labels"))
    board = leaderboard(corpus)
    assert board["again"][6:12] == board["tfidf"][6:12]
    assert board["gold"].macro_f1 == 1


def test_from_a_spreadsheet_to_labelled_texts_on_the_command_line(shared, tmp_path):
    cells = [(r["labels"].replace("|", ", "), r["text"].replace('"', "")) for r in demo_rows(80)]
    lines = [f'{labels};"{text}";web' for labels, text in cells]
    content = "\r\n".join(["Minha pesquisa;;", "Sentimento;Frase;Origem", *lines])
    (tmp_path / "dados.csv").write_bytes(content.encode("cp1252", "ignore"))
    columns = ["--text-column", "frase", "--label-column", "sentimento"]
    health = shared.run(
        "ingest", "dados.csv", "--name", "planilha", "--language", "pt", *columns, cwd=tmp_path
    )
    assert "80 texts, multi-label" in health and "Duplicates: 0 exact" in health
    assert "planilha" in shared.run("list", "corpora")
    shared.run(
        "predict", "dados.csv", "-d", "lexicon", *columns[:2], "--output", "out.jsonl", cwd=tmp_path
    )
    written = [
        json.loads(line) for line in (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    ]
    assert len(written) == 80 and written[0]["Origem"] == "web"
    imported = shared.run(
        "import-predictions",
        tmp_path / "out.jsonl",
        "--corpus",
        "planilha",
        "--detector",
        "mine",
        *columns[:2],
    )
    assert "mine" in imported and "always-present" in imported
