"""Files as people save them give the same corpus as a clean one."""

import csv
import io
import json
import unicodedata

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.corpus_spec import CorpusSpec
from affectbench.core.errors import UserError
from affectbench.corpora import readers
from affectbench.corpora.build import build_corpus
from helpers import file_spec

HEADER = ["id", "text", "label", "fonte"]
ROWS = [
    ["007", "Que alegria, não é?", "alegria", "São Paulo"],
    ["2", 'Ele disse “não”; "fiquei" com raiva', "raiva|medo", "blog"],
    ["3", "linha um\nlinha dois", "", "blog"],
    ["4", "null", "neutro", "NA"],
    ["5", "007", "joy", ""],
    ["6", "=1+1", "Alegria; MEDO", "12"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(sheets, top=0, left=0):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(
                    top + number, left, [int(c) if c in ("2", "12") else c for c in row]
                )
    return content.getvalue()


def parquet():
    content = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(content)
    return content.getvalue()


def read(folder, name, content, **fields):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return build_corpus(file_spec(folder / name, **fields))


CLEAN = delimited([HEADER, *ROWS], lineterminator="\n")
TITLED = [["Pesquisa, 2025", "", "", ""], [], HEADER, *ROWS[:2], ["", "", "", ""], *ROWS[2:], []]
BRAZILIAN = delimited(TITLED, delimiter=";")
LISTS = [r | {"label": r["label"].split("|") if r["label"] else None} for r in RECORDS]
SAVED = {
    "excel-br.csv": BRAZILIAN.encode("cp1252"),
    "excel-bom.csv": BRAZILIAN.encode("utf-8-sig"),
    "sep-line.csv": "sep=;\r\n" + BRAZILIAN,
    "crlf.CSV": CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "quoted.csv": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "spare-columns.csv": delimited([["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "portuguese.csv": delimited([["ID", " Texto ", "Emoção", "fonte"], *ROWS], delimiter="|"),
    "tabs.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "unicode-text.txt": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "plain.xlsx": workbook({"Dados": [HEADER, *ROWS]}),
    "titled.xlsx": workbook({"Leia-me": [["Sobre"]], "Dados": TITLED}, top=2, left=1),
    "records.json": json.dumps(LISTS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}, ensure_ascii=False).encode(
        "utf-8-sig"
    ),
    "columns.json": json.dumps({k: {str(i): r[k] for i, r in enumerate(RECORDS)} for k in HEADER}),
    "split.json": json.dumps({"columns": HEADER, "data": ROWS}),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "sparse.jsonl": "\r\n\r\n".join(json.dumps({k: v for k, v in r.items() if v}) for r in LISTS),
    "list.jsonl": json.dumps(RECORDS, indent=1),
    "[typed].parquet": parquet(),
}


def test_the_clean_file(tmp_path):
    corpus = read(tmp_path, "a.csv", CLEAN)
    assert corpus.items.select("item_id", "text").rows() == [tuple(row[:2]) for row in ROWS]
    assert [json.loads(a)["fonte"] for a in corpus.items["attributes"]] == [
        r[3] or None for r in ROWS
    ]
    assert (corpus.task.emotions, corpus.task.single_label) == (("anger", "fear", "joy"), False)
    assert corpus.gold.tolist() == [
        [0, 0, 1],
        [1, 1, 0],
        [-1, -1, -1],
        [0, 0, 0],
        [0, 0, 1],
        [0, 1, 1],
    ]


@pytest.mark.parametrize("name", SAVED)
def test_other_ways_of_saving_it(tmp_path, name):
    assert (
        read(tmp_path, name, SAVED[name]).content_hash()
        == read(tmp_path, "a.csv", CLEAN).content_hash()
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '"Olá", disse; ela\r\n\r\nfim, enfim'),
        ("a.csv", 'texto\r\n"""Olá"", disse; ela"\r\nfim, enfim\r\n'),
        ("a.tsv", 'text\tx\n"Olá", disse; ela\t1\nfim, enfim\t2\n'),
        ("a.json", json.dumps(['"Olá", disse; ela', "fim, enfim"])),
    ],
)
def test_texts_without_labels_or_ids(tmp_path, name, content):
    corpus = read(tmp_path, name, content)
    assert corpus.items.select("item_id", "text").rows() == [
        ("1", '"Olá", disse; ela'),
        ("2", "fim, enfim"),
    ]
    assert corpus.task.emotions == ()


TEXTS = st.text("ab ,;|\t\"'\\\nçã😀", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    st.lists(TEXTS, min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_text_survives_a_csv_file(tmp_path, texts, delimiter, encoding):
    content = delimited([["text", "n"], *([text, "1"] for text in texts)], delimiter=delimiter)
    assert read(tmp_path, "a.csv", content.encode(encoding)).items["text"].to_list() == texts


@pytest.mark.parametrize(
    ("content", "fields", "emotions", "single_label", "gold"),
    [
        (
            "text,label\na,RAIVA\nb,Neutro\nc,",
            {},
            "anger neutral",
            True,
            [[1, 0], [0, 1], [-1, -1]],
        ),
        ("text,label\na,raiva\nb,neutro", {"labels": "multi"}, "anger", False, [[1], [0]]),
        ("text,labels\na,\"['joy', 'confianca']\"\nb,[]", {}, "joy trust", False, [[1, 1], [0, 0]]),
        ("text,label\na,medo e raiva\nb,medo", {}, "anger fear", False, [[1, 1], [0, 1]]),
        (
            "text;Medo;Alegria\na;Sim;NÃO\nb;1,0;TRUE\nc;;0",
            {},
            "fear joy",
            False,
            [[1, 0], [1, 1], [-1, 0]],
        ),
        ("text,fear,joy\na,1,0\nb,0,1", {}, "fear joy", True, [[1, 0], [0, 1]]),
        ("text,Saudade\na,1\nb,0", {"label_columns": ["saudade"]}, "saudade", False, [[1], [0]]),
        (
            "text,label\na,bom\nb,Muito  Ruim",
            {"emotions": ["muito ruim", "bom"]},
            "muito-ruim bom",
            True,
            [[0, 1], [1, 0]],
        ),
        (
            "text,label\na,0\nb,1.0",
            {"label_map": {"0": "medo", "1": "joy"}},
            "fear joy",
            True,
            [[1, 0], [0, 1]],
        ),
        ("text,label\na,whatever", {"labels": "none"}, "", False, [[]]),
    ],
)
def test_labels(tmp_path, content, fields, emotions, single_label, gold):
    corpus = read(tmp_path, "a.csv", content, **fields)
    assert [name.replace(" ", "-") for name in corpus.task.emotions] == emotions.split()
    assert (corpus.task.single_label, corpus.gold.tolist()) == (single_label, gold)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "frase;label\noi;joy", r"a.csv has no column 'text'.*frase, label"),
        (
            "a.csv",
            "Título\n\ntext,label\na,joy\nb,alegira",
            r"a.csv, row 5: unknown label 'alegira'",
        ),
        ("a.csv", "id,text\n7,a\n8,b\n7,c", r"row 4: the id '7' is repeated; row 2"),
        ("a.csv", "id,text\n7,a\n,b", r"row 3: the id in column 'id' is empty"),
        ("a.csv", "text,label\na,joy\noi, tudo bem,joy", r"row 3: 3 cells.*tudo bem"),
        ("a.csv", "id,text,label\n1,a", r"row 2: 2 cells under a header of 3"),
        ("a.csv", 'text,label\n"open,joy\nb,joy\n', r"row 2: a quote is not closed"),
        ("a.csv", "text,joy\na,2", r"row 2: '2' in column 'joy'"),
        ("a.csv", "text,split\na,treino\nb,prova", r"row 3: 'prova'"),
        ("a.csv", "text,text\na,b", "two columns named 'text'"),
        ("a.csv", "text,label\n", "no rows of data"),
        ("a.csv", "text\n" + "a" * 100_001, "row 2: the text is over the limit"),
        ("a.txt", "a" * 6_000_000, "line 1: over the limit"),
        ("a.csv", "text\ncoração, ação e emoção à mão".encode("mac_roman"), "--encoding"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "row 2: not JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": "cut \\ud83d"}', "row 2: half an emoji"),
        ("a.xlsx", "not a workbook", "cannot be opened as a workbook"),
        (
            "a.xlsx",
            workbook({"A": [HEADER, *ROWS], "B": [HEADER]}),
            "sheets A, B. Choose with --sheet",
        ),
        (
            "a.xlsx",
            workbook({"A": [["text", "label"], ["a", "x"]]}, top=3),
            "row 5: unknown label 'x'",
        ),
        ("a.parquet", "not parquet", "cannot be read as Parquet"),
        ("a.docx", "x", "must end in one of"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_the_place_and_the_value(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(readers.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="over the limit"):
        build_corpus(file_spec(tmp_path / "big.csv"))


def test_a_named_encoding_and_split_files(tmp_path):
    (tmp_path / "a.csv").write_bytes("Texto\nação".encode("mac_roman"))
    (tmp_path / "b.csv").write_text("texto\nfim")
    files = [
        {"path": str(tmp_path / "a.csv"), "split": "train", "encoding": "mac_roman"},
        {"path": str(tmp_path / "b.csv"), "split": "test"},
    ]
    corpus = build_corpus(CorpusSpec(name="x", language="pt", files=files))
    assert corpus.items.select("text", "split").rows() == [("ação", "train"), ("fim", "test")]
