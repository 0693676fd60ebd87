"""Raw exports give their texts, dates and authors without options."""

import json
from zipfile import ZipFile

import polars as pl
import pyreadstat
import pytest

from affectbench.core.errors import UserError
from affectbench.corpora import readers
from affectbench.corpora.attributes import BreakdownAttribute
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.dates import period_starts
from affectbench.corpora.formats.spec import format_spec
from affectbench.corpora.readers.packing import COMPRESSIONS
from affectbench.workspace.spec_files import catalog_names
from helpers import file_spec, labels_of, read, tiny_chunks
from raw_exports import DAYS, EXPORTS, TEXTS, lines, table, written


def attributes(corpus):
    return [json.loads(each) for each in corpus.items["attributes"]]


def test_each_format_has_an_example():
    assert {name.partition("/")[0] for name in EXPORTS} == set(catalog_names("formats"))


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_without_options(tmp_path, notices, name):
    with tiny_chunks(2):
        corpus = build_corpus(file_spec(written(tmp_path, name)))
    assert sorted(corpus.items["text"]) == sorted(TEXTS)
    found = [attributes(corpus)[corpus.items["text"].to_list().index(text)] for text in TEXTS]
    days = period_starts(
        pl.Series([each["date"] for each in found]), BreakdownAttribute("date", "day"), None, "pt"
    )
    assert list(map(str, days)) == DAYS
    authors = ["R_1", "R_2", "R_3"] if "qualtrics" in name else ["ana", "rui", "ana"]
    assert [each.get("author") for each in found] == ([None] * 3 if "posts_1" in name else authors)
    assert f"read as {format_spec(name.partition('/')[0]).title}" in " ".join(notices)
    assert "ônibus" not in str(found) and "sábado" not in str(found)


@pytest.mark.parametrize("ending", [*COMPRESSIONS, ".zip"])
@pytest.mark.parametrize("name", ["x/pages.jsonl", "qualtrics/a.tsv", "whatsapp/_chat.txt"])
def test_a_packed_file_is_the_same_corpus(tmp_path, name, ending):
    plain = written(tmp_path, name)
    packed = plain.with_name(plain.name + ending)
    if ending == ".zip":
        with ZipFile(packed, "w") as archive:
            archive.write(plain, plain.name)
    else:
        with COMPRESSIONS[ending](packed, "wb") as file:
            file.write(plain.read_bytes())
    assert (
        build_corpus(file_spec(packed)).content_hash()
        == build_corpus(file_spec(plain)).content_hash()
    )
    packed.write_bytes(packed.read_bytes()[:-30])
    with pytest.raises(UserError, match="cannot be unpacked"):
        build_corpus(file_spec(packed))


@pytest.mark.parametrize("ending", COMPRESSIONS)
def test_the_limit_holds_for_what_is_unpacked(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(readers, "MAX_FILE_BYTES", 2**20)
    with COMPRESSIONS[ending](path := tmp_path / f"a.csv{ending}", "wb") as file:
        file.write(b"text\n" + b"a\n" * 2**20)
    with pytest.raises(UserError, match="over the limit of 1 MB for an unpacked file"):
        build_corpus(file_spec(path))


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_a_survey_has_its_value_labels_where_they_are_complete(tmp_path, ending):
    frame = pl.DataFrame(
        {"text": [*TEXTS, ""], "wave": [1.0, 2.0, None, 1.0], "joy": [1.0, 4.0, 5.0, 1.0]}
    )
    names = {"wave": {1: "spring", 2: "autumn"}, "joy": {1: "not at all", 5: "very"}}
    getattr(pyreadstat, f"write_{ending}")(
        frame, path := tmp_path / f"a.{ending}", variable_value_labels=names
    )
    corpus = build_corpus(file_spec(path, present_from=4))
    assert corpus.items["text"].to_list() == TEXTS and labels_of(corpus) == ["", "joy", "joy"]
    assert [each["wave"] for each in attributes(corpus)] == ["spring", "autumn", None]
    with pytest.raises(UserError, match="cannot be read as an SPSS or Stata file"):
        read(tmp_path, path.name, "text\nfine")


NESTED = [
    {
        "post": {"id": n, "body": text, "lang": "pt"},
        "user": {"id": n % 2, "name": "Ana"},
        "tags": [tag],
    }
    for n, (text, tag) in enumerate(zip(TEXTS, ["anger", "joy", "neutral"], strict=True))
]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.csv"])
def test_every_option_reaches_into_records(tmp_path, name):
    pl.DataFrame(NESTED).write_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text(lines(*NESTED))
    (tmp_path / "a.json").write_text(json.dumps({"results": NESTED}))
    (tmp_path / "a.csv").write_text(
        table(NESTED[0], *(map(json.dumps, r.values()) for r in NESTED))
    )
    options = {"text_column": "post.body", "id_column": "post.id", "label_column": "tags.0"}
    options |= {"group_column": "user.id", "drop_columns": ["user.name"], "where": "post.id <> '2'"}
    corpus = build_corpus(file_spec(tmp_path / name, **options))
    assert corpus.items.select("item_id", "text").rows() == [("0", TEXTS[0]), ("1", TEXTS[1])]
    assert labels_of(corpus) == ["anger", "joy"] and corpus.group_keys["key"].to_list() == [
        "0",
        "1",
    ]
    assert "Ana" not in str(attributes(corpus)) and "ônibus" not in str(attributes(corpus))
    for option, slip in (("text_column", "post.bod"), ("drop_columns", ["user.nam"])):
        with pytest.raises(UserError, match=r"Did you mean '(post\.body|user\.name)'"):
            build_corpus(file_spec(tmp_path / name, **options | {option: slip}))


@pytest.mark.parametrize(
    ("name", "dropped"),
    [
        ("meta-messages/message_1.json", "sender_name"),
        ("meta-messages/message_1.json", "author"),
        ("x-v1/a.jsonl", "user"),
        ("x/flat.jsonl", "author"),
        ("bluesky/search.json", "author"),
        ("youtube/comments.jsonl", "author"),
        ("google-forms/a.csv", "Nome de usuário"),
    ],
)
def test_a_dropped_column_takes_its_copies_along(tmp_path, name, dropped):
    path = written(tmp_path, name)
    assert "rui" in str(attributes(build_corpus(file_spec(path))))
    assert "rui" not in str(attributes(build_corpus(file_spec(path, drop_columns=[dropped]))))


def test_a_dropped_column_leaves_a_namesake_with_a_dot(tmp_path):
    corpus = read(tmp_path, "a.csv", "text,Q1,Q1.1\nfine,a,b", drop_columns=["Q1"])
    assert attributes(corpus) == [{"Q1.1": "b"}]


def test_two_open_questions_need_a_choice(tmp_path):
    form = table(["Timestamp", "Why?", "What else?"], *(["1/2/2024", t, t[::-1]] for t in TEXTS))
    with pytest.raises(UserError, match=r"--text-column: 'Why\?', 'What else\?'"):
        read(tmp_path, "a.csv", form)
    assert read(tmp_path, "a.csv", form, text_column="Why?").items["text"].to_list() == TEXTS


def test_a_task_whose_work_was_all_rejected_stays_without_a_label(tmp_path):
    batch = table(
        ["HITId", "WorkerId", "AssignmentStatus", "Input.post", "Answer.feeling.label", "Reject"],
        ["H1", "w1", "Approved", TEXTS[0], "anger", ""],
        ["H1", "w2", "Submitted", TEXTS[0], "joy", "Too fast"],
        ["H2", "w1", "Rejected", TEXTS[1], "joy", ""],
    )
    assert labels_of(read(tmp_path, "a.csv", batch, blanks="absent")) == ["anger", "?"]


def test_checkboxes_are_votes(tmp_path):
    batch = table(
        ["HITId", "WorkerId", "AssignmentStatus", "Input.text", "Answer.anger.on", "Answer.joy.on"],
        ["H1", "w1", "Approved", TEXTS[0], "true", "true"],
        ["H1", "w2", "Rejected", TEXTS[0], "false", "true"],
        ["H2", "w1", "Approved", TEXTS[1], "false", "false"],
    )
    assert labels_of(read(tmp_path, "a.csv", batch)) == ["anger joy", ""]


def test_a_chat_and_its_longer_copy_share_their_messages(tmp_path):
    start = '13/02/2024 09:15 - Zé "Bigode": kkk\n' * 2
    (tmp_path / "jan.txt").write_text(start)
    photo = "14/02/2024 09:16 - Ana: \u200eIMG-1.jpg (arquivo anexado)\nkkk\n"
    (tmp_path / "fev.txt").write_text(start + photo)
    corpus = build_corpus(file_spec(tmp_path / "*.txt"))
    assert corpus.items["text"].to_list() == ["kkk"] * 3
    assert [each["author"] for each in attributes(corpus)] == ['Zé "Bigode"'] * 2 + ["Ana"]


def test_a_diary_is_no_chat(tmp_path):
    days = ("Acordei triste", "Pensei: hoje vai", "Dia feliz")
    diary = "".join(f"0{n}/02/2024 10:00 - {text}\n" for n, text in enumerate(days, 1))
    assert len(read(tmp_path, "a.txt", diary).rows) == 3


def test_rounded_authors_are_no_groups(tmp_path):
    with pytest.raises(UserError, match="group column 'by' was rounded"):
        read(tmp_path, "a.csv", "text;by\na;1,25E+18\nb;1,25E+18", group_column="by")


def test_a_format_of_the_users_own(tmp_path):
    (tmp_path / "shop.yaml").write_text(
        "records: page.reviews\ncolumns: {text: review.body, author: by}\nskip: {drafts: {state: draft}}"
    )
    reviews = [{"review": {"body": text}, "by": "ana", "state": "live"} for text in TEXTS]
    content = json.dumps({"page": {"reviews": [*reviews, {"state": "draft"}]}})
    corpus = read(tmp_path, "a.json", content, format=str(tmp_path / "shop.yaml"))
    assert corpus.items["text"].to_list() == TEXTS and attributes(corpus)[0]["author"] == "ana"
    with pytest.raises(UserError, match="no text where the format reddit has it"):
        read(tmp_path, "a.json", '[{"post": "fine"}]', format="reddit")
    with pytest.raises(UserError, match="has no author where the format shop"):
        read(
            tmp_path,
            "a.json",
            content.replace('"by"', '"from"'),
            format=str(tmp_path / "shop.yaml"),
        )
    flat = read(tmp_path, "a.csv", "by;review.body\nana;fine", format=str(tmp_path / "shop.yaml"))
    assert flat.items["text"].to_list() == ["fine"]


def test_a_plain_file_is_no_export_and_none_turns_recognition_off(tmp_path, notices):
    read(tmp_path, "a.csv", "id,Timestamp,author_id,created_at,text\n1,2,3,4,fine")
    assert not notices
    chat = written(tmp_path, "whatsapp/android-pt.txt")
    assert len(build_corpus(file_spec(chat, format="none", columns=["text"])).rows) == 8
