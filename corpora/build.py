"""Makes a corpus out of the files that a spec names."""

import numpy as np
import polars as pl

from ..core.corpus import ABSENT, PRESENT, Corpus, DetectionTask
from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError, first_line
from ..core.labels import NEUTRAL, emotion_name
from ..core.wording import listed
from ..core.words import word_counts
from ..runtime.progress import log
from .columns import clean_texts, key_columns, text_column, with_texts
from .combining import FILE_ATTRIBUTE, combine
from .exports import adapt
from .gold import Gold, read_gold
from .items import ANNOTATOR, ITEM_ID, with_ids
from .label_columns import label_columns, say_what_is_left_out
from .majority import agreed, majority, row_for_each_annotator
from .sources import read_parts
from .splits import read_splits
from .table import FILE_SPLIT, Table, is_blank
from .votes import read_votes


def build_corpus(given: CorpusSpec, may_lack: tuple[str, ...] = ()) -> Corpus:
    """Any other column to drop must be there: a slip in its name would leave it in."""
    table, spec = combine(read_parts(given, key_columns(given)), given)
    table, nul_bytes = _without_nul(table)
    text = text_column(table, spec)
    table, spec = adapt(table, spec)
    dropped = {
        table.column(name) for name in spec.drop_columns if name not in may_lack or table.find(name)
    }
    table, id_columns = with_ids(table, spec, text)
    table = with_texts(_selected(table, spec, text), text)
    split_column, splits = read_splits(table, spec)
    table = table.with_columns(splits.cast(pl.String).alias(FILE_SPLIT))
    if spec.annotator_columns:
        table, spec = row_for_each_annotator(table, spec)
    table, gold, votes = _one_row_each(table, read_gold(table, spec))

    used = {text, split_column, *id_columns, *gold.columns}
    _check_unused(table, spec, dropped, used)
    attributes = [
        c
        for c in table.columns
        if c and c not in used | dropped and not is_blank(table.frame[c]).all()
    ]
    say_what_is_left_out(table, given, [c for c in attributes if c != FILE_ATTRIBUTE])
    group_column = table.column(spec.group_column) if spec.group_column else None
    if group_column and group_column not in attributes:
        problem = "holds texts, ids, labels or splits" if group_column in used else "is empty"
        raise UserError(f"{table.name}: the group column '{group_column}' {problem}.")
    items, matrix = _items(table, spec, text, attributes), gold.matrix
    if spec.votes:
        votes = read_votes(spec.votes, spec, items["item_id"])
    if spec.require_emotion:
        rows = (matrix == PRESENT).any(axis=1)
        items, matrix = items.filter(rows), matrix[rows]
    passing = {"files"} if given.is_frame else None
    has_neutral = NEUTRAL in gold.emotions or bool((matrix == ABSENT).all(axis=1).any())
    return Corpus(
        name=spec.name,
        task=DetectionTask(spec.language, gold.emotions, gold.single_label, has_neutral),
        items=items,
        gold=np.ascontiguousarray(matrix),
        label_origin=spec.label_origin,
        credit=spec.credit,
        terms=spec.terms,
        source=given.model_dump(mode="json", exclude_defaults=True, exclude=passing),
        votes=votes,
        nul_bytes_removed=nul_bytes,
        group_column=group_column,
    )


def _check_unused(table: Table, spec: CorpusSpec, dropped: set[str], used: set[str | None]) -> None:
    """Ids, annotators and groups are stored too, so they cannot come from a dropped column."""
    named = [*spec.annotator_columns, spec.group_column, spec.annotator_column]
    used = used | {table.find(name) for name in named if name}
    if needed := sorted(dropped & used):
        raise UserError(
            f"{table.name}: '{needed[0]}' cannot be dropped, as it gives the texts, labels, splits, "
            "ids, groups or annotators.\nIn place of its ids, pass --row-numbers."
        )


def _without_nul(table: Table) -> tuple[Table, int]:
    counts = {name: table.frame[name].str.count_matches("\0").sum() for name in table.columns}
    cleaned = (table.frame[name].str.replace_all("\0", "") for name in counts if counts[name])
    return table.with_columns(*cleaned), int(sum(counts.values()))


def _selected(table: Table, spec: CorpusSpec, text: str) -> Table:
    if spec.where:
        try:
            table = table.filter(pl.sql_expr(spec.where))
        except pl.exceptions.ColumnNotFoundError:
            raise UserError(
                f"{spec.name}: where can use only: {listed(table.columns, 40)}."
            ) from None
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{spec.name}: where: {first_line(error)}") from None
    if spec.drop_labels and (column := label_columns(table, spec)[0]):
        unwanted = set(map(emotion_name, spec.drop_labels))
        cells = table.frame[column].fill_null("")
        table = table.filter(
            ~cells.is_in([c for c in cells.unique() if emotion_name(c) in unwanted])
        )
    if spec.min_words:
        table = table.filter(word_counts(table.frame[text]) >= spec.min_words)
    return table


def _one_row_each(table: Table, gold: Gold) -> tuple[Table, Gold, pl.DataFrame | None]:
    """Joins the rows that are about one text, and gives the votes if that is what they are."""
    are_votes, votes = ANNOTATOR in table.frame.columns, None
    if are_votes:
        gold, votes = majority(table, gold)
    repeats = len(table.frame) - table.frame[ITEM_ID].n_unique()
    if not repeats:
        return table, gold, votes
    if not are_votes:
        gold = agreed(table, gold)
        log.info("%d rows repeat a text of another file, and are joined with it", repeats)

    # Numbered, since polars takes some column names for patterns.
    names = table.frame.columns
    cells = table.frame.rename({name: str(at) for at, name in enumerate(names)})
    grouped = cells.group_by(table.frame[ITEM_ID], maintain_order=True)
    filled = pl.exclude(ITEM_ID).filter(pl.exclude(ITEM_ID).cast(pl.String) != "")
    firsts = grouped.agg(filled.first()).drop(ITEM_ID)
    differ = (grouped.agg(filled.n_unique()).drop(ITEM_ID).max() > 1).row(0)
    varying = [name for name, differs in zip(names, differ, strict=True) if differs]
    if FILE_SPLIT in varying:
        raise UserError(f"{table.name}: the rows about one text put it in two splits.")
    firsts.columns = names
    if are_votes and (lost := [c for c in varying if c in table.columns and c not in gold.columns]):
        log.info("Not kept, as they differ between the votes on a text: %s", listed(lost))
        firsts = firsts.with_columns(pl.lit(None, pl.String).alias(name) for name in lost)
    return Table(table.name, firsts), gold, votes


def _items(table: Table, spec: CorpusSpec, text: str, attributes: list[str]) -> pl.DataFrame:
    kept, splits = {name: table.frame[name] for name in attributes}, table.frame[FILE_SPLIT]
    if spec.merge_splits:
        kept["source_split"], splits = splits, splits.clear(len(splits))
    texts = table.frame[text].str.replace_many(spec.replace) if spec.replace else table.frame[text]
    items = pl.DataFrame({"item_id": table.frame[ITEM_ID], "text": texts, "split": splits})
    if not kept:
        return items.with_columns(attributes=pl.lit("{}"))
    cleaned = {name: clean_texts(kept[name]).replace("", None) for name in sorted(kept)}
    return items.with_columns(attributes=pl.DataFrame(cleaned).to_struct().struct.json_encode())
