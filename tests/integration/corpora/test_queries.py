"""`ingest` from a SQL query, against a real Postgres and SQLite."""

import os
import random
import sqlite3

import polars as pl
import psycopg
import pytest
from prefect.blocks.system import Secret

import affectbench
from affectbench.core.errors import UserError
from affectbench.corpora import ingestion
from affectbench.corpora.queries.versions import current_version
from affectbench.corpora.spec import CorpusSpec
from affectbench.db.connection import engine
from affectbench.db.external import ExternalDatabase
from affectbench.db.reader import plain_url
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.validation.gates import admit_corpus
from affectbench.workspace.settings import Settings
from helpers import distinct_texts, files_holding, in_the_warehouse, rows, tiny_chunks, unique

QUERY = "SELECT id, body AS text, at FROM feedback"
STORED = "SELECT item_id, text FROM corpus_texts WHERE corpus = :c"


@pytest.fixture
def table(shop):
    shop.execute("CREATE TABLE feedback (id int PRIMARY KEY, body text, at int)")
    for number, text in enumerate(distinct_texts(12)):
        shop.execute("INSERT INTO feedback VALUES (%s, %s, %s)", [number, text, number // 4])
    return shop


def read(name, query=QUERY, **options):
    """Ingest without a flow run, which takes ten times as long."""
    spec = CorpusSpec(name=name, language="pt", query=query, database_env="SHOP", **options)
    with ExternalDatabase(os.environ["SHOP"], "SHOP") as database:
        version = ingestion.ingest_source(spec, current_version(name), None, print, database)
    return admit_corpus(version, None)


def is_copy_of(name, connection):
    source = connection.execute("SELECT id::text, body FROM feedback").fetchall()
    return sorted(map(tuple, rows(STORED, c=name))) == sorted(source)


def test_a_cursor_fetches_only_changes_and_misses_no_tie_or_late_commit(table, notices):
    name = unique()

    def fetched():
        notices.clear()
        read(name, cursor_column="at")
        assert is_copy_of(name, table)
        return next(int(line.split()[1]) for line in notices if line.startswith("Fetched"))

    assert fetched() == 12
    first = current_version(name).id
    assert fetched() == 4 and current_version(name).id == first  # Those at the latest tick.

    with psycopg.connect(os.environ["SHOP"]) as slow:
        slow.execute("INSERT INTO feedback VALUES (100, 'committed late', 0)")
        slow.execute("UPDATE feedback SET body = 'edited late', at = 1 WHERE id = 0")
        table.execute("UPDATE feedback SET body = 'edited within the tick' WHERE id = 11")
        table.execute("INSERT INTO feedback VALUES (101, 'same tick', 2), (102, 'next tick', 3)")
        assert fetched() == 6
    assert fetched() == 3
    table.execute("DELETE FROM feedback WHERE id = 5")
    assert fetched() == 1
    table.execute("INSERT INTO feedback VALUES (103, 'no cursor', NULL)")
    assert fetched() == 2
    table.execute("UPDATE feedback SET body = 'still no cursor' WHERE id = 103")
    assert fetched() == 2


def test_any_changes_give_the_version_that_a_first_reading_gives(table):
    chance, name, texts = random.Random(0), unique(), iter(distinct_texts(200))
    with tiny_chunks(5):
        for day in range(3, 15):
            for _ in range(chance.randrange(4)):
                at = day if day % 3 else chance.choice([None, 0, day])
                table.execute(
                    "INSERT INTO feedback VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
                    [chance.randrange(1000), next(texts), at],
                )
            if day % 4 == 0:
                table.execute("DELETE FROM feedback WHERE id = %s", [day - 4])
                table.execute(
                    "UPDATE feedback SET body = %s, at = %s WHERE id = 1", [next(texts), day]
                )
            updated = read(name, cursor_column="at")
            assert is_copy_of(name, table)
        assert updated.content_hash == read(unique(), cursor_column="at").content_hash


def test_the_order_on_disk_makes_no_new_version_and_no_copy_stays_without_a_cursor(table):
    name = unique()
    first = read(name)
    table.execute("UPDATE feedback SET at = at WHERE id = 3")
    assert read(name).id == first.id and "files" not in first.source
    assert not files_holding(Settings().home / "mirrors", rows(STORED, c=name)[0].text)


def test_a_query_is_sent_as_written_and_values_become_text_as_in_a_file(table):
    query = """
    SELECT id, 'às 10:30 :x 100% %s \\: ' || id::text AS "Texto", 2.50 AS "a""b%", true AS paid,
        timestamp '2024-03-01 12:00' AS day, ARRAY['joy', 'fear'] AS labels -- a comment
    FROM feedback WHERE body LIKE '%' ORDER BY at; """
    version = read(unique(), query)
    sql = "SELECT text, attributes FROM corpus_texts WHERE corpus = :c AND item_id = '7'"
    attributes = {'a"b%': "2.50", "paid": "true", "day": "2024-03-01 12:00:00"}
    assert rows(sql, c=version.corpus) == [("às 10:30 :x 100% %s \\: 7", attributes)]
    assert sorted(version.emotions) == ["fear", "joy"]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("SELECT id, wipe()::text AS text FROM feedback", {}, "read-only"),
        ("DELETE FROM feedback RETURNING id, body AS text", {}, "The database in SHOP failed"),
        ("SELECT 1) a; COMMIT; DELETE FROM feedback; SELECT * FROM (SELECT 1", {}, "SHOP failed"),
        (f"{QUERY} WHERE false", {}, "no rows"),
        ("SELECT id, body FROM feedback", {}, "body"),
        ("SELECT id, id, body AS text FROM feedback", {}, "two columns named 'id'"),
        ("SELECT body AS text, at FROM feedback", {"cursor_column": "at"}, "needs the rows' ids"),
        ("SELECT 1 AS id, body AS text, at FROM feedback", {"cursor_column": "at"}, "repeats"),
        (QUERY, {"cursor_column": "updated"}, "updated"),
        (QUERY, {"drop_columns": ["at"]}, "leave its column out"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(table, query, options, message):
    table.execute(
        "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM feedback; SELECT 1'"
    )
    name = unique()
    with pytest.raises(UserError, match=message):
        read(name, query, **options)
    texts = table.execute("SELECT body FROM feedback").fetchall()
    assert len(texts) == 12 and not current_version(name)
    assert not files_holding(Settings().home / "mirrors", texts[0][0])


def is_mirrored(text):
    """The mirrors are compressed, so a search of their bytes may miss a text."""
    files = (Settings().home / "mirrors").rglob("*.parquet")
    return any(text in pl.read_parquet(file).write_csv() for file in files)


def test_a_deleted_text_is_never_copied_again(table):
    name = unique()
    read(name, cursor_column="at")
    (text,) = table.execute("SELECT body FROM feedback WHERE id = 2").fetchone()
    assert is_mirrored(text)
    listings = []
    delete(DeletionRequest(kind="texts", name=name, ids=("2",)), listings.append)
    assert "The database that it was read from, in SHOP" in listings[0].remaining
    for corpus in (name, name, unique()):
        assert read(corpus, cursor_column="at").texts == 11
    assert not is_mirrored(text) and not in_the_warehouse(text)


def test_a_secret_holds_the_url_which_is_shown_nowhere(table, flows):
    name, password = unique(), unique("wrong")
    Secret(value=os.environ["SHOP"]).save(name)
    affectbench.ingest(name=name, language="pt", query=QUERY, database_secret=name)
    table.execute("INSERT INTO feedback VALUES (50, 'mais um', 9)")
    assert flows.ingest(name).texts == 13

    Secret(value=plain_url(engine().url.set(password=password))).save(name, overwrite=True)
    with pytest.raises(UserError, match=f"The database in {name} failed") as error:
        flows.ingest(name)
    assert password not in str(error.value) and not files_holding(Settings().home, password)
    affectbench.ingest(name, database_env="SHOP")
    with pytest.raises(UserError, match="not the URL itself") as error:
        affectbench.ingest(name, database_env=f"postgresql://a:{password}@b/c")
    assert password not in str(error.value)


def test_an_unchanged_query_may_lose_a_labelled_row_but_not_half_of_its_rows(
    table, flows, tmp_path
):
    name = unique()
    affectbench.ingest(name=name, language="pt", query=QUERY, database_env="SHOP")
    sheet = affectbench.sample(name, 12, tmp_path / "sheet.csv", emotions="joy")
    affectbench.add_labels(sheet.with_columns(joy=pl.int_range(12) % 2), name)
    table.execute("DELETE FROM feedback WHERE id = 0")
    (tmp_path / f"{name}.yaml").write_text(f"language: pt\ndatabase_env: SHOP\nquery: {QUERY}")
    assert flows.ingest(str(tmp_path / f"{name}.yaml")).labelled_texts == 11
    with pytest.raises(UserError, match="would detach"):
        affectbench.ingest(name, query=f"{QUERY} WHERE id > 9")
    table.execute("DELETE FROM feedback WHERE id > 5")
    with pytest.raises(UserError, match=r"at least 6 texts.*found 5"):
        flows.ingest(name)
    assert current_version(name).labelled_texts == 11


def test_sqlite_is_read_too(flows, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP", f"sqlite:///{tmp_path}/shop.db")
    name, database = unique(), sqlite3.connect(tmp_path / "shop.db", isolation_level=None)
    database.execute("CREATE TABLE feedback (id, body, at)")
    for number, text in enumerate(distinct_texts(3), 1):
        database.execute("INSERT INTO feedback VALUES (?, ?, ?)", [number, text, f"day {number}"])
        assert read(name, cursor_column="at").texts == number
    database.close()
