"""Aggregating several rows about one item into its gold labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable
from ...core.errors import UserError
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...core.options import option
from ...core.wording import count_of, inflect
from ...workspace.progress import log
from ..spec import CorpusSpec
from ..table import ANNOTATOR, ITEM_ID, Table, is_blank
from .binary_cells import check_blanks, holds_flags, read_flags
from .gold import Gold, is_one_emotion
from .named_cells import LabelNames


def unpivot_annotators(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Turn a column for each annotator into a row for each, with one label column."""
    columns = list(dict.fromkeys(map(table.column, spec.annotator_columns)))
    for column in columns:
        if is_one_emotion(table, column, spec):
            check_blanks(table, column, read_flags(table, column, spec, spec.present_from), spec)
    numbers_are_labels = LabelNames(spec).count_numbered_labels() or spec.label_map
    if not spec.emotions and not numbers_are_labels and holds_flags(table.frame[columns[0]], spec):
        raise UserError(
            f"{table.name}: say which emotion the 0/1 votes are on: {option('emotions', ['NAME'])}."
        )
    label_column = ", ".join(columns)  # Errors then name the user's own columns.
    shared = table.frame.drop(columns)
    frames = [
        shared.beside(table.frame.renamed({label_column: column})).with_values({ANNOTATOR: column})
        for column in columns
    ]
    unpivoted = Table(table.name, ChunkedTable.concat(frames))
    return unpivoted, spec.model_copy(update={"label_column": label_column})


def merge_agreeing_labels(
    table: Table, gold: Gold, item_of_row: np.ndarray, is_first: np.ndarray
) -> Gold:
    """Merge the labels of rows from files that overlap, or that each give other emotions.

    Rows that contradict each other are refused.

    Args:
        table: The rows.
        gold: The labels of each row.
        item_of_row: The index of each row's item, counting items in order of appearance.
        is_first: Whether each row is the first of its item.
    """
    matrix = gold.matrix[is_first]
    has_conflict = np.zeros(is_first.sum(), bool)
    for row_flags, item_flags in zip(gold.matrix.T, matrix.T, strict=True):
        item_flags[item_of_row[row_flags == PRESENT]] = PRESENT
        absent_items = item_of_row[row_flags == ABSENT]
        has_conflict[absent_items[item_flags[absent_items] == PRESENT]] = True
        item_flags[absent_items] = ABSENT
    if has_conflict.any():
        table.fail(
            has_conflict[item_of_row] & ~is_first,
            "another file gives this text other labels.\n"
            f"If each file is one person's work, pass {option('each_file', 'annotator')}. "
            f"To keep both, {option('row_numbers', True)}.",
        )
    return replace(gold, matrix=matrix)


def majority_vote(table: Table, gold: Gold) -> tuple[Gold, pl.DataFrame | None]:
    """Label each item by the majority of its annotators, emotion by emotion.

    An emotion stays unannotated unless present or absent has over half of its votes.

    Returns:
        The labels of each item, and the individual votes, which are None without emotions.
    """
    voters, ballots = _collect_ballots(table, gold)
    present, absent = _count_votes(voters["item_id"], ballots)
    matrix = _flags_from_masks(present > absent, absent > present)
    if gold.single_label:
        matrix[~(matrix == PRESENT).any(axis=1)] = NOT_ANNOTATED
    is_tied = (matrix == NOT_ANNOTATED) & (present + absent > 0)
    tied_items = int(is_tied.any(axis=1).sum())
    if tied_items:
        log.info(
            "%s %s a majority for some emotion, which stays unannotated",
            count_of(tied_items, "text"),
            inflect(tied_items, "lacks", "lack"),
        )
    votes = []
    for emotion, flags in zip(gold.emotions, ballots.T, strict=True):
        answers = voters.with_columns(emotion=pl.lit(emotion), present=pl.Series(flags == PRESENT))
        votes.append(answers.filter(flags != NOT_ANNOTATED))
    return replace(gold, matrix=matrix), pl.concat(votes) if votes else None


def _collect_ballots(table: Table, gold: Gold) -> tuple[pl.DataFrame, np.ndarray]:
    """Return each distinct pair of item_id and annotator, and that pair's flags for each emotion.

    Where an annotator's rows on an item contradict each other, neither counts.
    """
    has_vote = (gold.matrix != NOT_ANNOTATED).any(axis=1)
    is_anonymous = is_blank(table.frame[ANNOTATOR]) & pl.Series(has_vote)
    if is_anonymous.any():
        table.fail(is_anonymous, "the annotator is not named.")
    rows = pl.DataFrame({"item_id": table.frame[ITEM_ID], "annotator": table.frame[ANNOTATOR]})
    pairs = rows["item_id"] + "\0" + rows["annotator"].fill_null("")
    present, absent = _count_votes(pairs, gold.matrix)
    is_contradictory = (present > 0) & (absent > 0)
    contradictions = int(is_contradictory.any(axis=1).sum())
    if contradictions:
        log.warning(
            "%s an annotator gave one text two answers, which do not count",
            count_of(contradictions, "time"),
        )
    if gold.single_label:
        is_contradictory |= is_contradictory.any(axis=1, keepdims=True)
    ballots = _flags_from_masks((present > 0) & ~is_contradictory, (absent > 0) & ~is_contradictory)
    return rows.filter(pairs.is_first_distinct()), ballots


def _count_votes(keys: pl.Series, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count the rows that say present, and absent, for each distinct key and each emotion.

    The keys are in order of appearance.
    """
    distinct = keys.unique(maintain_order=True)
    codes = keys.replace_strict(distinct, range(len(distinct))).to_numpy()
    present, absent = np.zeros((2, len(distinct), matrix.shape[1]), np.int32)
    np.add.at(present, codes, matrix == PRESENT)
    np.add.at(absent, codes, matrix == ABSENT)
    return present, absent


def _flags_from_masks(is_present: np.ndarray, is_absent: np.ndarray) -> np.ndarray:
    return np.select([is_present, is_absent], [PRESENT, ABSENT], NOT_ANNOTATED).astype(np.int8)
