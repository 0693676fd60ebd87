"""Which text each row of a sheet is about.

A row matches a text only if it is that text, or what saving a file makes of it. Similar wording is
no match, since one word or one emoji can reverse an emotion.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ...core.errors import UserError
from ...core.hashing import text_digest
from ...core.wording import format_list
from ...corpora.annotation_tools import is_label_studio
from ...corpora.columns import plain_ids
from ...corpora.repair import repair_texts
from ...corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES, Table
from ...corpora.texts import clean_texts

_LEAST_TELLING_LETTERS = 8
_IF_DAMAGED = "If emojis became ?, save the sheet as XLSX or as UTF-8."
_NARROW_ENCODINGS = ("cp1252", "latin-1", "ascii")
_LOST_CHARACTERS = re.compile(r"[?\ufffd\x80-\x9f]+")
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[?!]?|Err:\d+")
_AUTOCORRECTED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "..."})


@dataclass(frozen=True)
class Keys:
    """What each row has to be known by. A missing one is empty."""

    ids: list[str]
    texts: list[str]
    repaired: list[str]
    """The texts as `ingest` would store them. A crowd's results carry those of the raw file."""

    @staticmethod
    def of(table: Table, raw: bool = False) -> "Keys":
        def cells(names: tuple[str, ...]) -> pl.Series:
            column = table.find(*names)
            return (
                table.frame[column]
                if column
                else pl.Series([None] * len(table.frame), dtype=pl.String)
            )

        ids = plain_ids(cells(USUAL_ID_NAMES)).fill_null("")
        texts = cells(USUAL_TEXT_NAMES).fill_null("")
        repaired = texts if raw else repair_texts(texts)
        return Keys(ids.to_list(), clean_texts(texts).to_list(), clean_texts(repaired).to_list())


def spellings(cell: str) -> list[str]:
    """An apostrophe may have been put in front, to keep the cell from being a formula."""
    return list(dict.fromkeys([cell, cell.removeprefix("'")]))


def _normalised(text: str) -> str:
    """Without the spacing, the case and the typography that a spreadsheet may change."""
    return " ".join(text.translate(_AUTOCORRECTED).lstrip("'").casefold().split())


def _with_losses_marked(text: str) -> str:
    """Programs write one question mark for a lost character, or several."""
    return _normalised(_LOST_CHARACTERS.sub("?", text))


def _damaged_forms(text: str) -> set[str]:
    """The text as saved in a narrow encoding, and its UTF-8 as read in Windows-1252."""
    forms = [text.encode(code, "replace").decode(code) for code in _NARROW_ENCODINGS]
    return {*map(_with_losses_marked, [*forms, text.encode().decode("cp1252", "replace")])}


def _is_telling(cell: str) -> bool:
    """Whether enough of a damaged text is left to know it by."""
    return len(re.findall("[A-Za-z0-9]", cell)) >= _LEAST_TELLING_LETTERS


class _KnownTexts:
    """The ids of the texts that a sheet may be about, by each thing that a row may show of them."""

    def __init__(self, known: pl.DataFrame) -> None:
        self.by_text: dict[str, int] = dict(known.select("text", "text_id").iter_rows())
        self.by_id, self.drawn_by_id = defaultdict(set), defaultdict(set)
        for item_id, text_id, is_drawn in known.select("item_id", "text_id", "is_drawn").rows():
            self.by_id[item_id].add(text_id)
            if is_drawn:
                self.drawn_by_id[item_id].add(text_id)

    @cached_property
    def _by_changed_form(self) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
        normalised, damaged = defaultdict(set), defaultdict(set)
        for text, text_id in self.by_text.items():
            normalised[_normalised(text)].add(text_id)
            for form in _damaged_forms(text):
                damaged[form].add(text_id)
        return normalised, damaged

    def named(self, item_id: str) -> set[int]:
        return {text_id for each in spellings(item_id) for text_id in self.by_id[each]}

    def drawn(self, item_id: str) -> set[int]:
        return {text_id for each in spellings(item_id) for text_id in self.drawn_by_id[each]}

    def shown_in(self, cell: str) -> set[int]:
        """The texts that the cell alone identifies."""
        if exact := {self.by_text[each] for each in spellings(cell) if each in self.by_text}:
            return exact
        normalised, _ = self._by_changed_form
        return normalised[_normalised(cell)] or (self.damaged(cell) if _is_telling(cell) else set())

    def damaged(self, cell: str) -> set[int]:
        return self._by_changed_form[1][_with_losses_marked(cell)]

    def drawn_and_damaged(self, item_id: str, cell: str) -> set[int]:
        """Where little of a text is left, it is known by the id that we wrote beside it."""
        return self.drawn(item_id) & self.damaged(cell)


def match_rows(
    table: Table, keys: Keys, known: pl.DataFrame, deleted: Collection[str], corpus: str
) -> list[int | None]:
    """Returns the id of each row's text, or None for a deleted text and for a row without keys.

    `known` has item_id, text_id, text and is_drawn. Any other row refuses the sheet.
    """
    texts, has_texts = _KnownTexts(known), any(keys.texts)
    found: list[int | None] = []
    crossed, unknown, by_their_texts = [], [], 0
    for item_id, cell, repaired in zip(keys.ids, keys.texts, keys.repaired, strict=True):
        is_known = any(each in texts.by_text for each in spellings(cell))
        if not is_known and (repaired in texts.by_text or text_digest(repaired) in deleted):
            cell = repaired
        named, shown = texts.named(item_id), texts.shown_in(cell) if cell else set()
        if cell and not shown & named:
            shown = texts.drawn_and_damaged(item_id, cell) or shown
        by_their_texts += bool(shown)
        is_lost = not cell or _FORMULA_ERROR.fullmatch(cell)
        fitting = shown & named or shown or (texts.drawn(item_id) if is_lost else set())
        is_deleted = any(text_digest(each) in deleted for each in spellings(cell))
        found.append(next(iter(fitting)) if len(fitting) == 1 and not is_deleted else None)
        crossed.append(bool(shown and named and not shown & named and not is_deleted))
        unknown.append(found[-1] is None and not is_deleted and bool(item_id or cell))

    recognised = by_their_texts if has_texts else len(found) - sum(unknown)
    if recognised * 2 < sum(unknown) + sum(each is not None for each in found):
        raise UserError(
            f"{table.name} is not a sheet of {corpus}: only {recognised:,} of its {len(found):,} rows "
            f"have one of that corpus's {'texts' if has_texts else 'drawn ids'}. Nothing was added."
            + f"\n{_IF_DAMAGED}"
            * any("?" in cell for cell in keys.texts)
        )
    if any(crossed) and not is_label_studio(table):  # Its CSV export has its own ids.
        table.fail(
            pl.Series(crossed),
            "its id is another text's. Was one column sorted alone?\n"
            "If the labels are beside their texts, remove the id column.",
        )
    if any(unknown):
        ids = [
            each for each, is_unknown in zip(keys.ids, unknown, strict=True) if is_unknown and each
        ]
        table.fail(
            pl.Series(unknown),
            f"this text is not in {corpus}, so nothing of the sheet was added."
            + f" The ids of such rows: {format_list(ids)}." * bool(ids)
            + f"\nRestore the text, or remove the row. {_IF_DAMAGED}",
        )
    return found
