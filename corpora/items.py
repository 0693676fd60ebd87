"""Which rows are about one text, and that text's id."""

import polars as pl

from ..core.corpus_spec import CorpusSpec
from ..runtime.progress import log
from .columns import check_unique, clean_texts, id_column, read_ids, row_numbers
from .exports import is_label_studio
from .table import FILE, FILE_SPLIT, STEM, Table, is_blank

ITEM_ID, ANNOTATOR = "\0item_id", "\0annotator"
USUAL_ANNOTATOR_NAMES = (
    *("annotator", "annotator_id", "rater", "rater_id", "worker_id", "coder"),
    *("anotador", "anotadora", "avaliador"),
)


def with_ids(table: Table, spec: CorpusSpec, text: str) -> tuple[Table, list[str]]:
    """Adds ITEM_ID, and ANNOTATOR where rows are votes. Also gives the columns that it used."""
    column = id_column(table, spec)
    ids = read_ids(table, column) if column else None
    who = _annotator_column(table, spec, text, ids)
    if who:
        table = table.with_columns(table.frame[who].str.strip_chars().alias(ANNOTATOR))
        if ids is not None:
            table = _with_repeated_texts(table, text, ids)
    firsts = _first_rows(table, spec, text, ids, who)
    is_first = None if firsts is None else firsts == pl.int_range(len(firsts), eager=True)
    items = table if is_first is None else table.filter(is_first)
    if ids is None:
        own = row_numbers(len(items.frame))
    else:
        own = _unique(items, ids if is_first is None else ids.filter(is_first), bool(who))
    if firsts is not None and is_first is not None:
        own = own.gather(is_first.cum_sum().gather(firsts) - 1)
    return table.with_columns(own.alias(ITEM_ID)), [name for name in (column, who) if name]


def _annotator_column(
    table: Table, spec: CorpusSpec, text: str, ids: pl.Series | None
) -> str | None:
    if spec.each_file == "annotator":
        return STEM
    if spec.annotator_column:
        return table.column(spec.annotator_column)
    if spec.votes or spec.annotator_columns or not (usual := table.find(*USUAL_ANNOTATOR_NAMES)):
        return None
    votes = pl.DataFrame(
        {"item": table.frame[text] if ids is None else ids, "by": table.frame[usual]}
    )
    seen_by = votes.group_by("item").agg(pl.col("by").n_unique(), pl.len())
    if not (seen_by["len" if is_label_studio(table) else "by"] > 1).any():
        return None
    log.info("Reading a row for each annotator and text, by column '%s'", usual)
    return usual


def _with_repeated_texts(table: Table, text: str, ids: pl.Series) -> Table:
    """A sheet may give a text on only the first of its rows."""
    texts = table.frame[text].set(is_blank(table.frame[text]), None)
    rows = pl.DataFrame({"id": ids, "text": texts})
    filled = pl.col("text").fill_null(pl.col("text").drop_nulls().first().over("id"))
    return table.with_columns(rows.select(filled).to_series().alias(text))


def _first_rows(
    table: Table, spec: CorpusSpec, text: str, ids: pl.Series | None, who: str | None
) -> pl.Series | None:
    """For each row, the first row that is about the same text. None if each row is its own."""
    by_emotion = spec.each_file == "emotion"
    if not who and not by_emotion and (ids is None or table.frame[FILE].n_unique() == 1):
        return None
    keys = {"text": clean_texts(table.frame[text]), "split": table.frame[FILE_SPLIT]}
    # Ids that never repeat number the votes, not the texts.
    if ids is not None and (ids.is_duplicated().any() if who else not by_emotion):
        keys["id"] = ids
    rows = pl.DataFrame(keys).with_columns(file=table.frame[FILE], row=pl.int_range(pl.len()))
    copy = pl.lit(0) if who else pl.int_range(pl.len()).over(*keys, "file")
    return (
        rows.with_columns(copy=copy).select(pl.col("row").first().over(*keys, "copy")).to_series()
    )


def _unique(items: Table, ids: pl.Series, are_votes: bool) -> pl.Series:
    if not ids.is_duplicated().any():
        return ids
    within = pl.DataFrame([items.frame[STEM], ids.alias("id")])
    if within.is_duplicated().any():
        stem = items.frame[STEM].filter(within.is_duplicated())[0]
        own = items.frame[STEM] == stem
        votes = "If each row is one person's vote, name their column: --annotator-column. "
        check_unique(
            items.filter(own), ids.filter(own), "Their texts differ. " if are_votes else votes
        )
    log.info("The files reuse ids, so each id starts with its file's name")
    return items.frame[STEM] + ":" + ids
