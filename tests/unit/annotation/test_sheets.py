import json
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
import pytest

from affectbench.annotation.sheets.instructions import build_instructions
from affectbench.annotation.sheets.matching import KnownTexts, RowKeys, TextIndex, match_rows
from affectbench.annotation.sheets.reading import (
    build_votes,
    open_sheet,
    read_annotators,
    read_answers,
)
from affectbench.annotation.sheets.writing import BlankSheet, instructions_file, write_sheet
from affectbench.core.codebook import built_in_codebook
from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import UserError
from affectbench.corpora.spec import Layout, SourceFile

EMOTIONS = ("anger", "joy")
TEXTS = {
    "007": "=1+1 que ódio",
    "1377000000000000123": "@ana amei 😍\nde verdade",
    "3": "😡😡",
    "4": "<r>não sei</r>",
    "5": "'tá bom então",
}
DRAWN = pl.DataFrame({"item_id": [*TEXTS], "text": [*TEXTS.values()], "text_id": range(5)})
KNOWN = KnownTexts(TextIndex(), TextIndex(DRAWN))


def votes(path, content=None, single_label=False, **layout):
    if content:
        path.write_text(content, "utf-8")
    table, task = (
        open_sheet(SourceFile(path=str(path))),
        DetectionTask("pt", EMOTIONS, single_label),
    )
    text_ids = match_rows(table, RowKeys.from_table(table), KNOWN, (), "mine")
    answers = read_answers(table, Layout(**layout), task, EMOTIONS).flags
    found = build_votes(table, text_ids, read_annotators(table, None), answers)
    return {
        (text_id, who, emotion): int(present) for text_id, who, emotion, present in found.rows()
    }


def written(path):
    codebook = built_in_codebook(EMOTIONS, "pt")
    instructions = build_instructions(codebook, EMOTIONS, single_label=False)
    sheet = BlankSheet([*TEXTS.items()], codebook, EMOTIONS, instructions)
    write_sheet(path, sheet)
    return path, (instructions_file(path, sheet) or (None, None))[1]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json"])
def test_each_row_of_a_sheet_finds_its_text_again(tmp_path, suffix):
    sheet, beside = written(tmp_path / f"sheet{suffix}")
    table = open_sheet(SourceFile(path=str(sheet)))
    assert match_rows(table, RowKeys.from_table(table), KNOWN, (), "mine") == [0, 1, 2, 3, 4]
    assert table.columns == ["id", "text", *EMOTIONS][: 2 if suffix == ".json" else 4]
    if suffix == ".xlsx":
        with ZipFile(sheet) as parts:
            cells, words = (
                parts.read(f"xl/{n}.xml").decode() for n in ("worksheets/sheet1", "sharedStrings")
            )
        assert (
            "<f>" not in cells and 'sqref="C2:D6"><formula1>"0,1"' in cells and "(raiva)" in words
        )
    else:
        assert "(raiva)" in beside
        assert suffix == ".json" or "'=1+1" in sheet.read_text("utf-8")


def test_label_studio_asks_a_question_for_each_emotion_and_its_export_comes_back(tmp_path):
    tasks, interface = written(tmp_path / "tasks.json")
    page = ElementTree.fromstring(interface)
    asked = [each.get("name") for each in page.iter("Choices")]
    # The key 1 ticks the first choice, and the text stands before every heading.
    yes, no = (each.get("value") for each in page.find(".//Choices"))
    assert (yes, no) == ("sim", "não")
    assert next(each.tag for each in page.iter() if each.tag not in ("View", "Style")) == "Text"
    exported = [
        task | {"id": 90 + n, "annotations": []}
        for n, task in enumerate(json.loads(tasks.read_bytes()))
    ]
    for who, answers in ((1, (yes, no)), (2, (yes, yes))):
        result = [
            {"from_name": e, "value": {"choices": [a]}} for e, a in zip(asked, answers, strict=True)
        ]
        exported[2]["annotations"].append({"id": who, "completed_by": who, "result": result})
    assert votes(tmp_path / "export.json", json.dumps(exported)) == {
        **{(2, "1", "anger"): 1, (2, "1", "joy"): 0, (2, "2", "anger"): 1, (2, "2", "joy"): 1}
    }


@pytest.mark.parametrize(
    "content",
    [
        'Texto;ID;Alegria;Raiva;obs\n"@ana amei ??\r\nde verdade";1,377E+18;sim;não;\n#NAME?;007;0;1,0;hm\n??;3;;;',
        'id,text,anger,joy,annotator,annotation_id\n3,=1+1 que ódio,1,0,1,1\n4,"@ana amei 😍\nde verdade",0,1,1,2',
        "id,anger,joy\n007,1,0\n1377000000000000123,0,1\n",
        'text,labels\n=1+1 que ódio,raiva\n"@ana amei 😍\nde verdade",joy\n',
    ],
)
def test_a_sheet_that_a_spreadsheet_or_a_person_has_changed(tmp_path, content):
    content += "\n<r>não sei</r>;4;;;\ntá bom então;5;;;" * (";" in content)
    found = {
        (text, emotion): present
        for (text, _, emotion), present in votes(tmp_path / "s.csv", content).items()
    }
    assert found == {(0, "anger"): 1, (0, "joy"): 0, (1, "anger"): 0, (1, "joy"): 1}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("3,outra coisa,1,0\n4,mais uma,0,1", "is not a sheet of mine"),
        ("4,😡😡,1,0\n3,<r>não sei</r>,0,1", "row 2 .*another text's"),
        (
            "3,😡😡,1,0\n4,<r>não sei</r>,0,1\n5,nada a ver com isso,0,0",
            "row 4: this text is not in",
        ),
        ("3,😡😡,1,\n4,<r>não sei</r>,,1", "--blanks absent"),
        ("3,😡😡,1,\n4,<r>não sei</r>,,1\n5,'tá bom então,0,0", "--blanks absent"),
        ("007,,,\n4,<r>não sei</r>,,\n5,'tá bom então,,\n3,😡😡,1,0", "row 2 .*may stand for 0s"),
        ("3,😡😡,1,0\n3,😡😡,0,0", "other labels"),
        ("3,😡😡,2,0", "'2' in column 'anger' is not 0/1"),
    ],
)
def test_a_sheet_with_two_readings_is_refused(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        votes(tmp_path / "s.csv", f"id,text,anger,joy\n{rows}\n")


LOOKALIKES = [
    ("Eu não gostei do produto que chegou", "Eu gostei do produto que chegou"),
    ("😡😡😡", "😍😍😍"),
    ("Какой ужасный день", "Какой прекрасный день"),
    ("Chegou o produto 😡", "Chegou o produto 😍"),
    ("Chegou o produto :(", "Chegou o produto :)"),
    ("今天很难过", "今天很开心"),
    ("Nota 1 para o produto", "Nota 10 para o produto"),
]


def matched(path, texts, cells, is_drawn):
    known = pl.DataFrame({"text": texts, "is_drawn": is_drawn}).with_row_index("text_id")
    known = known.with_columns(item_id=pl.col("text_id").cast(pl.String))
    known.select(id="item_id", text=pl.Series(cells), joy=1).write_csv(path)
    table = open_sheet(SourceFile(path=str(path)))
    both = KnownTexts(TextIndex(known.filter(is_drawn=False)), TextIndex(known.filter("is_drawn")))
    return match_rows(table, RowKeys.from_table(table), both, (), "mine")


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_text_that_only_looks_like_its_ids_is_refused(tmp_path, is_drawn):
    same = [f"um texto igual, o {n}º" for n in range(7)]
    texts, cells = ([*same, *each] for each in zip(*LOOKALIKES, strict=True))
    with pytest.raises(UserError, match=r"such rows: 7, 8, 9, 10, 11, 12, 13\."):
        matched(tmp_path / "s.csv", texts, cells, is_drawn)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.encode("cp1252", "replace").decode("cp1252"),
        lambda text: text.encode("ascii", "replace").decode().replace("?", "??"),
        lambda text: text.encode().decode("cp1252", "replace"),
        lambda text: text.replace("\n", "  ").replace("...", "…").upper(),
    ],
)
def test_what_saving_does_to_a_text_is_seen_through(tmp_path, damage):
    texts = ["Não gostei à toa...\nde novo 😡", "Gostei à toa...\nde novo 😍", "😡😡"]
    assert matched(tmp_path / "s.csv", texts, list(map(damage, texts)), True) == [0, 1, 2]


def test_a_single_label_corpus_takes_one_label_for_each_text(tmp_path):
    with pytest.raises(UserError, match="row 2: this corpus needs one 1"):
        votes(tmp_path / "s.csv", "id,text,anger,joy\n3,😡😡,1,1\n", single_label=True)


def test_blanks_count_as_absent_only_in_rows_that_were_read(tmp_path):
    ticks = "id,anger,joy\n" + "007,1,\n" * 20 + "3,,\n"
    found = votes(tmp_path / "s.csv", ticks, blanks="absent")
    assert list(found.values()) == [1, 0, 0, 0]
    with pytest.raises(UserError, match=r"row 22 .*nobody got to them"):
        votes(tmp_path / "s.csv", ticks + "4,,\n5,,\n007,1,\n", blanks="absent")
