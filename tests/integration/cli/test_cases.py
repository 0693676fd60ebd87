"""Small inputs that once went wrong, through the commands. The files are in tests/cases."""

import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from affectbench.cli.main import app
from affectbench.core.errors import UserError
from helpers import REPOSITORY, read_rows, rows, unique

CASES = REPOSITORY / "tests/cases"
MTURK = ("--text-column", "Input.text", "--id-column", "HITId", "--annotator-column", "WorkerId")


@pytest.fixture(autouse=True)
def _connected(flows):
    pass


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def ingest(file, *options, language="en"):
    run("ingest", CASES / file, "--name", name := unique(), "--language", language, *options)
    return name


def items(corpus):
    return rows("SELECT item_id, text, attributes FROM corpus_texts WHERE corpus = :c", c=corpus)


def labels(corpus):
    sql = "SELECT item_id, emotion FROM gold_labels WHERE corpus = :c AND present"
    return dict(map(tuple, rows(sql, c=corpus)))


def groups(corpus):
    sql = "SELECT DISTINCT value, texts FROM emotion_shares WHERE corpus = :c AND value IS NOT NULL"
    return dict(map(tuple, rows(sql, c=corpus)))


def predicted(folder, file, *options, language="en"):
    output = folder / f"{unique()}.csv"
    run("predict", CASES / file, "-d", "lexicon", "-o", output, "--language", language, *options)
    return [row["predicted_labels"] for row in read_rows(output)]


@pytest.mark.parametrize(
    ("file", "options", "count"),
    [
        ("quoted-line-break.csv", (), 41),
        ("quoted-comma-and-break.csv", (), 41),
        ("qualtrics.csv", ("--text-column", "Q2"), 20),
        ("qualtrics.csv", (), 20),
        ("forms.csv", (), 30),
        ("r-na.csv", (), 20),
        ("telegram.json", (), 9),
        ("twarc-pages.jsonl", ("--records", "data"), 15),
        ("twarc-pages.jsonl", ("--records", "data", "--format", "none"), 15),
        ("twarc-pages.jsonl", (), 15),
        (
            "youtube-threads.json",
            ("--text-column", "snippet.topLevelComment.snippet.textOriginal"),
            8,
        ),
        ("youtube-threads.json", (), 8),
        ("reddit.jsonl.gz", ("--text-column", "body"), 210),
        ("RC_2023-01.zst", ("--text-column", "body"), 210),
        ("RC_2023-01.zst", (), 210),
        ("survey.sav", (), 12),
        ("survey.dta", (), 12),
    ],
)
def test_the_texts_of_a_file(file, options, count):
    texts = [each.text for each in items(ingest(file, *options))]
    assert len(texts) == count
    assert not [text for text in texts if text[0] in "[{" or len(text.split()) < 3]


def test_a_sheet_with_lookalike_texts_is_refused():
    corpus = ingest("lookalike-posts.csv", language="pt")
    with pytest.raises(UserError, match="5, 6, 7"):
        run("add-labels", CASES / "lookalike-sheet.csv", "--corpus", corpus)


def test_the_order_of_dates_holds_with_a_zone():
    corpus = ingest("dates-zone.csv")
    run("measure", corpus, "-d", "lexicon", "--by", "date:month", "--dates", "day-first")
    assert list(groups(corpus).values()) == [20, 20, 20]


def test_the_timestamps_of_a_form():
    corpus = ingest("forms.csv")
    run("measure", corpus, "--by", "Timestamp:month")
    assert list(groups(corpus).values()) == [15, 15]


def test_a_rejected_row_is_no_vote():
    named = labels(ingest("mturk-batch.csv", *MTURK, "--label-column", "Answer.emotion.label"))
    assert (named["H1"], named["H2"]) == ("anger", "joy")
    assert labels(ingest("mturk-batch.csv")) == {k[1:]: v for k, v in named.items()}


@pytest.mark.parametrize("options", [(), (*MTURK, "--label-column", "Answer.emotion.label")])
def test_a_batch_comes_back_as_a_sheet(options):
    corpus = ingest("mturk-posts.csv")
    run("add-labels", CASES / "mturk-batch.csv", "--corpus", corpus, *options)
    assert labels(corpus) == labels(ingest("mturk-batch.csv"))


def test_a_chat():
    found = items(ingest("whatsapp.txt"))
    assert Counter(each.attributes["author"] for each in found) == {"Joy": 4, "Member B": 4}
    assert {each.text for each in found} == {
        "the gate code is on the board",
        "the shed key is under the pot\nsecond shelf on the left",
    }
    assert min(each.attributes["date"] for each in found) == "13/02/2024, 09:10"


def test_damaged_texts_get_the_labels_of_sound_ones(tmp_path):
    content = ("--text-column", "content")
    right = predicted(tmp_path, "meta-download-right.csv", *content, language="pt")
    assert predicted(tmp_path, "meta-download.json", *content, language="pt") == right
    assert predicted(tmp_path, "meta-download.json", language="pt") == right
    assert predicted(tmp_path, "meta-download.json", "--raw-texts", language="pt") != right
    assert predicted(tmp_path, "youtube-html.json") == predicted(
        tmp_path, "youtube-html-right.json"
    )


def test_placeholders_are_counted_and_left_out(notices, tmp_path):
    corpus = ingest("reddit.jsonl", "--text-column", "body", "--group-column", "author")
    assert len(items(corpus)) == 210 and "90 placeholders" in " ".join(notices)
    assert Counter(predicted(tmp_path, "reddit.jsonl"))[""] == 90


def test_a_retweet_has_its_full_text(tmp_path):
    found = predicted(tmp_path, "cut-retweets.jsonl")
    assert ["anger" in each for each in found] == [True] * 6


def test_a_whole_record_is_no_key_and_a_path_into_it_is():
    with pytest.raises(UserError, match=r"whole records.*\n.*user\.id"):
        ingest("author-record.jsonl", "--group-column", "user")
    corpus = ingest("author-record.jsonl", "--group-column", "user.id")
    assert len({each.attributes["user.id"] for each in items(corpus)}) == 3
    run("measure", corpus, "--by", "user.username")
    assert set(groups(corpus)) == {"member0", "member1", "member2"}
    with pytest.raises(UserError, match=r"whole records.*\n.*user\.id"):
        run("measure", corpus, "--by", "user")
    with pytest.raises(UserError, match=r"Did you mean 'user\.username'"):
        run("measure", corpus, "--by", "user.usernam")


def test_ratings_may_be_no_labels():
    with pytest.raises(UserError, match=r"--present-from 1.*--labels none"):
        ingest("survey-ratings.csv")
    assert "worry" in items(ingest("survey-ratings.csv", "--labels", "none"))[0].attributes


@pytest.mark.parametrize("language", ["id", "pcm"])
def test_a_language_without_a_lexicon(language):
    corpus = ingest("no-lexicon.csv", language=language)
    with pytest.raises(UserError, match=rf"'{language}'.*\n.*affectbench sample.*--detector"):
        run("measure", corpus)


def test_a_raw_corpus_stays_raw_and_a_deleted_text_stays_out_once_it_is_repaired(tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps(["I don&#39;t like it", "A &amp; B", "ok"]))
    corpus = ingest(file, "--raw-texts")
    run("delete", "texts", corpus, "--id", "1", "--yes")
    again = ("ingest", file, "--name", corpus, "--language", "en")
    run(*again)
    assert sorted(each.text for each in items(corpus)) == ["A &amp; B", "ok"]
    run(*again, "--no-raw-texts")
    assert sorted(each.text for each in items(corpus)) == ["A & B", "ok"]


def test_labels_and_predictions_on_raw_texts_find_the_repaired_ones(tmp_path):
    file = tmp_path / "a.csv"
    file.write_text("post,joy\nI don&#39;t like it,0\nQue Ã³timo,1\n")
    corpus = ingest(file, "--text-column", "post", "--labels", "none")
    run("add-labels", file, "--corpus", corpus, "--text-column", "post")
    assert labels(corpus) == {"2": "joy"}
    file.with_name("b.csv").write_text(file.read_text().replace("joy", "predicted_joy"))
    run("import-predictions", file.with_name("b.csv"), "--corpus", corpus, "--detector", "theirs")
    sql = "SELECT coverage FROM leaderboard WHERE corpus = :c AND detector = 'theirs'"
    assert rows(sql, c=corpus)[0].coverage == 1
