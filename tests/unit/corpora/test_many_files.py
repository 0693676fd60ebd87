"""Several files, or a pattern, as one corpus."""

import json

import pytest

from affectbench.core.errors import UserError
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.spec import CorpusSpec
from helpers import labels_of


@pytest.fixture
def read_all(tmp_path):
    def read(contents, **fields):
        folder = tmp_path / "data [1]"
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, "utf-8")
        return build_corpus(
            CorpusSpec(name="x", language="en", files=[f"{folder}/**/*.*"], **fields)
        )

    return read


def test_a_file_for_each_day(read_all):
    days = {
        "day10.csv": "ID;Texto\n3;c\n2;b",
        "day2.csv": "id,text\n1,a\n2,b",
        "~$day2.xlsx": "lock",
    }
    items = read_all(days).items
    assert items.select("item_id", "text").rows() == [("1", "a"), ("2", "b"), ("3", "c")]
    assert [json.loads(a)["file"] for a in items["attributes"]] == ["day2", "day2", "day10"]


def test_a_quiet_day_is_left_out_and_named(read_all, notices):
    with pytest.raises(UserError, match="no rows of data"):
        read_all({"day1.csv": "", "day2.csv": "id,text\n"})
    assert read_all({"day3.csv": "id,text\n1,a"}).items["text"].to_list() == ["a"]
    assert "Left out, as they have no rows: day1.csv, day2.csv" in notices


@pytest.mark.parametrize(
    "names", [("myTrainData.csv", "teste.csv"), ("train/pt.csv", "test/pt.csv")]
)
def test_a_file_for_each_split(read_all, names):
    corpus = read_all(
        dict(zip(names, ["id,text,label\n1,a,joy", "id,text,emoção\n1,b,medo"], strict=True))
    )
    found = zip(corpus.items["text"], corpus.items["split"], labels_of(corpus), strict=True)
    assert sorted(found) == [("a", "train", "joy"), ("b", "test", "fear")]
    assert corpus.items["item_id"].n_unique() == 2


@pytest.mark.parametrize(
    ("contents", "fields", "expected"),
    [
        ({"alegria.txt": "a\nb", "fear.txt": "b\nc"}, {}, ["joy", "fear joy", "fear"]),
        ({"joy.txt": "a", "fear.txt": "b", "README.txt": "About"}, {}, ["fear", "joy"]),
        (
            {"fear.csv": "text,y\na,0\nb,1", "joy.csv": "text,y\na,1\nb,0"},
            {"label_column": "y"},
            ["joy", "fear"],
        ),
        (
            {"fear.csv": "text,p,q,r\na,0,0,1\nb,1,1,0", "joy.csv": "text,p,q,r\na,1,1,0\nb,0,0,1"},
            {"annotator_columns": list("pqr")},
            ["joy", "fear"],
        ),
        ({"bad.txt": "a", "good.txt": "b"}, {"each_file": "emotion"}, ["bad", "good"]),
        (
            {"fear.csv": "text,label\na,1\nb,0", "joy.csv": "text,label\nb,1\nc,0"},
            {},
            ["fear ?joy", "joy", "?fear"],
        ),
        (
            {"1.csv": "id,text,fear\n1,a,1\n2,b,0", "2.csv": "id,text,joy\n2,b,0\n1,a,1"},
            {},
            ["fear joy", ""],
        ),
        ({"fear.csv": "text,label\na,joy", "joy.csv": "text,label\nb,fear"}, {}, ["joy", "fear"]),
        (
            {"1.csv": "text,fear,joy\na,x,", "2.csv": "text,joy\nb,x"},
            {"blanks": "absent"},
            ["fear", "?fear joy"],
        ),
        (
            {
                n: f"text,label\na,{e}"
                for n, e in [("p.csv", "joy"), ("q.csv", "fear"), ("r.csv", "joy")]
            },
            {"each_file": "annotator"},
            ["joy"],
        ),
    ],
)
def test_a_file_for_each_emotion_or_annotator(read_all, contents, fields, expected):
    assert labels_of(read_all(contents, **fields)) == expected


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (
            {"train.csv": "text\na", "more.csv": "text\nb"},
            "more.csv does not say.*\n.*--each-file part",
        ),
        (
            {"p.csv": "id,text,label\n1,a,joy", "q.csv": "id,text,label\n1,a,fear"},
            "--each-file annotator",
        ),
        (
            {"p.csv": "id,text\n1,a\n1,a", "q.csv": "id,text\n2,b"},
            "p.csv, row 3: the id '1' is repeated",
        ),
        ({"p.csv": "text\na", "q.csv": "frase\nb"}, "q.csv has no column 'text'"),
        ({"joy.csv": "text,y\na,0", "fear.csv": "text,y\nb,1"}, "column 'y' say which texts"),
        ({"joy.txt": "a", "no_fear.txt": "b"}, "differ in more than that"),
        ({"texts.txt": "a\nb", "labels.txt": "0\n1"}, "labels.txt seems to hold labels"),
        ({}, "There is no file"),
    ],
)
def test_files_that_do_not_make_one_corpus(read_all, contents, message):
    with pytest.raises(UserError, match=message):
        read_all(contents)


def test_each_file_may_have_its_own_dialect_and_split(tmp_path):
    (tmp_path / "a.csv").write_bytes("Texto\nação".encode("mac_roman"))
    (tmp_path / "b.csv").write_text("texto\nfé", "utf-8")
    files = [
        {"path": str(tmp_path / "a.csv"), "split": "train"},
        {"path": str(tmp_path / "b.csv"), "split": "test", "encoding": "utf-8"},
    ]
    corpus = build_corpus(CorpusSpec(name="x", language="pt", files=files, encoding="mac_roman"))
    assert corpus.items.select("text", "split").rows() == [("ação", "train"), ("fé", "test")]
