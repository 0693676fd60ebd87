"""Labels as people and tools write them."""

import json

import pytest

from affectbench.benchmarking.groupings import grouping_spec
from affectbench.core.errors import UserError
from affectbench.core.labels import PORTUGUESE, emotion_name
from affectbench.corpora.references import corpus_spec
from affectbench.workspace.spec_files import catalog_names
from helpers import labels_of, read, write_csv

NAMES = {"label_names": ["anger", "joy", "sadness"]}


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
            "text;Medo;Alegria\na;Sim;NÃO\nb;1,0;TRUE\nc;;0\nd;0;0",
            {},
            "fear joy",
            False,
            [[1, 0], [1, 1], [-1, 0], [0, 0]],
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


def cells(folder, values, **fields):
    records = [{"text": f"text {n}", "label": value} for n, value in enumerate(values)]
    return read(folder, "a.csv", write_csv(folder / "b.csv", records).read_bytes(), **fields)


@pytest.mark.parametrize(
    "cell",
    [
        *("anger#sadness", "sadness anger", "['anger' 'sadness']", "['anger'\n 'sadness']"),
        *(
            "('anger', 'sadness')",
            "{anger,sadness}",
            'c("anger", "sadness")',
            "{'anger', 'sadness'}",
        ),
        *("array(['anger', 'sadness'], dtype='<U7')", "[np.str_('anger'), np.str_('sadness')]"),
        *('{"choices": ["anger", "sadness"]}', '[{"label": "anger"}, {"label": "sadness"}]'),
        *("2,0", "[0, 2]", "[0 2]", "0 2", "[0.0, 2.0]"),
    ],
)
def test_a_list_in_any_spelling(tmp_path, cell):
    assert labels_of(cells(tmp_path, [cell, "1"], **NAMES)) == ["anger sadness", "joy"]


@pytest.mark.parametrize(
    ("values", "fields", "expected"),
    [
        (["[1, 0, 1]", "[0, 1, 0]", ""], NAMES, ["anger sadness", "joy", "?"]),
        (["[1. 0. 1.]", "[0. 0. 0.]"], NAMES, ["anger sadness", ""]),
        (["1,0,1", "0,1,0"], NAMES, ["anger sadness", "joy"]),
        (["[true, false, true]", "[False, True, False]"], NAMES, ["anger sadness", "joy"]),
        (["[1, 0]", "[0, 1]"], {"label_map": {"0": "anger", "1": "joy"}}, ["anger", "joy"]),
        (["[3, 0, 0]", "[0, 1, 2]"], NAMES | {"present_from": 2}, ["anger", "sadness"]),
        (["[0, 1]", "[1]"], NAMES, ["anger joy", "joy"]),
        (["2,0", "0,0", "1,00"], NAMES, ["sadness", "anger", "joy"]),
        (['{"joy": 1, "fear": 0}', '{"joy": 0, "fear": null}'], {}, ["joy", "?fear"]),
        (["0", "1", "-1"], NAMES | {"cell_values": {"-1": "not annotated"}}, ["anger", "joy", "?"]),
        (["1", "0", ""], {"emotions": ["raiva"]}, ["anger", "", "?"]),
        (["joy", "", "n/a"], {"blanks": "absent"}, ["joy", "", "?"]),
        (["joy", "[]"], {"blanks": "unannotated"}, ["joy", "?"]),
        (["admiração", json.dumps(["decepção"])], {}, ["admiration", "disappointment"]),
    ],
)
def test_vectors_numbers_and_blanks_in_one_column(tmp_path, values, fields, expected):
    assert labels_of(cells(tmp_path, values, **fields)) == expected


@pytest.mark.parametrize(
    ("values", "fields", "message"),
    [
        (["[1, 0, 0]", "[0, 1, 0]"], {}, "vector of 3.*\n.*--label-names"),
        (["[1, 0, 0]", "[0, 1]"], NAMES, "row 3.*vector of 2"),
        (["joy", "."], {}, "unknown label '.'"),
        (["0", "1"], {}, "--label-names"),
        (['{"joy": 0.9, "fear": 0.1}'], {}, "--present-from"),
    ],
)
def test_cells_with_two_readings_or_none(tmp_path, values, fields, message):
    with pytest.raises(UserError, match=message):
        cells(tmp_path, values, **fields)


TICKS, VOTES = "text,joy,fear\na,x,\nb,,✓\nc,,", "text,a1,a2\na,1,0\nb,0,0\nc,,0"
AS_ANGER = {"label_columns": ["a1", "a2"], "label_map": {"a1": "anger", "a2": "anger"}}


@pytest.mark.parametrize(
    ("content", "fields", "message", "settled", "expected"),
    [
        (
            TICKS,
            {},
            "--blanks absent, or --blanks unannotated",
            {"blanks": "absent"},
            ["joy", "fear", ""],
        ),
        (
            TICKS,
            {},
            "no cell says absent",
            {"blanks": "unannotated"},
            ["?fear joy", "fear ?joy", "?"],
        ),
        (
            "text,joy\na,0\nb,1\nc,3",
            {},
            "--present-from 1",
            {"present_from": 1},
            ["", "joy", "joy"],
        ),
        (VOTES, AS_ANGER, "--annotator-columns a1,a2", {"combine": "any"}, ["anger", "", "?"]),
        (
            "text,e1,e2\na,joy,fear\nb,fear,",
            {"label_columns": ["e1", "e2"]},
            "--combine any",
            {"combine": "any"},
            ["fear joy", "fear"],
        ),
        (
            "text,emotion,value\na,joy,1\na,fear,0",
            {},
            "may deny",
            {"where": "value = '1'"},
            ["joy"],
        ),
        ("text,label,emotion\na,joy,fear", {}, "both", {"label_column": "emotion"}, ["fear"]),
        ("text,label,fear\na,joy,1", {}, "different labels", {"label_column": "label"}, ["joy"]),
    ],
)
def test_columns_with_two_readings_name_the_option(
    tmp_path, content, fields, message, settled, expected
):
    with pytest.raises(UserError, match=message):
        read(tmp_path, "a.csv", content, **fields)
    assert labels_of(read(tmp_path, "a.csv", content, **fields | settled)) == expected


def test_no_labels_are_read_when_none_is_asked_for_beside_label_columns(tmp_path):
    corpus = read(tmp_path, "a.csv", "text,joy\na,1\nb,0", labels="none", label_columns=["joy"])
    assert corpus.task.emotions == () and corpus.attribute_names() == ["joy"]


def test_requiring_an_emotion_that_no_text_has_is_refused(tmp_path):
    with pytest.raises(UserError, match="no text has an emotion, so --require-emotion would drop"):
        read(tmp_path, "a.csv", "text,joy\na,0\nb,0", require_emotion=True)


def test_no_column_of_flags_is_left_out_without_a_word(tmp_path, notices):
    content = "text,joy,shame,Vergonha,schadenfreude,hope\na,1,0,0,1,Arkansas\nb,0,1,1,0,Maine"
    assert read(tmp_path, "a.csv", content).task.emotions == ("joy", "shame", "vergonha")
    assert "not as emotions: schadenfreude." in notices[-1]
    read(tmp_path, "a.csv", content, emotions=["joy"])
    assert "not as emotions: shame, Vergonha." in notices[-1]


def test_every_catalog_label_has_its_portuguese_name():
    specs = [corpus_spec(name) for name in catalog_names("corpora")]
    labels = {e for s in specs for e in (*s.emotions, *s.label_names, *s.label_map.values())}
    labels |= {group for name in catalog_names("groupings") for group in grouping_spec(name).groups}
    assert len(labels) > 30
    assert all(emotion_name(PORTUGUESE[label].upper()) == label for label in labels)


def test_where_says_how_to_compare_and_that_works(tmp_path):
    def kept(where):
        content = "text,n,day\na,10,2024-01-21\nb,9,2024-01-03\nc,n/a,\n"
        return read(tmp_path, "a.csv", content, where=where).items["text"].to_list()

    for wrong in ("n > 9", "cast(n AS int) > 9", "day IS NULL"):
        with pytest.raises(UserError, match=r"where.*\nAll cells are text"):
            kept(wrong)
    assert kept("try_cast(n AS double) > 9") == kept("day > '2024-01-20'") == ["a"]
    assert kept("coalesce(day, '') = ''") == ["c"]
