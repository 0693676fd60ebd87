import json
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.core.corpus_spec import Layout, SourceFile
from affectbench.core.errors import UserError
from affectbench.corpora.sheets.instructions import instructions
from affectbench.corpora.sheets.matching import Keys, match_rows
from affectbench.corpora.sheets.reading import annotators_of, open_sheet, read_answers, votes_of
from affectbench.corpora.sheets.writing import Sheet, write_sheet

EMOTIONS = ("anger", "joy")
TEXTS = {
    "007": "=1+1 que ódio",
    "1377000000000000123": "@ana amei 😍\nde verdade",
    "3": "😡😡",
    "4": "<r>não sei</r>",
    "5": "'tá bom então",
}
KNOWN = pl.DataFrame(
    {"item_id": [*TEXTS], "text": [*TEXTS.values()], "text_id": range(5), "is_drawn": True}
)


def votes(path, content=None, single_label=False, **layout):
    if content:
        path.write_text(content, "utf-8")
    table, task = (
        open_sheet(SourceFile(path=str(path))),
        DetectionTask("pt", EMOTIONS, single_label),
    )
    text_ids = match_rows(table, Keys.of(table), KNOWN, (), "mine")
    answers = read_answers(table, Layout(**layout), task, EMOTIONS)
    found = votes_of(table, text_ids, annotators_of(table, None), answers)
    return {
        (text_id, who, emotion): int(present) for text_id, who, emotion, present in found.rows()
    }


def written(path):
    return write_sheet(path, Sheet([*TEXTS.items()], EMOTIONS, instructions(EMOTIONS, "pt", False)))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json"])
def test_each_row_of_a_sheet_finds_its_text_again(tmp_path, suffix):
    sheet, *beside = written(tmp_path / f"sheet{suffix}")
    table = open_sheet(SourceFile(path=str(sheet)))
    assert match_rows(table, Keys.of(table), KNOWN, (), "mine") == [0, 1, 2, 3, 4]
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
        assert "(raiva)" in beside[0].read_text("utf-8")
        assert suffix == ".json" or "'=1+1" in sheet.read_text("utf-8")


def test_label_studio_asks_a_question_for_each_emotion_and_its_export_comes_back(tmp_path):
    tasks, interface = written(tmp_path / "tasks.json")
    asked = [each.get("name") for each in ElementTree.parse(interface).iter("Choices")]
    exported = [
        task | {"id": 90 + n, "annotations": []}
        for n, task in enumerate(json.loads(tasks.read_bytes()))
    ]
    for who, answers in ((1, "10"), (2, "11")):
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
        (text, emotion): said
        for (text, _, emotion), said in votes(tmp_path / "s.csv", content).items()
    }
    assert found == {(0, "anger"): 1, (0, "joy"): 0, (1, "anger"): 0, (1, "joy"): 1}


@pytest.mark.parametrize(
    ("rows", "said"),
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
def test_a_sheet_with_two_readings_is_refused(tmp_path, rows, said):
    with pytest.raises(UserError, match=said):
        votes(tmp_path / "s.csv", f"id,text,anger,joy\n{rows}\n")


def test_a_single_label_corpus_takes_one_label_for_each_text(tmp_path):
    with pytest.raises(UserError, match="row 2: this corpus needs one 1"):
        votes(tmp_path / "s.csv", "id,text,anger,joy\n3,😡😡,1,1\n", single_label=True)


def test_blanks_count_as_absent_only_in_rows_that_were_read(tmp_path):
    ticks = "id,anger,joy\n" + "007,1,\n" * 20 + "3,,\n"
    found = votes(tmp_path / "s.csv", ticks, blanks="absent")
    assert list(found.values()) == [1, 0, 0, 0]
    with pytest.raises(UserError, match=r"row 22 .*nobody got to them"):
        votes(tmp_path / "s.csv", ticks + "4,,\n5,,\n007,1,\n", blanks="absent")
