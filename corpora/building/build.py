"""Building a corpus from the files that a spec names. `build_from_parts` lists the steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_slices
from ...core.corpus import Corpus, DetectionTask
from ...core.errors import UserError
from ...core.hashing import text_digest
from ...core.labels import ABSENT, NEUTRAL, PRESENT
from ...core.options import option
from ..columns import group_column, key_columns, text_column
from ..databases.mirror import read_mirror_files
from ..dotted_paths import path_splits
from ..labels.annotation_tools import adapt_tool_export
from ..labels.columns import warn_of_unread_labels
from ..labels.gold import Gold, read_gold
from ..labels.majority import unpivot_annotators
from ..labels.vote_files import read_votes
from ..repair import repair_texts
from ..spec import CorpusSpec
from ..table import FILE_SPLIT, ITEM_ID, Table
from ..texts import CommonTexts, clean_texts, prepare_texts
from .item_ids import IdScheme, assign_item_ids
from .merging import merge_rows_by_item
from .multi_file import FILE_ATTRIBUTE, combine_files
from .row_filters import columns_in_condition, filter_rows
from .sources import InputFile, Part, find_files, read_parts
from .splits import assign_splits


@dataclass(frozen=True)
class Build:
    """A corpus, with what the steps that built it decided from all of its rows."""

    corpus: Corpus
    spec: CorpusSpec
    """The user's spec, refined with what the steps inferred."""
    all_rows: Table
    """The rows of all files with their item ids, before any was left out."""
    ids: IdScheme
    text_column: str
    split_column: str | None
    dropped: set[str]
    attributes: list[str]


def build_corpus(
    user_spec: CorpusSpec,
    optional_drop_columns: tuple[str, ...] = (),
    last_encodings: dict[str, str] | None = None,
    deleted: Collection[str] = (),
) -> Corpus:
    """Read a spec's files into a corpus.

    Args:
        user_spec: The spec as the user gave it. The steps refine a copy with what they infer.
        optional_drop_columns: Those of the spec's `drop_columns` that the files need not have.
            Any other must exist, since a typo in its name would leave the column stored.
        last_encodings: The encodings that the files had when the corpus was last read.
        deleted: The digests of the texts that were deleted from the corpus.
    """
    encodings = dict(last_encodings or {})
    parts = read_files(user_spec, find_files(user_spec), encodings)
    return build_from_parts(parts, user_spec, optional_drop_columns, encodings, deleted).corpus


def read_files(
    spec: CorpusSpec, files: Sequence[InputFile], encodings: dict[str, str]
) -> list[Part]:
    """Read some of a spec's files, and note their encodings in `encodings`."""
    if spec.query:
        return read_mirror_files(files)
    return read_parts(files, key_columns(spec), _named_columns(spec), encodings)


def build_from_parts(
    parts: list[Part],
    user_spec: CorpusSpec,
    optional_drop_columns: tuple[str, ...],
    encodings: dict[str, str],
    deleted: Collection[str],
    earlier_rows: int = 0,
    earlier_attributes: Collection[str] = (),
) -> Build:
    """Turn the tables of a spec's files into a corpus. See `build_corpus` for the arguments.

    If the parts hold only the rows that were added to a corpus, `earlier_rows` counts the rows
    before them, and `earlier_attributes` are kept even where the new rows leave them empty.
    """
    table, spec = combine_files(parts, user_spec)
    table, nul_bytes = _remove_nul_bytes(table)
    text_name = text_column(table, spec)
    table, spec = adapt_tool_export(table, spec)
    dropped = _paths_to_drop(table, spec, optional_drop_columns, parts)
    are_platform_exports = all(part.copied_fields for part in parts)
    all_rows, ids = assign_item_ids(table, spec, text_name, are_platform_exports, earlier_rows)
    table = filter_rows(all_rows, spec, text_name)
    deleted_when_raw = _repaired_digests(table, text_name, deleted) if deleted else set()
    table = prepare_texts(table, text_name, spec.raw_texts).without_paths([text_name, *dropped])
    table, split_column = assign_splits(table, spec)

    if spec.annotator_columns:
        table, spec = unpivot_annotators(table, spec)
    table, gold, votes = merge_rows_by_item(table, _read_labels(table, spec))
    _warn_of_common_texts(table, text_name)

    used = {text_name, split_column, ids.id_column, ids.annotator_column, *gold.columns}
    _check_droppable(table, spec, dropped, used)
    attributes = _attribute_columns(table, used | dropped, earlier_attributes)
    warn_of_unread_labels(table, user_spec, [name for name in attributes if name != FILE_ATTRIBUTE])
    grouped_by = _find_group_attribute(table, spec, attributes, used)

    items = _build_items(table, spec, text_name, attributes)
    matrix = gold.matrix
    if spec.votes:
        votes = read_votes(spec.votes, spec, items["item_id"])
    if spec.require_emotion:
        items, matrix = _keep_texts_with_emotion(items, matrix, spec)
    task = DetectionTask(
        language=spec.language,
        emotions=gold.emotions,
        single_label=gold.single_label,
        has_neutral=NEUTRAL in gold.emotions or _has_text_without_emotion(matrix),
    )
    # A data frame and a query's rows arrive in temporary files, which are not worth recording.
    unrecorded = {"files"} if user_spec.is_frame or user_spec.query else None
    corpus = Corpus(
        name=spec.name,
        task=task,
        rows=items,
        gold=np.ascontiguousarray(matrix),
        label_origin=spec.label_origin,
        credit=spec.credit,
        terms=spec.terms,
        source=user_spec.model_dump(mode="json", exclude_defaults=True, exclude=unrecorded),
        votes=votes,
        nul_bytes_removed=nul_bytes,
        group_column=grouped_by,
        encodings=encodings,
        deleted_when_raw=deleted_when_raw,
    )
    return Build(corpus, spec, all_rows, ids, text_name, split_column, dropped, attributes)


def _named_columns(spec: CorpusSpec) -> list[str]:
    """Return every column that the spec names, also in its condition."""
    names = [*spec.named_columns(), *spec.annotator_columns, *spec.drop_columns, spec.group_column]
    if spec.where:
        names += columns_in_condition(spec.where)
    return [name for name in names if name]


def _remove_nul_bytes(table: Table) -> tuple[Table, int]:
    """Remove the NUL characters, which Postgres cannot store, and count them."""
    total = 0
    for name in table.columns:
        count = sum(
            cells.str.count_matches("\0", literal=True).sum() for cells in table.frame.cells(name)
        )
        if count:
            table = table.transform(name, lambda cells: cells.str.replace_all("\0", ""))
            total += int(count)
    return table, total


def _paths_to_drop(
    table: Table, spec: CorpusSpec, optional_drop_columns: tuple[str, ...], parts: Sequence[Part]
) -> set[str]:
    """Return the columns and dotted paths that must not be stored.

    An export format copies fields into columns with standard names. Dropping a field drops its
    copy too, and the other way round.
    """
    requested = {
        table.column(name) if table.find(name) or name not in optional_drop_columns else name
        for name in spec.drop_columns
    }
    needed = {table.find(name) for name in [spec.group_column, *spec.named_columns()] if name}
    dropped = set(requested)
    for part in parts:
        for copy, originals in part.copied_fields.items():
            if copy in requested:
                # An export's record `author` is spread over columns such as author.name.
                fields = {column for column in table.columns if column.startswith(f"{copy}.")}
                dropped |= set(originals) | (fields - needed)
            elif copy != "text":
                sources = set(originals)
                if copy != "id":
                    sources |= {parent for path in originals for parent, _ in path_splits(path)}
                if requested & sources:
                    dropped.add(copy)
    return dropped


def _repaired_digests(table: Table, text_name: str, deleted: Collection[str]) -> set[str]:
    """Return the digests of the repaired texts whose raw form was deleted."""
    digests = set()
    for cells in table.frame.cells(text_name):
        repaired = repair_texts(cells)
        is_changed = repaired != cells
        before = clean_texts(cells.filter(is_changed))
        after = clean_texts(repaired.filter(is_changed))
        for old, new in zip(before, after, strict=True):
            if text_digest(old) in deleted:
                digests.add(text_digest(new))
    return digests


def _read_labels(table: Table, spec: CorpusSpec) -> Gold:
    try:
        return read_gold(table, spec)
    except UserError as error:
        if spec.label_column or spec.label_columns:
            raise
        # The columns were only guessed from their names, and may hold something else.
        raise UserError(
            f"{error} For a corpus without labels, pass {option('labels', 'none')}."
        ) from None


def _warn_of_common_texts(table: Table, text_name: str) -> None:
    common = CommonTexts()
    for texts in table.frame.cells(text_name):
        common.count(texts)
    common.log_warnings(table.name)


def _check_droppable(
    table: Table, spec: CorpusSpec, dropped: set[str], used: set[str | None]
) -> None:
    """Refuse to drop a column that would be stored anyway, as ids, annotators or groups are."""
    named = [*spec.annotator_columns, spec.group_column, spec.annotator_column]
    stored = used | {table.find(name) for name in named if name}
    conflicts = sorted(dropped & stored)
    if conflicts:
        raise UserError(
            f"{table.name}: '{conflicts[0]}' cannot be dropped, as it gives the texts, labels, "
            "splits, ids, groups or annotators.\n"
            f"In place of its ids, pass {option('row_numbers', True)}."
        )


def _attribute_columns(
    table: Table, excluded: set[str | None], filled: Collection[str]
) -> list[str]:
    """Return the remaining columns that have a name, and a value here or are known as `filled`."""
    return [
        column
        for column in table.columns
        if column and column not in excluded and (column in filled or not table.is_empty(column))
    ]


def _find_group_attribute(
    table: Table, spec: CorpusSpec, attributes: list[str], used: set[str | None]
) -> str | None:
    """Return the spec's group column, which must be stored as an attribute, or None."""
    if not spec.group_column:
        return None
    column = group_column(table, spec.group_column)
    if column and column not in attributes:
        problem = "holds texts, ids, labels or splits" if column in used else "is empty"
        raise UserError(f"{table.name}: the group column '{column}' {problem}.")
    return column


def _build_items(
    table: Table, spec: CorpusSpec, text_name: str, attributes: list[str]
) -> ChunkedTable:
    """Return the columns of `Corpus.rows`: item_id, text, split and attributes."""
    items = table.frame.select(item_id=ITEM_ID, text=text_name, split=FILE_SPLIT)
    attribute_sources = {name: name for name in attributes}
    if spec.merge_splits:
        attribute_sources["source_split"] = FILE_SPLIT
        items = items.with_values({"split": None})
    if spec.replace:
        items = items.transform("text", lambda texts: texts.str.replace_many(spec.replace))
    if not attribute_sources:
        return items.with_values({"attributes": "{}"})
    chunks = table.frame.renamed(dict(sorted(attribute_sources.items()))).chunks()
    return items.with_chunks("attributes", map(_encode_attributes, chunks))


def _encode_attributes(attributes: pl.DataFrame) -> pl.Series:
    """Encode each row as a JSON object of cleaned strings, with null for an empty cell."""
    cleaned = {cells.name: clean_texts(cells).replace("", None) for cells in attributes}
    return pl.DataFrame(cleaned).to_struct().struct.json_encode()


def _keep_texts_with_emotion(
    items: ChunkedTable, gold: np.ndarray, spec: CorpusSpec
) -> tuple[ChunkedTable, np.ndarray]:
    """Return the items that have an emotion, and their labels. Refuse if there are none."""
    has_emotion = (gold == PRESENT).any(axis=1)
    if not has_emotion.any():
        raise UserError(
            f"{spec.name}: no text has an emotion, so {option('require_emotion', True)} would "
            "drop them all."
        )
    return items.filter(has_emotion), gold[has_emotion]


def _has_text_without_emotion(gold: np.ndarray) -> bool:
    return any((gold[rows] == ABSENT).all(axis=1).any() for rows in chunk_slices(len(gold)))
