"""The speed of ingesting a table, against that of a Parquet file with the same rows."""

import os
from collections.abc import Iterator

import polars as pl
from posts import make_posts
from scratch import new_workspace

from affectbench.db.bulk import copy_frame
from affectbench.db.connection import engine, query, transaction
from affectbench.db.reader import plain_url
from affectbench.workspace.settings import Settings
from harness import Row

_ROWS, _NEW_ROWS = 1_000_000, 10_000
_FROM_TABLE = (
    "ingest --database-env SOURCE_URL --query 'TABLE source_posts' --cursor-column date "
    "--name posts --language en"
)
_STORED = "SELECT content_hash, texts FROM store.corpus_versions WHERE corpus = 'posts' ORDER BY id"


def ingesting_a_table() -> Iterator[Row]:
    """Time whole commands, each in a new workspace. The table is in a Postgres on this machine."""
    folder = Settings().folder("scratch")
    posts = make_posts(_ROWS + _NEW_ROWS, "short").select(
        pl.col("id").cast(pl.Int64), "text", pl.col("date").str.to_datetime(), "author", "topic"
    )
    posts[:_ROWS].write_parquet(folder / "posts.parquet")
    query("""CREATE TABLE source_posts (
        id bigint PRIMARY KEY, text text, date timestamp, author text, topic text)""")
    _insert(posts[:_ROWS])
    os.environ["SOURCE_URL"] = plain_url(engine().url)

    with new_workspace(folder) as workspace:
        from_file = workspace.time("ingest posts.parquet --language en")
        (expected,) = workspace.query(_STORED)
    with new_workspace(folder) as workspace:
        from_table = workspace.time(_FROM_TABLE)
        _insert(posts[_ROWS:])
        update = workspace.time("ingest posts")
        first, second = workspace.query(_STORED)
    query("DROP TABLE source_posts")

    name = "Ingesting a million rows from a table: times as long as from Parquet"
    check = f"the same content; {from_table:.0f} and {from_file:.0f} s"
    yield Row(name, from_table / from_file, 1.2, check, first == expected, at_most=True)
    name = "Ingesting that table again with 1% more rows: share of the first time"
    yield Row(name, update / from_table, 0.3, f"{update:.0f} s", second[1] == len(posts), True)


def _insert(posts: pl.DataFrame) -> None:
    with transaction() as connection:
        copy_frame(connection, "source_posts", posts.cast(pl.String))
    query("ANALYZE source_posts")
