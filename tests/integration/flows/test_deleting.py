"""Deleting and renaming, with real runs before and after."""

import gzip
import json
import subprocess
import threading
import time
from contextlib import suppress

import polars as pl
import psycopg
import pytest
from typer.testing import CliRunner

from affectbench.cli.main import app
from affectbench.core.errors import UserError
from affectbench.db.backup import back_up
from affectbench.db.embedded import programs
from affectbench.deletion import procedure
from affectbench.deletion.quotations import QuoteFinder
from affectbench.deletion.request import DeletionRequest
from affectbench.generation.request import Translation
from affectbench.runs.stopping import flush_to_prefect
from affectbench.workspace import files
from helpers import (
    demo_rows,
    distinct_texts,
    file_spec,
    files_holding,
    in_the_warehouse,
    ingest_rows,
    leaderboard,
    rows,
    texts_computed,
    unique,
    value,
    write_csv,
)
from scripted_server import text_in


def delete(kind, name, *ids):
    flush_to_prefect()
    listings = []
    procedure.delete(DeletionRequest(kind=kind, name=name, ids=ids), listings.append)
    return listings and "\n".join(
        ["\n".join(listings[0].deleted), "stays:", *listings[0].remaining]
    )


def command(*arguments, **options):
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options).stdout


def mark():
    return "".join(chr(ord("g") + int(digit, 16)) for digit in unique("")[1:] * 2)


def scores(corpus):
    return {
        name: (r.n, r.groups, r.macro_f1, r.macro_f1_low, r.rank)
        for name, r in leaderboard(corpus).items()
    }


def test_a_corpus_goes_from_everywhere_and_its_neighbour_stays_whole(
    flows, shared, scripted, tmp_path
):
    secret, common = mark(), demo_rows(20, mark())
    records = [r | {"id": f"s{n}", "who": secret} for n, r in enumerate(demo_rows(50, secret)[20:])]
    records = [r | {"who": ""} for r in common] + records
    corpus = ingest_rows(flows, files.root(), records[:-3])
    ingest_rows(flows, files.root(), records, corpus)
    neighbour, llm = (
        ingest_rows(flows, tmp_path, common),
        f"{scripted.detector},input_price=1,output_price=1",
    )
    (tmp_path / "moods.yaml").write_text("groups: {good: [joy, trust], bad: [anger, fear]}")
    flows.benchmark(corpus, ["tfidf", llm])
    flows.benchmark(corpus, ["lexicon"], grouping=str(tmp_path / "moods.yaml"))
    flows.benchmark(neighbour, [llm, f"tfidf,trained_on={corpus}"])
    scripted.script = lambda body: json.dumps({"translation": text_in(body)})
    with suppress(UserError):  # Every answer is rejected, so that no corpus holds them.
        flows.translate(Translation(corpus=corpus, model=llm, to="en", least_similarity=0))
    flows.explain(records[-1]["text"], "lexicon", language="pt")
    for output in ("xlsx", "jsonl"):
        flows.predict(
            f"store://{corpus}.csv", "lexicon", f"store://{corpus}-out.{output}", language="pt"
        )
    write_csv(files.root() / "unrelated.csv", common)
    rows("ANALYZE")
    spent, kept = value("SELECT sum(dollars) FROM runs"), scores(neighbour)["scripted"]
    models = set((shared.home / "models").iterdir())

    listing = delete("corpus", corpus)
    goes, stays = listing.split("stays:")
    assert f"{corpus} (2 versions)" in goes and f"{corpus}/moods" in goes and "30 texts" in goes
    assert f"results on {neighbour} of tfidf" in goes and f"20 texts that {neighbour} also" in stays
    assert in_the_warehouse(secret) == files_holding(shared.home, secret) == []
    assert not list(files.root().glob(f"{corpus}*")) and (files.root() / "unrelated.csv").exists()
    assert len(models - set((shared.home / "models").iterdir())) >= 2
    back_up(tmp_path / "backup")
    assert secret.encode() not in subprocess.check_output(
        [programs() / "pg_restore", "-f-", tmp_path / "backup"]
    )

    assert "tfidf" not in scores(neighbour) and scores(neighbour)["scripted"][:4] == kept[:4]
    assert (
        value("SELECT count(*) FROM llm_answers WHERE corpus = :c AND prompt <> ''", c=neighbour)
        == 20
    )
    assert (
        value(
            "SELECT count(*) FROM comparisons WHERE corpus = :c AND metric = 'macro_f1'",
            c=neighbour,
        )
        == 12
    )
    assert value("SELECT sum(dollars) FROM runs") == pytest.approx(spent)


@pytest.mark.parametrize("split", [False, True])
def test_without_some_texts_a_corpus_scores_as_if_it_never_had_them(flows, shared, tmp_path, split):
    secret, records = mark(), demo_rows(60, mark())
    records = [
        r | {"split": "test" if n % 2 else "train"} if split else r for n, r in enumerate(records)
    ]
    gone = [records[1] | {"text": f"{secret} antes"}, records[3] | {"text": f"{secret} feliz"}]
    copy = gone[1] | {"id": "copy"}
    corpus = ingest_rows(flows, tmp_path, [records[0], gone[0], *records[4:]])
    whole = [
        records[0],
        gone[0] | {"text": f"{secret} depois"},
        records[2],
        gone[1],
        *records[4:],
        copy,
    ]
    ingest_rows(flows, tmp_path, whole, corpus)
    flows.benchmark(corpus, ["lexicon", "tfidf"])
    flows.benchmark(corpus, ["lexicon,name=sampled"], limit=29)

    delete("texts", corpus, gone[0]["id"], gone[1]["id"])
    assert in_the_warehouse(secret) == files_holding(shared.home, secret) == []
    after = scores(corpus)
    never = ingest_rows(flows, tmp_path, [r for r in whole if secret not in r["text"]])
    flows.benchmark(never, ["lexicon", "tfidf"] if split else ["lexicon"])
    assert after["lexicon"] == scores(never)["lexicon"]
    # The deleted texts were among those that it learned from, unless they were held out.
    assert after.get("tfidf") == scores(never).get("tfidf")
    for view, columns in {
        "corpus_health": "texts, duplicates, near_duplicates, groups",
        "corpus_texts": "position, item_id, text_group",
    }.items():
        sql = f"SELECT {columns} FROM {view} WHERE corpus = :c ORDER BY 1"
        assert rows(sql, c=corpus) == rows(sql, c=never)
    assert leaderboard(corpus)["sampled"].coverage == 1

    again = flows.ingest(corpus)
    assert (again.version, again.texts) == (2, 58) and scores(corpus) == after
    assert flows.ingest(str(tmp_path / f"{corpus}.csv"), unique(), "pt").texts == 58
    assert in_the_warehouse(secret) == []


def test_row_numbers_shift_and_what_only_resembles_a_text_stays_and_is_named(
    flows, shared, tmp_path
):
    texts, folder = distinct_texts(12, words=10), files.root() / (secret := mark())
    target, typo = (f"{texts[0]} {secret}{ending}" for ending in ("", "x"))
    rest = [{"text": text, "label": ["joy", "fear"][n % 2]} for n, text in enumerate(texts[1:])]
    corpus = ingest_rows(flows, tmp_path, [rest[0], rest[1] | {"text": typo}, *rest[2:]])
    ingest_rows(
        flows,
        tmp_path,
        [rest[1] | {"text": target}, *rest[2:], rest[0] | {"text": f"RT @a: {target}"}],
        corpus,
    )
    (moods := tmp_path / "moods.yaml").write_text("groups: {good: [joy], bad: [fear]}")
    flows.benchmark(corpus, ["lexicon"], grouping=str(moods))
    folder.mkdir()
    (folder / "copy.csv.gz").write_bytes(gzip.compress(f"text\n{target}".encode()))
    (folder / "alike.csv").write_text(f"text\n{texts[0]} and more")
    (folder / "scan.pdf").write_bytes(b"%PDF")

    goes, stays = delete("texts", corpus, "1").split("stays:")
    assert f"Id 1: {texts[0][:40]}" in goes and "with the ids 11" in stays and "scan.pdf" in stays
    assert f"had the id 1, which a second run removes: {texts[1][:40]}" in stays
    assert sorted(path.name for path in folder.iterdir()) == ["alike.csv", "scan.pdf"]
    left = {
        r.text for r in rows("SELECT text FROM corpus_texts_history WHERE corpus = :c", c=corpus)
    }
    assert texts[1] in left and not {target, typo} & left
    flows.benchmark(corpus, ["lexicon"], grouping=str(moods))
    assert value("SELECT count(*) FROM corpus_history WHERE corpus = :c", c=f"{corpus}/moods") == 1


def test_a_model_goes_with_any_corpus_that_it_learned_from(flows, shared, tmp_path):
    secret = mark()
    ours, other = (ingest_rows(flows, tmp_path, demo_rows(20, tag)) for tag in (mark(), secret))
    flows.benchmark(ours, [f"tfidf,trained_on=[{ours},{other}],name=both"])
    assert files_holding(shared.home / "models", secret)
    delete("corpus", other)
    assert "both" not in leaderboard(ours) and not files_holding(shared.home / "models", secret)


def test_a_detector_goes_and_what_another_name_stands_for_stays(flows, shared, scripted, tmp_path):
    corpus, names, secret = (
        ingest_rows(flows, tmp_path, demo_rows(30, mark())),
        [mark(), mark(), mark()],
        mark(),
    )
    scripted.script = lambda body: f"joy\n{secret}"
    llm = scripted.detector.replace("name=scripted", f"name={names[2]}")
    flows.benchmark(corpus, [f"tfidf,name={names[0]}", f"tfidf,name={names[1]}", llm])
    folder = (
        shared.home
        / "models"
        / value(
            "SELECT max(identity) FROM trainings WHERE trained_on = :c AND kind = 'linear'",
            c=corpus,
        )[:20]
    )
    delete("detector", names[0])
    assert folder.exists() and names[0] not in scores(corpus)
    assert value("SELECT count(*) FROM predictions WHERE detector = :d", d=names[1]) == 30 * 8
    delete("detector", names[1])
    delete("detector", names[2])
    assert not folder.exists() and len(scores(corpus)) == 3
    assert in_the_warehouse(secret) == files_holding(shared.home, secret) == []


def test_it_asks_first_and_names_what_it_does_not_know(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, records := demo_rows(6, mark()))
    ids = [r["id"] for r in records]
    for arguments, message in [
        (["corpus", corpus], "Nothing was deleted. Answer y"),
        (["corpus", corpus[:-1]], "Did you mean"),
        (["texts", corpus, "--id", ids[0], "nobody", "--yes"], "no text with the id nobody"),
        (["texts", corpus, "--id", *ids, "--yes"], "Delete the corpus"),
        (["detector", "nobody", "--yes"], "Nothing is stored"),
    ]:
        with pytest.raises(UserError, match=message):
            command("delete", *arguments, input="")
    assert "2 texts" in command("delete", "texts", corpus, "--id", ids[0], ids[1], input="y\n")
    assert value("SELECT texts FROM corpora WHERE corpus = :c", c=corpus) == 4


def test_a_deletion_that_is_cut_short_is_finished_and_outwaits_a_reader(
    flows, shared, tmp_path, monkeypatch
):
    corpus = ingest_rows(flows, tmp_path, demo_rows(10, secret := mark()))
    with psycopg.connect(shared.run("db", "url").strip()) as reader:
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        reader.execute("SELECT 1")
        with monkeypatch.context() as faults, pytest.raises(ZeroDivisionError):
            faults.setattr(procedure, "erase", lambda: 1 / 0)
            delete("corpus", corpus)
        assert files_holding(shared.home, secret)
        threading.Thread(target=lambda: (time.sleep(4), reader.rollback())).start()
        delete("corpus", corpus)
    assert files_holding(shared.home, secret) == [] == rows("TABLE store.deletions")


def test_a_renamed_corpus_and_detector_keep_their_results(flows, tmp_path):
    corpus, new, name = ingest_rows(flows, tmp_path, demo_rows(40, mark())), unique(), mark()
    (moods := tmp_path / "moods.yaml").write_text(
        "groups: {good: [joy, trust], bad: [anger, fear]}"
    )
    flows.benchmark(corpus, [f"tfidf,name={name}"])
    flows.benchmark(corpus, ["lexicon"], grouping=str(moods))
    before, computed = scores(corpus), texts_computed()
    command("rename", "corpus", corpus, new)
    command("rename", "detector", name, "mine")
    assert scores(new)["mine"] == before[name] and scores(f"{new}/moods") and not scores(corpus)
    assert flows.ingest(new).version == 1
    flows.benchmark(new, ["tfidf,name=mine"])
    assert texts_computed() == computed
    for taken in ("demo", f"{new}/moods"):
        with pytest.raises(UserError, match=r"built-in|already"):
            command("rename", "corpus", new, taken)


def test_a_dropped_column_is_never_stored(flows, shared, tmp_path):
    secret = mark()
    file = write_csv(
        tmp_path / "a.csv", [r | {"E-mail": f"{secret}@x.org", "uf": "SP"} for r in demo_rows(9)]
    )
    corpus = flows.ingest(str(file), unique(), "pt", drop_columns=["e-mail"]).corpus
    assert flows.ingest(str(file), corpus, "pt").version == 1
    with pytest.raises(UserError, match="is read from"):
        flows.predict("catalog://data/demo-ptbr.csv", "lexicon", str(file), language="pt")
    assert flows.ingest(corpus).version == 1 and files_holding(shared.home, secret) == []
    assert value("SELECT DISTINCT attributes FROM corpus_texts WHERE corpus = :c", c=corpus) == {
        "uf": "SP"
    }
    for fields, message in [
        ({"drop_columns": ["emial"]}, "no column 'emial'"),
        ({"drop_columns": ["id"]}, "cannot be dropped"),
        ({"drop_columns": ["E-mail"], "group_column": "E-mail"}, "cannot be dropped"),
    ]:
        with pytest.raises(UserError, match=message):
            flows.ingest(file_spec(file, unique(), **fields))


LONG, SHORT = 'Ação da "Dona Maria" caiu hoje, e eu fiquei muito triste', "que ódio, João"


@pytest.mark.parametrize(
    ("content", "is_quoted"),
    [
        (json.dumps({"text": f"RT\n{LONG}"}), True),
        (pl.DataFrame({"a": [1], "b": [LONG.upper()]}).write_csv(), True),
        (f"row 3: '{LONG[:42]}...'", True),
        (pl.DataFrame({"a": [1], "b": [SHORT]}).write_csv(), True),
        (f"1;{SHORT};x", True),
        (f"Mas {SHORT} me deu", False),
        ("Ação da Dona Maria caiu ontem, e eu ri", False),
    ],
)
def test_a_text_is_found_however_it_is_quoted(content, is_quoted):
    assert QuoteFinder([LONG, SHORT]).found_in_message(content) == is_quoted


def test_a_corpus_of_the_same_file_keeps_a_deleted_text_but_a_new_one_never_gets_it(
    flows, tmp_path
):
    records = [{"id": f"p{n}", "text": text} for n, text in enumerate(distinct_texts(11))]
    first, second, third = unique(), unique(), unique()

    def ingest(name, count):
        flows.ingest(file_spec(write_csv(tmp_path / "posts.csv", records[:count]), name))
        return value("SELECT texts FROM corpora WHERE corpus = :c", c=name)

    assert ingest(first, 10) == ingest(second, 10) == 10
    assert f"1 text that {second} also holds" in delete("texts", first, "p3")
    records.reverse()
    assert [ingest(name, 11) for name in (first, second, third)] == [10, 11, 10]
