"""Which text each row of a sheet is about. A spreadsheet may have changed its id or its text."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher

import polars as pl

from ...core.errors import UserError
from ...core.hashing import text_digest
from ..columns import clean_texts, plain_ids
from ..exports import is_label_studio
from ..table import USUAL_ID_NAMES, USUAL_TEXT_NAMES, Table

_LEAST_LIKENESS, _COMPARED_CHARACTERS, _LEAST_TELLING_LETTERS = 0.8, 1000, 8


@dataclass(frozen=True)
class Keys:
    """What each row has to be known by. A missing one is empty."""

    ids: list[str]
    texts: list[str]

    @staticmethod
    def of(table: Table) -> "Keys":
        def cells(names: tuple[str, ...]) -> pl.Series:
            column = table.find(*names)
            return (
                table.frame[column]
                if column
                else pl.Series([None] * len(table.frame), dtype=pl.String)
            )

        ids = plain_ids(cells(USUAL_ID_NAMES)).fill_null("")
        return Keys(ids.to_list(), clean_texts(cells(USUAL_TEXT_NAMES)).fill_null("").to_list())


def spellings(cell: str) -> list[str]:
    """An apostrophe may have been put in front, to keep the cell from being a formula."""
    return list(dict.fromkeys([cell, cell.removeprefix("'")]))


def _bare(text: str) -> str:
    """Without what a narrow encoding or a spreadsheet's corrections may change."""
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _is_damaged(cell: str, text: str) -> bool:
    is_lost = not cell or re.fullmatch(r"#[A-Z/0]+[?!]?|Err:\d+", cell)
    ours, theirs = (_bare(each)[:_COMPARED_CHARACTERS] for each in (cell, text))
    return bool(is_lost) or SequenceMatcher(None, ours, theirs, False).ratio() >= _LEAST_LIKENESS


def match_rows(
    table: Table, keys: Keys, known: pl.DataFrame, deleted: Collection[str], corpus: str
) -> list[int | None]:
    """The id of each row's text, or None for one that was deleted or is no text's row.

    `known` has item_id, text_id, text and is_drawn. Under one id, a text that was drawn goes first.
    """
    texts: dict[int, str] = dict(known.select("text_id", "text").iter_rows())
    by_text = {text: text_id for text_id, text in texts.items()}
    by_id, drawn_by_id, by_bare = defaultdict(set), defaultdict(set), defaultdict(set)
    for item_id, text_id, is_drawn in known.select("item_id", "text_id", "is_drawn").iter_rows():
        by_id[item_id].add(text_id)
        by_bare[_bare(texts[text_id])].add(text_id)
        drawn_by_id[item_id].update([text_id] * is_drawn)
    has_texts = any(keys.texts)

    found: list[int | None] = []
    crossed, unknown, word_for_word = [], [], 0
    for item_id, cell in zip(keys.ids, keys.texts, strict=True):
        named, drawn = (
            {t for each in spellings(item_id) for t in of[each]} for of in (by_id, drawn_by_id)
        )
        same = {by_text[each] for each in spellings(cell) if each in by_text}
        alike = by_bare[bare] if (bare := _bare(cell)) else set()
        same = same or (alike if len(bare) >= _LEAST_TELLING_LETTERS else alike & named)
        word_for_word += bool(same)
        damaged = {t for t in drawn or named if not same and _is_damaged(cell, texts[t])}
        fitting = (same & named or same or damaged) if has_texts else drawn
        is_gone = any(text_digest(each) in deleted for each in spellings(cell))
        found.append(next(iter(fitting)) if len(fitting) == 1 and not is_gone else None)
        crossed.append(bool(same and named and not same & named))
        unknown.append(found[-1] is None and not is_gone and bool(item_id or cell))

    recognised = word_for_word if has_texts else len(found) - sum(unknown)
    if recognised * 2 < sum(unknown) + sum(each is not None for each in found):
        raise UserError(
            f"{table.name} is not a sheet of {corpus}: only {recognised:,} of its {len(found):,} rows "
            f"have one of that corpus's {'texts' if has_texts else 'drawn ids'}. Nothing was added."
        )
    if any(crossed) and not is_label_studio(table):  # Its CSV export has its own ids.
        table.fail(
            pl.Series(crossed),
            "its id is another text's. Was one column sorted alone?\n"
            "If the labels are beside their texts, remove the id column.",
        )
    if any(unknown):
        table.fail(
            pl.Series(unknown),
            f"this text is not in {corpus}, so nothing of the sheet was added.\nRestore the text, "
            "or remove the row. If emojis became ?, save the sheet as XLSX or as UTF-8.",
        )
    return found
