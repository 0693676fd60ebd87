"""Several annotators, and the exports of annotation tools."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.errors import UserError
from affectbench.corpora.building.build import build_corpus
from helpers import file_spec, labels_of, read, write_csv

TEAM = {"annotator_columns": ["ana", "bia", "caio"]}
WIDE = (
    "id,text,ana,bia,caio\n1,a,joy,joy,fear\n2,b,joy,fear,anger\n3,c,joy,fear,\n4,d,,medo,\n5,e,,,"
)


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_a_column_for_each_annotator(tmp_path):
    corpus = read(tmp_path, "a.csv", WIDE, **TEAM)
    assert (labels_of(corpus), corpus.task.single_label) == (["joy", "?", "?", "fear", "?"], True)
    chosen = corpus.votes.filter("present", item_id="1").select("annotator", "emotion")
    assert sorted(chosen.rows()) == [("ana", "joy"), ("bia", "joy"), ("caio", "fear")]


def test_with_several_labels_each_emotion_has_its_own_majority(tmp_path):
    content = "text,ana,bia,caio\na,joy|fear,joy,\nb,fear,neutral,neutral"
    corpus = read(tmp_path, "a.csv", content, **TEAM)
    assert (labels_of(corpus), corpus.task.single_label) == (["?fear joy", ""], False)


@given(st.lists(st.tuples(*[st.sampled_from(["0", "1", ""])] * 3), min_size=1, max_size=6))
def test_votes_on_one_emotion_give_the_same_majority_as_columns_and_as_rows(tmp_path, ballots):
    ballots = [("0", "0", "0"), *ballots]
    margins = [row.count("1") - row.count("0") for row in ballots]
    expected = ["anger" if margin > 0 else "" if margin else "?" for margin in margins]
    wide = "text,ana,bia,caio\n" + "".join(f"t{n},{','.join(r)}\n" for n, r in enumerate(ballots))
    assert labels_of(read(tmp_path, "a.csv", wide, emotions=["raiva"], **TEAM)) == expected
    long = "".join(f"{n},t{n},{by},{r[by]}\n" for by in range(3) for n, r in enumerate(ballots))
    assert labels_of(read(tmp_path, "a.csv", "id,text,annotator,raiva\n" + long)) == expected


@pytest.mark.parametrize(
    ("content", "fields", "ids"),
    [
        (
            "id,text,rater_id,label,src,s\n7,a,1,joy,x,1\n8,b,1,fear,y,2\n7,a,2,joy,x,3\n8,b,2,joy,y,4",
            {},
            "78",
        ),
        ("text,annotator,label,src\na,1,joy,x\nb,1,fear,y\na,2,joy,x\nb,2,joy,y", {}, "12"),
        (
            "id,text,who,label,src\n1,a,p,joy,x\n1,,q,joy,\n3,b,p,fear,y\n3,,q,joy,",
            {"annotator_column": "who"},
            "13",
        ),
        (
            "id,text,who,label,src\n1,a,p,joy,x\n2,a,q,joy,x\n3,b,p,fear,y\n4,b,q,joy,y",
            {"annotator_column": "who"},
            "13",
        ),
    ],
)
def test_a_row_for_each_annotator_and_text(tmp_path, content, fields, ids):
    corpus = read(tmp_path, "a.csv", content, **fields)
    assert (labels_of(corpus), corpus.items["item_id"].to_list()) == (["joy", "?"], list(ids))
    assert list(map(json.loads, corpus.items["attributes"])) == [{"src": "x"}, {"src": "y"}]


def test_an_annotator_has_one_vote(tmp_path):
    content = "id,text,annotator,joy\n1,a,p,1\n1,a,p,1\n1,a,q,0\n2,b,p,1\n2,b,p,0\n2,b,q,0"
    assert labels_of(read(tmp_path, "a.csv", content)) == ["?", ""]


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        ("text,ana,bia,caio\na,1,0,1", TEAM, "--emotions"),
        ("text,ana,bia,caio\na,joy,joyy,joy", TEAM, "row 2: unknown label 'joyy'"),
        ("text,ana,bia,caio\na,1,0,0\nb,,1,0", TEAM | {"emotions": ["joy"]}, "'ana'.*\n.*--blanks"),
        ("id,text,who,label\n1,a,p,joy\n1,a,q,joy", {}, "--annotator-column"),
        ("id,text,annotator,label\n1,a,p,joy\n1,b,q,joy", {}, "texts differ"),
        ("id,text,annotator,label,split\n1,a,p,joy,train\n1,a,q,joy,test", {}, "two splits"),
    ],
)
def test_votes_that_cannot_be_counted(tmp_path, content, fields, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, "a.csv", content, **fields)


def votes_beside(folder, votes, offered):
    file = write_csv(folder / "votes.csv", [{"id": i, "who": w, "vote": v} for i, w, v in votes])
    spec = {"file": str(file), "id_column": "id", "annotator_column": "who"}
    return read(
        folder, "a.csv", "id,text,raiva\n1,a,1\n2,b,0", votes=spec | {"choices": {"vote": offered}}
    )


@pytest.mark.parametrize("cells", [("1", "0", ""), ("Raiva", "neutro", "")])
def test_votes_beside_the_gold_labels(tmp_path, cells):
    corpus = votes_beside(tmp_path, zip("111", "pqr", cells, strict=True), ["anger"])
    assert corpus.votes["present"].to_list() == [True, False, None]


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        ([("1", "p", "1"), ("1", "q", "0")], "'1' in column 'vote' matches no choice"),
        ([("1", "p", "anger"), ("1", "q", "angr")], "row 3: the vote 'angr'"),
        ([("1", "p", "joy"), ("1", "q", "joy")], "no vote in column 'vote' matches"),
        ([("9", "p", "anger")], "no id"),
    ],
)
def test_votes_that_match_nothing_are_no_agreement(tmp_path, votes, message):
    with pytest.raises(UserError, match=message):
        votes_beside(tmp_path, votes, ["anger", "fear"])


def annotation(by, *chosen, **fields):
    result = {"from_name": "sentiment", "type": "choices", "value": {"choices": chosen}}
    return {"id": by, "completed_by": by, "result": [result] if chosen else []} | fields


TASKS = [
    [annotation(1, "Joy"), annotation(2, "Joy", "Fear"), annotation(3, "Joy")],
    [annotation(1, "Fear"), annotation(2, "Joy", was_cancelled=True)],
    [annotation(1, "Joy", reviews=[{"accepted": False}])],
    [],
    [annotation(1)],
]
NESTED = [
    {"id": n, "data": {"text": f"t{n}", "label": "anger"}, "annotations": each, "predictions": []}
    for n, each in enumerate(TASKS, 1)
]
FLAT = """annotation_id,annotator,id,lead_time,sentiment,text
1,1,1,2.5,Joy,t1
2,2,1,3.5,"{""choices"": [""Joy"", ""Fear""]}",t1
3,3,1,1.5,Joy,t1
4,1,2,2.5,Fear,t2
,,3,,,t3
,,4,,,t4
5,1,5,1.5,,t5
"""


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", json.dumps(NESTED)), ("a.csv", FLAT)], ids=["json", "csv"]
)
def test_label_studio(tmp_path, notices, name, content):
    assert labels_of(read(tmp_path, name, content)) == ["joy", "fear", "?", "?", "?"]
    assert any("1 row has no label chosen" in notice for notice in notices)
    assert labels_of(read(tmp_path, name, content, blanks="absent")) == [
        "joy",
        "fear",
        "?",
        "?",
        "",
    ]


def test_doccano_writes_a_file_for_each_member(tmp_path):
    work = {"ana": [["joy"], ["fear"], []], "bia": [["joy"], ["joy"], []], "admin": [[], [], []]}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for member, labels in work.items():
            records = [
                {"id": n, "text": f"t{n}", "label": each, "Comments": []}
                for n, each in enumerate(labels)
            ]
            archive.writestr(f"{member}.jsonl", lines(*records))
    corpus = build_corpus(file_spec(tmp_path / "export.zip"))
    assert (labels_of(corpus), set(corpus.votes["annotator"])) == (
        ["joy", "?", "?"],
        {"ana", "bia"},
    )
    assert labels_of(build_corpus(file_spec(tmp_path / "export.zip", member="bia.jsonl"))) == [
        "joy",
        "joy",
        "?",
    ]


def test_doccanos_fasttext_lines(tmp_path):
    corpus = read(
        tmp_path, "all.txt", "__label__fear __label__joy one, two __comment__hm\n three \n"
    )
    assert (corpus.items["text"].to_list(), labels_of(corpus)) == (
        ["one, two", "three"],
        ["fear joy", "?"],
    )


def binary(text, label, answer, by="ana"):
    return {"text": text, "label": label, "answer": answer, "_annotator_id": by}


def choice(text, accepted, answer="accept"):
    options = [{"id": 1, "text": "Joy"}, {"id": 2, "text": "Fear"}]
    return {"text": text, "options": options, "accept": accepted, "answer": answer}


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (
            [
                binary("a", "JOY", "accept"),
                binary("b", "FEAR", "reject"),
                binary("c", "JOY", "ignore"),
            ],
            ["joy", "?", "?"],
        ),
        (
            [
                binary("a", "JOY", "accept"),
                binary("a", "FEAR", "accept"),
                binary("a", "ANGER", "reject"),
            ],
            ["fear joy"],
        ),
        (
            [
                binary("a", "JOY", "accept"),
                binary("a", "JOY", "reject", "bia"),
                binary("b", "JOY", "accept"),
            ],
            ["?", "joy"],
        ),
        ([choice("a", [1, 2]), choice("b", []), choice("c", [1], "reject")], ["fear joy", "", "?"]),
    ],
)
def test_prodigy(tmp_path, records, expected):
    assert labels_of(read(tmp_path, "a.jsonl", lines(*records))) == expected
