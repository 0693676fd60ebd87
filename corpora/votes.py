"""Annotators' single votes, from a file beside the gold labels."""

import polars as pl

from ..core.errors import UserError
from ..core.labels import KNOWN, NEUTRAL, NOT_ANNOTATED
from ..core.shelf import Shelf
from ..core.wording import format_list
from .columns import read_ids
from .flags import check_blanks, flag_of, holds_flags, read_flags
from .label_cells import LabelNames
from .sources import read_source
from .spec import CorpusSpec, Votes
from .table import Table


def read_votes(votes: Votes, spec: CorpusSpec, item_ids: pl.Series) -> pl.DataFrame:
    """A row for each annotator, text and emotion. `present` is null for an abstention."""
    parts = read_source(
        votes.file, [votes.id_column], [votes.annotator_column, *votes.choices], Shelf(), {}
    )
    tables = [part.table for part in parts]
    found = pl.concat(frame for table in tables for frame in _votes_in(table, votes, spec))
    if not found["item_id"].is_in(item_ids.implode()).any():
        raise UserError(f"{tables[0].name}: no id in column '{votes.id_column}' is a text's id.")
    return found


def _votes_in(table: Table, votes: Votes, spec: CorpusSpec) -> list[pl.DataFrame]:
    who = pl.DataFrame(
        {
            "item_id": read_ids(table, table.column(votes.id_column)) + votes.id_suffix,
            "annotator": table.frame[table.column(votes.annotator_column)].fill_null(""),
        }
    )
    return [
        who.with_columns(emotion=pl.lit(emotion), present=present)
        for column, offered in votes.choices.items()
        for emotion, present in _chosen(table, table.column(column), offered, votes, spec).items()
    ]


def _chosen(
    table: Table, column: str, offered: tuple[str, ...], votes: Votes, spec: CorpusSpec
) -> dict[str, pl.Series]:
    names = LabelNames(spec)
    emotions = [names.of(label) for label in offered]
    cells = table.frame[column].fill_null("")
    cells = cells.replace(votes.abstention, "n/a") if votes.abstention else cells
    table = table.with_columns(cells)
    if len(emotions) == 1 and holds_flags(cells, spec, or_numbers=True) and not names.places():
        flags = read_flags(table, column, spec, spec.present_from)
        check_blanks(table, column, flags, spec)
        return {emotions[0]: pl.Series(flags).replace(NOT_ANNOTATED, None).cast(pl.Boolean)}

    said: dict[str, set[str] | None] = {}
    for cell in cells.unique(maintain_order=True):
        if flag_of(cell, {}) == NOT_ANNOTATED:
            said[cell] = None
            continue
        said[cell] = labels = set(map(names.of, names.in_cell(cell)))
        if not labels <= {*emotions, *names.allowed, *KNOWN, "none"}:
            table.fail(
                cells == cell,
                f"the vote '{cell[:60]}' in column '{column}' matches no choice: {format_list(offered)}."
                f"\nWrite {NEUTRAL} for none of them, or name it as the abstention.",
            )
    if not any(labels & set(emotions) for labels in said.values() if labels):
        raise UserError(
            f"{table.name}: no vote in column '{column}' matches {format_list(offered)}."
        )
    return {
        emotion: cells.replace_strict(
            {cell: None if labels is None else emotion in labels for cell, labels in said.items()},
            return_dtype=pl.Boolean,
        )
        for emotion in emotions
    }
