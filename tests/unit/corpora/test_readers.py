"""Files as people save them give the same corpus as a clean one."""

import csv
import io
import json
import unicodedata

import polars as pl
import pytest
import xlsxwriter

from affectbench.core.errors import UserError
from affectbench.corpora import readers
from affectbench.corpora.building.build import build_corpus
from helpers import file_spec, labels_of, read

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
        ("a.csv", "id,text,label\n1,a,joy\n2,joy", r"row 3: 2 cells for 3 columns"),
        ("a.csv", "id,text,label\n1,a,joy\n2,one line\nand another,joy", r"row 4: 2 cells"),
        ("a.csv", "text,label\na;joy\nb;joy", r"row 2: 1 cell for"),
        (
            "a.csv",
            'text,label\n"a, b",joy\n"open,joy\nb,joy\n',
            r"row 3: a quote is not closed.*open,joy",
        ),
        ("a.tsv", 'text\n"Never\nfine\n27"', "row 2: its quotes"),
        ("a.csv", 'text,label\n"open,joy\nb,fear', "row 2: a quote is not closed"),
        ("a.tsv", 'text\tlabel\n"I felt fear\tjoy\nand more"\tjoy', "row 2: its quotes"),
        ("a.tsv", 'text\tby\n"Never\tana\n27"\trui', "row 2: its quotes"),
        ("a.tsv", 'text\tlabel\n"Bom dia"\tjoy\nfim\tjoy', "row 2: its quotes"),
        ("a.tsv", 'text\tlabel\n"a ""b"""\tjoy\n"Bom dia" disse\tjoy', "row 3.*Bom dia"),
        ("a.tsv", 'text\tx\n"""a"""\t1\nfull 27"\t2', "row 2: its quotes"),
        ("a.csv", 'text,label\n"a \\"b\\" c",joy', "--quoting backslash"),
        (
            "a.tsv",
            "The bus left again\t0\tk1\nFresh bread\t0,2\tk2",
            "no header.*--columns text,label",
        ),
        ("a.txt", "the bus left;anger\nfresh bread;joy", "no header.*--columns text,label"),
        ("a.txt", "the bus left, anger\nfresh bread, joy", "no header"),
        ("a.txt", "ID\tTweet\tjoy\na1\tfine\t1", "--text-column with one of: ID, Tweet"),
        ("a.txt", '"text" "label"\n"a b" "joy"', "names of columns.*--delimiter"),
        ("a.tsv", 'n\ttext\n1\t"a"\n2\t"b"\n3\t"said "no" to me"', "row 4: its quotes"),
        ("a.csv", "Texto\ntext,label\na,joy", "row 1 or row 2.*--header-row"),
        ("a.csv", "text,texto\none,um", "both 'text' and 'texto'.*--text-column"),
        ("a.csv", "id,text\n1.35E+18,a\n1.36E+18,b", "rounded by a spreadsheet.*\n.*--row-numbers"),
        ("a.xlsx", workbook({"A": [["id", "text"], [1.35012345678901e18, "a"]]}), "rounded"),
        ("a.csv", "text\nfine".encode("utf-16-le"), "--encoding"),
        ("a.csv", b"\xef\xbb\xbftext\ncaf\xe9", "cannot be read as utf-8"),
        ("a.json", '{"a": [{"text": "x"}], "b": [{"text": "y"}]}', "--records: a, b"),
        ("a.json", '[{"text": "x", "text": "y"}]', "'text' is repeated"),
        ("a.json", '[{"text": {"pt": "x"}}]', "not text"),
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


STRAYS = ['"Never again, I told him', "Fresh bread", 'A full 27"']


@pytest.mark.parametrize(
    ("name", "content", "fields", "texts"),
    [
        ("a.csv", "text\nquiz🎶🎶🎶🎵🎵🎵\ncafé", {}, ["quiz🎶🎶🎶🎵🎵🎵", "café"]),
        ("a.tsv", "text\tlabel\n" + "".join(f"{text}\tjoy\n" for text in STRAYS), {}, STRAYS),
        ("a.tsv", "id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(STRAYS)), {}, STRAYS),
        ("a.csv", 'text,label\n"open,joy\nb,fear', {"quoting": "none"}, ['"open', "b"]),
        ("a.csv", "text,label\na\rb,joy\n", {}, ["a\nb"]),
        ("a.csv", 'id,text\n10,"Never\n11,fine\n12,27"', {}, ["Never\n11,fine\n12,27"]),
        ("a.csv", 'text,x\n"C:\\""a"" b",1', {}, ['C:\\"a" b']),
        ("a.csv", '"text","x"\n"NA",1\nNA,2\n"b",NA', {}, ["NA", "b"]),
        ("a.tsv", 'text\tx\n"Bom dia"\t1\num "oi"\t2', {}, ['"Bom dia"', 'um "oi"']),
        ("a.tsv", 'text\tx\n"Sim, claro"\t1\nfim\t2', {}, ["Sim, claro", "fim"]),
        ("a.csv", 'text,label\n"Bom dia, amor\nfim",joy', {}, ["Bom dia, amor\nfim"]),
        ("a.csv", 'text\n"a\nb"', {"quoting": "standard"}, ["a\nb"]),
        ("a.csv", 'text\n"a\nb"', {"quoting": "none"}, ['"a', 'b"']),
        ("a.csv", 'text,x\n"a, \\"b\\" c",1', {"quoting": "backslash"}, ['a, "b" c']),
        ("a.csv", "id,text,label,note\n1,a,joy,x\n2,b,joy\n3,c", {}, ["a", "b", "c"]),
        ("a.csv", "text,x\r\r\na,1\r\r\nb,2\r\r\n", {}, ["a", "b"]),
        ("a.csv", "text,x\na,1\n\ufefftext,x\nb,2", {}, ["a", "b"]),
        ("a.csv", "Text, and more\ntext;label\na;joy", {}, ["a"]),
        ("a.csv", "Texto\ntext,label\na,joy", {"header_row": 2}, ["a"]),
        ("a.csv", "text:x\na,b:1", {"delimiter": ":"}, ["a,b"]),
        ("a.txt", "ID\tTweet\tjoy\na1\tfine\t1", {"text_column": "Tweet"}, ["fine"]),
        ("a.txt", "id,text\n1,a\n2,b", {}, ["a", "b"]),
        (
            "a.txt",
            "one, two;joy\nthree;fear",
            {"columns": ["text", "label"]},
            ["one, two", "three"],
        ),
        ("a.txt", '"a";joy\nb;fear', {"columns": ["text"]}, ['"a";joy', "b;fear"]),
        (
            "a.txt",
            "first\nCall, text, or write\nlast",
            {},
            ["first", "Call, text, or write", "last"],
        ),
        (
            "a.xlsx",
            workbook({"A": [["a", "joy"], ["b", "joy"]]}),
            {"columns": ["text", "label"]},
            ["a", "b"],
        ),
        ("a.json", '[["a", "joy"], ["b", "joy"]]', {"columns": ["text", "label"]}, ["a", "b"]),
        ("a.json", '{"a": [{"text": "x"}], "b": [{"text": "y"}]}', {"records": "b"}, ["y"]),
        ("a.csv", "id,text\n1.35E+18,a\n1.35E+18,b", {"row_numbers": True}, ["a", "b"]),
        ("a.csv", "text\nação".encode("mac_roman"), {"encoding": "mac_roman"}, ["ação"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_one_reading_or_the_one_that_an_option_names(tmp_path, name, content, fields, texts):
    assert read(tmp_path, name, content, **fields).items["text"].to_list() == texts


def test_what_was_assumed_is_said(tmp_path, notices):
    read(tmp_path, "a.csv", "Título\ntext,label\ncafé,joy\nfim".encode("cp1252"))
    said = " ".join(notices)
    assert "Windows-1252" in said and "row 2 is the header" in said and "1 row ends early" in said
    notices.clear()
    read(tmp_path, "a.csv", "text\ncafé")
    assert not notices


def test_utf8_stays_utf8_where_the_sample_ends_inside_a_character(tmp_path, monkeypatch):
    for size in range(12, 20):
        monkeypatch.setattr(readers.decoding, "_SAMPLE_BYTES", size)
        for encoding in ("utf-8", "utf-16"):
            found = read(tmp_path, "a.csv", "text\né 😀😀😀😀".encode(encoding))
            assert found.items["text"].to_list() == ["é 😀😀😀😀"]


def test_a_label_that_is_merged_down_a_column_holds_for_each_row(tmp_path):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["text", "label"])
        sheet.write_column("B3", ["a", "b", "c"])
        sheet.merge_range("C3:C4", "joy")
    assert labels_of(read(tmp_path, "a.xlsx", content.getvalue())) == ["joy", "joy", "?"]
