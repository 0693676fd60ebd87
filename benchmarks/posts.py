"""Generated posts with what real ones have: ids, dates, authors, copies and retweets."""

from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from affectbench.corpora.texts import TextPreparation
from harness import corpus

_YEAR = 365 * 24 * 3600
EMOTIONS = ["anger", "disgust", "fear", "joy", "sadness", "surprise"]
COMMENTS_PER_TEXT = {"short": 2, "medium": 3, "long": 15}
"""A real comment has about 70 characters. A medium post takes about 255 bytes in a CSV file."""


@cache
def _comments() -> pl.DataFrame:
    """Return real comments with their labels, apart from those that `ingest` would repair.

    An earlier release and a bare detector then see the same texts as the commands do.
    """
    comments = corpus("goemotions-ekman")
    texts = comments.items["text"]
    labels = pl.DataFrame(comments.gold, list(comments.task.emotions)).select(EMOTIONS)
    return labels.with_columns(text=texts).filter(TextPreparation()(texts) == texts)


def make_posts(count: int, length: str) -> pl.DataFrame:
    """Return id, text, date, author, topic and the labels of `EMOTIONS`, oldest post first.

    A text joins random real comments, and has the labels of the first. Of the posts, 2% copy an
    earlier one, 3% retweet it, and 1% retweet its beginning. A few authors write most of them.
    """
    random = np.random.default_rng(0)
    comments = _comments()
    texts = comments["text"]
    rows = np.arange(count)
    kind = random.random(count)
    earlier = np.maximum(rows - random.geometric(1 / min(count / 10, 10_000), count), 0)
    source = np.where(kind < 0.06, earlier, rows)
    parts = random.integers(0, len(texts), (count, COMMENTS_PER_TEXT[length]))[source]
    authors = pl.Series((random.pareto(1, count) * 2000).astype(int) % 200_000)

    text = pl.concat_str([pl.lit(texts[part]) for part in parts.T], separator=" ")
    retweeted = pl.format("RT @user{}: ", pl.lit(authors[source]))
    posts = pl.select(
        id=(10**12 + 7 * pl.int_range(count)).cast(pl.String),
        text=text,
        date=pl.lit(datetime(2024, 1, 1))
        + pl.duration(seconds=pl.int_range(count) * _YEAR // count),
        author=pl.format("user{}", pl.lit(authors)),
        topic=pl.Series(["sport", "politics", "music", "work"])[random.integers(0, 4, count)],
    ).with_columns(
        pl.col("date").dt.strftime("%Y-%m-%d %H:%M:%S"),
        text=pl.when(pl.Series((kind >= 0.02) & (kind < 0.05)))
        .then(retweeted + pl.col("text"))
        .when(pl.Series((kind >= 0.05) & (kind < 0.06)))
        .then(retweeted + pl.col("text").str.head(120) + "…")
        .otherwise("text"),
    )
    return posts.hstack(comments.select(EMOTIONS)[parts[:, 0]])


def fill_sheet(sheet: Path, posts: pl.DataFrame, filled: Path) -> pl.DataFrame:
    """Fill a CSV sheet of `sample` with its posts' labels, save it, and return its rows."""
    rows = pl.read_csv(sheet, infer_schema=False).drop(EMOTIONS)
    rows = rows.join(posts.select("id", *EMOTIONS), "id", maintain_order="left")
    rows.write_csv(filled)
    return rows
