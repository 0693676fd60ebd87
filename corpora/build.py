"""Makes a corpus out of the files that a spec names."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable, blocks
from ..core.corpus import Corpus, DetectionTask
from ..core.errors import UserError, first_line
from ..core.hashing import text_digest
from ..core.labels import ABSENT, NEUTRAL, PRESENT, emotion_name
from ..core.wording import format_list
from ..core.words import word_counts
from .annotation_tools import adapt
from .columns import group_column, key_columns, text_column
from .combining import FILE_ATTRIBUTE, combine
from .gold import Gold, read_gold
from .items import with_ids
from .joining import one_row_each
from .label_columns import label_columns, say_what_is_left_out
from .majority import row_for_each_annotator
from .nested import splits
from .repair import repair_texts
from .sources import Part, read_parts
from .spec import CorpusSpec
from .splits import with_splits
from .table import FILE_SPLIT, ITEM_ID, Table
from .texts import CommonTexts, clean_texts, with_texts
from .votes import read_votes

_DOTTED = re.compile(r"""'[^']*'|"[^"]*"|\b([^\W\d]\w*(?:\.\w+)+)""")
_HOW_TO_COMPARE = (
    "All cells are text. Write try_cast(n AS double) > 9 for a number, day > '2024-01-20' for such "
    "a date, and coalesce(note, '') = '' for an empty cell."
)


def build_corpus(
    given: CorpusSpec,
    may_lack: tuple[str, ...] = (),
    last_encodings: dict[str, str] | None = None,
    deleted: Collection[str] = (),
) -> Corpus:
    """Reads a spec's files into a corpus.

    Args:
        given: The spec.
        may_lack: Columns to drop that need not be there. A slip in another's name would leave it in.
        last_encodings: The encodings that the files had when the corpus was last read.
        deleted: The digests of the texts that were deleted from it.
    """
    encodings = dict(last_encodings or {})
    parts = read_parts(given, key_columns(given), _named_columns(given), encodings)
    table, spec = combine(parts, given)
    table, nul_bytes = _without_nul(table)
    text = text_column(table, spec)
    table, spec = adapt(table, spec)
    dropped = _dropped_paths(table, spec, may_lack, parts)
    table, id_columns = with_ids(table, spec, text, all(part.copies for part in parts))
    table = _selected(table, spec, text)
    deleted_when_raw = _repaired_forms(table, text, deleted) if deleted else set()
    table = with_texts(table, text, spec.raw_texts).without_paths([text, *dropped])
    table, split_column = with_splits(table, spec)
    if spec.annotator_columns:
        table, spec = row_for_each_annotator(table, spec)
    table, gold, votes = one_row_each(table, _gold(table, spec))
    _announce_common_texts(table, text)

    used = {text, split_column, *id_columns, *gold.columns}
    _check_unused(table, spec, dropped, used)
    attributes = [
        c for c in table.columns if c and c not in used | dropped and not table.is_empty(c)
    ]
    say_what_is_left_out(table, given, [c for c in attributes if c != FILE_ATTRIBUTE])
    groups = group_column(table, spec.group_column) if spec.group_column else None
    if groups and groups not in attributes:
        problem = "holds texts, ids, labels or splits" if groups in used else "is empty"
        raise UserError(f"{table.name}: the group column '{groups}' {problem}.")
    items, matrix = _items(table, spec, text, attributes), gold.matrix
    if spec.votes:
        votes = read_votes(spec.votes, spec, items["item_id"])
    if spec.require_emotion:
        rows = (matrix == PRESENT).any(axis=1)
        items, matrix = items.filter(rows), matrix[rows]
    passing = {"files"} if given.is_frame else None
    has_neutral = NEUTRAL in gold.emotions or any(
        (matrix[rows] == ABSENT).all(axis=1).any() for rows in blocks(len(matrix))
    )
    return Corpus(
        name=spec.name,
        task=DetectionTask(spec.language, gold.emotions, gold.single_label, has_neutral),
        rows=items,
        gold=np.ascontiguousarray(matrix),
        label_origin=spec.label_origin,
        credit=spec.credit,
        terms=spec.terms,
        source=given.model_dump(mode="json", exclude_defaults=True, exclude=passing),
        votes=votes,
        nul_bytes_removed=nul_bytes,
        group_column=groups,
        encodings=encodings,
        deleted_when_raw=deleted_when_raw,
    )


def _named_columns(spec: CorpusSpec) -> list[str]:
    """Returns every column that the spec names, also in its condition."""
    named = [*spec.named_columns(), *spec.annotator_columns, *spec.drop_columns, spec.group_column]
    with suppress(pl.exceptions.PolarsError):  # `_selected` words the error.
        named += _condition(spec.where).meta.root_names() if spec.where else []
    return [name for name in named if name]


def _condition(where: str) -> pl.Expr:
    """Parses SQL in which user.id is a column's name, and not a table's column."""
    return pl.sql_expr(_DOTTED.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], where))


def _dropped_paths(
    table: Table, spec: CorpusSpec, may_lack: tuple[str, ...], parts: Sequence[Part]
) -> set[str]:
    """Returns the columns and paths to drop. What an export's description copied goes with its copy."""
    named = {
        table.column(name) if table.find(name) or name not in may_lack else name
        for name in spec.drop_columns
    }
    needed = set(map(table.find, filter(None, [spec.group_column, *spec.named_columns()])))
    dropped = set(named)
    for column, paths in (each for part in parts for each in part.copies.items()):
        starts = {*paths, *(start for path in paths for start, _ in splits(path))}
        if column in named:
            # An export's record `author` is spread over columns such as author.name.
            fields = {each for each in table.columns if each.startswith(f"{column}.")}
            dropped |= set(paths) | (fields - needed)
        elif column != "text" and named & (set(paths) if column == "id" else starts):
            dropped.add(column)
    return dropped


def _repaired_forms(table: Table, text: str, deleted: Collection[str]) -> set[str]:
    """Returns the digests of the repaired texts whose raw form was deleted."""
    found = set()
    for cells in table.frame.cells(text):
        repaired = repair_texts(cells)
        changed = repaired != cells
        pairs = zip(
            clean_texts(cells.filter(changed)), clean_texts(repaired.filter(changed)), strict=True
        )
        found |= {text_digest(new) for old, new in pairs if text_digest(old) in deleted}
    return found


def _gold(table: Table, spec: CorpusSpec) -> Gold:
    """Reads the labels. Columns that were only found by their names may be something else."""
    try:
        return read_gold(table, spec)
    except UserError as error:
        if spec.label_column or spec.label_columns:
            raise
        raise UserError(f"{error} For a corpus without labels, pass --labels none.") from None


def _announce_common_texts(table: Table, text: str) -> None:
    common = CommonTexts()
    for texts in table.frame.cells(text):
        common.count(texts)
    common.announce(table.name)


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
    total = 0
    for name in table.columns:
        if count := sum(cells.str.count_matches("\0").sum() for cells in table.frame.cells(name)):
            table = table.changed(name, lambda cells: cells.str.replace_all("\0", ""))
            total += int(count)
    return table, total


def _selected(table: Table, spec: CorpusSpec, text: str) -> Table:
    if spec.where:
        try:
            table = Table(table.name, _where(table.frame, _condition(spec.where)))
        except pl.exceptions.ColumnNotFoundError:
            raise UserError(
                f"{spec.name}: where can use only: {format_list(table.columns, 40)}."
            ) from None
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{spec.name}: where: {first_line(error)}\n{_HOW_TO_COMPARE}") from None
        if not len(table.frame):
            raise UserError(f"{spec.name}: no row meets the condition of where.\n{_HOW_TO_COMPARE}")
    if spec.drop_labels and (column := label_columns(table, spec)[0]):
        unwanted, (cells, codes) = set(map(emotion_name, spec.drop_labels)), table.coded(column)
        table = table.filter(
            np.array([emotion_name(c) not in unwanted for c in cells], bool)[codes]
        )
    if spec.min_words:
        table = table.filter(table.frame.each(text, word_counts) >= spec.min_words)
    return table


def _where(frame: ChunkedTable, condition: pl.Expr) -> ChunkedTable:
    """A condition that compares rows with each other, as with an average, needs them all at once."""
    if condition.meta.is_row_separable(schema=next(frame.chunks()).schema):
        return frame.map(lambda chunk: chunk.filter(condition))
    return ChunkedTable.of(frame.collect().filter(condition))


def _items(table: Table, spec: CorpusSpec, text: str, attributes: list[str]) -> ChunkedTable:
    items = table.frame.select(item_id=ITEM_ID, text=text, split=FILE_SPLIT)
    kept = {name: name for name in attributes}
    if spec.merge_splits:
        kept["source_split"], items = FILE_SPLIT, items.with_values({"split": None})
    if spec.replace:
        items = items.changed("text", lambda texts: texts.str.replace_many(spec.replace))
    if not kept:
        return items.with_values({"attributes": "{}"})
    chunks = table.frame.renamed(dict(sorted(kept.items()))).chunks()
    return items.with_chunks("attributes", map(_as_json, chunks))


def _as_json(attributes: pl.DataFrame) -> pl.Series:
    cleaned = {cells.name: clean_texts(cells).replace("", None) for cells in attributes}
    return pl.DataFrame(cleaned).to_struct().struct.json_encode()
