"""From several rows about one text to its gold labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable
from ..core.errors import UserError
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ..workspace.progress import log
from .flags import check_blanks, holds_flags, read_flags
from .gold import Gold, is_one_emotion
from .items import ANNOTATOR
from .label_cells import LabelNames
from .spec import CorpusSpec
from .table import ITEM_ID, Table, is_blank


def row_for_each_annotator(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Turns a column for each annotator into a row for each."""
    columns = list(dict.fromkeys(map(table.column, spec.annotator_columns)))
    for column in columns:
        if is_one_emotion(table, column, spec):
            check_blanks(table, column, read_flags(table, column, spec, spec.present_from), spec)
    is_numbered = LabelNames(spec).places() or spec.label_map
    if not spec.emotions and not is_numbered and holds_flags(table.frame[columns[0]], spec):
        raise UserError(f"{table.name}: say which emotion the 0/1 votes are on: --emotions NAME.")
    name, rest = ", ".join(columns), table.frame.drop(columns)
    frames = [
        rest.beside(table.frame.renamed({name: column})).with_values({ANNOTATOR: column})
        for column in columns
    ]
    return Table(table.name, ChunkedTable.stacked(frames)), spec.model_copy(
        update={"label_column": name}
    )


def _tally(groups: pl.Series, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many rows of each group say present, and absent. Groups are in order of appearance."""
    distinct = groups.unique(maintain_order=True)
    codes = groups.replace_strict(distinct, range(len(distinct))).to_numpy()
    yes, no = np.zeros((2, len(distinct), matrix.shape[1]), np.int32)
    np.add.at(yes, codes, matrix == PRESENT)
    np.add.at(no, codes, matrix == ABSENT)
    return yes, no


def _flags(present: np.ndarray, absent: np.ndarray) -> np.ndarray:
    return np.select([present, absent], [PRESENT, ABSENT], NOT_ANNOTATED).astype(np.int8)


def agreed(table: Table, gold: Gold, items: np.ndarray, is_first: np.ndarray) -> Gold:
    """For rows from files that overlap, or that each give other emotions. `items` numbers the
    texts that the rows are about.
    """
    matrix, conflicts = gold.matrix[is_first], np.zeros(is_first.sum(), bool)
    for flags, joined in zip(gold.matrix.T, matrix.T, strict=True):
        joined[items[flags == PRESENT]] = PRESENT
        denied = items[flags == ABSENT]
        conflicts[denied[joined[denied] == PRESENT]] = True
        joined[denied] = ABSENT
    if conflicts.any():
        table.fail(
            conflicts[items] & ~is_first,
            "another file gives this text other labels.\n"
            "If each file is one person's work, pass --each-file annotator. To keep both, --row-numbers.",
        )
    return replace(gold, matrix=matrix)


def majority(table: Table, gold: Gold) -> tuple[Gold, pl.DataFrame | None]:
    """Each text's labels, and the votes. What lacks over half of the votes stays unannotated."""
    cast = (gold.matrix != NOT_ANNOTATED).any(axis=1)
    if (unsigned := is_blank(table.frame[ANNOTATOR]) & pl.Series(cast)).any():
        table.fail(unsigned, "the annotator is not named.")
    rows = pl.DataFrame({"item_id": table.frame[ITEM_ID], "annotator": table.frame[ANNOTATOR]})
    pairs = rows["item_id"] + "\0" + rows["annotator"].fill_null("")
    yes, no = _tally(pairs, gold.matrix)
    torn = (yes > 0) & (no > 0)
    if count := torn.any(axis=1).sum():
        log.warning("%d times an annotator gave one text two answers, which do not count", count)
    torn |= torn.any(axis=1, keepdims=True) & gold.single_label
    ballots, voters = (
        _flags((yes > 0) & ~torn, (no > 0) & ~torn),
        rows.filter(pairs.is_first_distinct()),
    )

    yes, no = _tally(voters["item_id"], ballots)
    matrix = _flags(yes > no, no > yes)
    if gold.single_label:
        matrix[~(matrix == PRESENT).any(axis=1)] = NOT_ANNOTATED
    if ties := ((matrix == NOT_ANNOTATED) & (yes + no > 0)).any(axis=1).sum():
        log.info("%d texts lack a majority for some emotion, which stays unannotated", ties)
    votes = [
        voters.with_columns(emotion=pl.lit(emotion), present=pl.Series(own == PRESENT)).filter(
            own != NOT_ANNOTATED
        )
        for emotion, own in zip(gold.emotions, ballots.T, strict=True)
    ]
    return replace(gold, matrix=matrix), pl.concat(votes) if votes else None
