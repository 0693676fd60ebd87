"""Reading annotators' individual votes from a file beside the gold labels."""

import polars as pl

from ...core.errors import UserError
from ...core.labels import KNOWN_EMOTIONS, NEUTRAL, NOT_ANNOTATED
from ...core.spill_buffer import SpillBuffer
from ...core.wording import format_list
from ..building.sources import read_source
from ..columns import read_ids
from ..spec import CorpusSpec, Votes
from ..table import NO_ANSWER, Table
from .binary_cells import check_blanks, holds_flags, parse_flag, read_flags
from .named_cells import LabelNames


def read_votes(votes: Votes, spec: CorpusSpec, item_ids: pl.Series) -> pl.DataFrame:
    """Return a row for each annotator, item and emotion. `present` is null for an abstention."""
    other_columns = [votes.annotator_column, *votes.choices]
    parts = read_source(votes.file, [votes.id_column], other_columns, SpillBuffer(), {})
    tables = [part.table for part in parts]
    result = pl.concat(frame for table in tables for frame in _read_table(table, votes, spec))
    if not result["item_id"].is_in(item_ids.implode()).any():
        raise UserError(f"{tables[0].name}: no id in column '{votes.id_column}' is a text's id.")
    return result


def _read_table(table: Table, votes: Votes, spec: CorpusSpec) -> list[pl.DataFrame]:
    """Return one file's votes, as a frame for each emotion of each column."""
    voters = pl.DataFrame(
        {
            "item_id": read_ids(table, table.column(votes.id_column)) + votes.id_suffix,
            "annotator": table.frame[table.column(votes.annotator_column)].fill_null(""),
        }
    )
    frames = []
    for name, offered in votes.choices.items():
        answers = _read_column(table, table.column(name), offered, votes, spec)
        for emotion, present in answers.items():
            frames.append(voters.with_columns(emotion=pl.lit(emotion), present=present))
    return frames


def _read_column(
    table: Table, column: str, offered: tuple[str, ...], votes: Votes, spec: CorpusSpec
) -> dict[str, pl.Series]:
    """Return, for each emotion that a column offers, whether each row chose it, or null."""
    names = LabelNames(spec)
    emotions = [names.of(label) for label in offered]
    cells = table.frame[column].fill_null("")
    if votes.abstention:
        cells = cells.replace(votes.abstention, NO_ANSWER)
    table = table.with_columns(cells)
    if (
        len(emotions) == 1
        and holds_flags(cells, spec, or_numbers=True)
        and not names.count_numbered_labels()
    ):
        flags = read_flags(table, column, spec, spec.present_from)
        check_blanks(table, column, flags, spec)
        return {emotions[0]: pl.Series(flags).replace(NOT_ANNOTATED, None).cast(pl.Boolean)}

    choices = _parse_choices(table, cells, offered, names)
    answers = {}
    for emotion in emotions:
        is_chosen = {
            cell: None if chosen is None else emotion in chosen for cell, chosen in choices.items()
        }
        answers[emotion] = cells.replace_strict(is_chosen, return_dtype=pl.Boolean)
    return answers


def _parse_choices(
    table: Table, cells: pl.Series, offered: tuple[str, ...], names: LabelNames
) -> dict[str, set[str] | None]:
    """Map each distinct cell to the emotions that it names, or to None for an abstention."""
    emotions = set(map(names.of, offered))
    valid = {*emotions, *names.allowed, *KNOWN_EMOTIONS, "none"}
    choices: dict[str, set[str] | None] = {}
    for cell in cells.unique(maintain_order=True):
        if parse_flag(cell, {}) == NOT_ANNOTATED:
            choices[cell] = None
            continue
        chosen = set(map(names.of, names.parse_cell(cell)))
        if not chosen <= valid:
            table.fail(
                cells == cell,
                f"the vote '{cell[:60]}' in column '{cells.name}' matches no choice: "
                f"{format_list(offered)}.\n"
                f"Write {NEUTRAL} for none of them, or name it as the abstention.",
            )
        choices[cell] = chosen
    if not any(chosen & emotions for chosen in choices.values() if chosen):
        raise UserError(
            f"{table.name}: no vote in column '{cells.name}' matches {format_list(offered)}."
        )
    return choices
