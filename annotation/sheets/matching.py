"""Matching each row of a returned sheet to a stored text.

A row matches a text only if it is that text, or what saving a file makes of it. Similar wording is
no match, since one word or one emoji can reverse an emotion. The text comes before the id, as ids
may be row numbers, which shift between a corpus's versions.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import polars as pl

from ...core.errors import UserError
from ...core.hashing import text_digest
from ...core.wording import format_list
from ...corpora.columns import normalize_ids
from ...corpora.labels.annotation_tools import is_label_studio
from ...corpora.repair import repair_texts
from ...corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES, Table
from ...corpora.texts import clean_texts

_MIN_IDENTIFYING_CHARACTERS = 8
_ENCODING_ADVICE = "If emojis became ?, save the sheet as XLSX or as UTF-8."
_NARROW_ENCODINGS = ("cp1252", "latin-1", "ascii")
_LOST_CHARACTERS = re.compile(r"[?\ufffd\x80-\x9f]+")
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[?!]?|Err:\d+")
_AUTOCORRECTED = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "..."})


@dataclass(frozen=True)
class RowKeys:
    """The cells that identify each row of a sheet. A missing one is an empty string."""

    ids: list[str]
    texts: list[str]
    repaired_texts: list[str]
    """The texts as `ingest` would store them. A crowd's results carry those of the raw file."""

    @staticmethod
    def from_table(table: Table, raw_texts: bool = False) -> "RowKeys":
        """Read the id and text columns. With `raw_texts`, the texts are not repaired."""
        ids = normalize_ids(_column_or_nulls(table, USUAL_ID_NAMES)).fill_null("")
        texts = _column_or_nulls(table, USUAL_TEXT_NAMES).fill_null("")
        repaired = texts if raw_texts else repair_texts(texts)
        return RowKeys(ids.to_list(), clean_texts(texts).to_list(), clean_texts(repaired).to_list())


def _column_or_nulls(table: Table, names: Sequence[str]) -> pl.Series:
    column = table.find(*names)
    if column:
        return table.frame[column]
    return pl.Series([None] * len(table.frame), dtype=pl.String)


def apostrophe_variants(cell: str) -> list[str]:
    """Return a cell as it is, and without the apostrophe that may keep it from being a formula."""
    return list(dict.fromkeys([cell, cell.removeprefix("'")]))


def _normalise(text: str) -> str:
    """Remove the spacing, the case and the typography that a spreadsheet may change."""
    return " ".join(text.translate(_AUTOCORRECTED).lstrip("'").casefold().split())


def _mark_lost_characters(text: str) -> str:
    """Normalise a text, with one "?" for each run of lost characters, however it was written."""
    return _normalise(_LOST_CHARACTERS.sub("?", text))


def _damaged_forms(text: str) -> set[str]:
    """Return the text as saved in each narrow encoding, and its UTF-8 as read in Windows-1252."""
    forms = [text.encode(encoding, "replace").decode(encoding) for encoding in _NARROW_ENCODINGS]
    forms.append(text.encode().decode("cp1252", "replace"))
    return set(map(_mark_lost_characters, forms))


def _is_identifying(cell: str) -> bool:
    """Return whether enough of a damaged text is left to recognise it without its id."""
    return len(re.findall("[A-Za-z0-9]", cell)) >= _MIN_IDENTIFYING_CHARACTERS


class TextIndex:
    """The text ids of some texts, by item id and by each form that a text may take in a file."""

    def __init__(self, *frames: pl.DataFrame) -> None:
        """Index frames that have item_id, text_id and text."""
        self.by_text: dict[str, int] = {}
        self.by_item_id: dict[str, set[int]] = {}
        for frame in frames:
            for item_id, text_id, text in frame.select("item_id", "text_id", "text").rows():
                self.by_text[text] = text_id
                self.by_item_id.setdefault(item_id, set()).add(text_id)

    @cached_property
    def by_normalised_text(self) -> dict[str, set[int]]:
        """The ids under each text without its spacing, case and typography."""
        return self._by_form(lambda text: [_normalise(text)])

    @cached_property
    def by_damaged_text(self) -> dict[str, set[int]]:
        """The ids under each form that a wrong encoding gives a text."""
        return self._by_form(_damaged_forms)

    def _by_form(self, forms_of: Callable[[str], Iterable[str]]) -> dict[str, set[int]]:
        index: dict[str, set[int]] = {}
        for text, text_id in self.by_text.items():
            for form in forms_of(text):
                index.setdefault(form, set()).add(text_id)
        return index


class KnownTexts:
    """The texts that a sheet may hold. Each lookup returns the ids of those that fit a cell."""

    def __init__(self, current: TextIndex, drawn: TextIndex) -> None:
        self._drawn = drawn
        self._both = (current, drawn)

    def __contains__(self, text: str) -> bool:
        return any(text in index.by_text for index in self._both)

    def with_id(self, item_id: str) -> set[int]:
        """Look up the texts that have this id now, or had it on a drawn sheet."""
        return _look_up([index.by_item_id for index in self._both], *apostrophe_variants(item_id))

    def drawn_with_id(self, item_id: str) -> set[int]:
        """Look up the texts beside which `sample` wrote this id."""
        return _look_up([self._drawn.by_item_id], *apostrophe_variants(item_id))

    def with_text(self, cell: str) -> set[int]:
        """Look up the texts that the cell alone identifies: exactly, normalised, or damaged."""
        exact = {
            index.by_text[each]
            for each in apostrophe_variants(cell)
            for index in self._both
            if each in index.by_text
        }
        if exact:
            return exact
        normalised = _look_up([index.by_normalised_text for index in self._both], _normalise(cell))
        if normalised:
            return normalised
        return self.damaged_into(cell) if _is_identifying(cell) else set()

    def damaged_into(self, cell: str) -> set[int]:
        """Look up the texts that a wrong encoding would turn into this cell."""
        indexes = [index.by_damaged_text for index in self._both]
        return _look_up(indexes, _mark_lost_characters(cell))


def _look_up(indexes: Sequence[dict[str, set[int]]], *keys: str) -> set[int]:
    return {text_id for index in indexes for key in keys for text_id in index.get(key, ())}


class _RowMatch(NamedTuple):
    text_id: int | None
    """None unless exactly one text fits, and it was not deleted."""
    is_text_recognised: bool
    """Whether its text cell fits some known text."""
    has_conflicting_id: bool
    """Whether its id belongs to one text, and its text cell to another."""
    is_unknown: bool
    """Whether it is unmatched, though it is neither empty nor a deleted text."""


def match_rows(
    table: Table, keys: RowKeys, known: KnownTexts, deleted_digests: Collection[str], corpus: str
) -> list[int | None]:
    """Return the id of each row's text, or None for a deleted text and for a row without keys.

    Args:
        table: The sheet.
        keys: Its ids and texts.
        known: The texts that it may hold.
        deleted_digests: The digests of the texts that were deleted from the corpus.
        corpus: The corpus's name, for messages.

    Raises:
        UserError: Some other row fits no text, fits several, or has another text's id.
    """
    matches = [
        _match_row(item_id, cell, repaired, known, deleted_digests)
        for item_id, cell, repaired in zip(keys.ids, keys.texts, keys.repaired_texts, strict=True)
    ]
    _check_most_rows_match(table, keys, matches, corpus)
    _check_ids_agree_with_texts(table, matches)
    _check_no_row_is_unknown(table, keys, matches, corpus)
    return [match.text_id for match in matches]


def _match_row(
    item_id: str, cell: str, repaired: str, index: KnownTexts, deleted_digests: Collection[str]
) -> _RowMatch:
    is_known_as_written = any(spelling in index for spelling in apostrophe_variants(cell))
    if not is_known_as_written and (repaired in index or text_digest(repaired) in deleted_digests):
        cell = repaired

    by_id = index.with_id(item_id)
    by_text = index.with_text(cell) if cell else set()
    if cell and not by_text & by_id:
        # Where little of a damaged text is left, the id that we wrote beside it identifies it.
        by_text = (index.drawn_with_id(item_id) & index.damaged_into(cell)) or by_text

    candidates = (by_text & by_id) or by_text
    is_text_lost = not cell or _FORMULA_ERROR.fullmatch(cell)
    if not candidates and is_text_lost:
        candidates = index.drawn_with_id(item_id)

    if any(text_digest(spelling) in deleted_digests for spelling in apostrophe_variants(cell)):
        return _RowMatch(None, bool(by_text), has_conflicting_id=False, is_unknown=False)
    text_id = next(iter(candidates)) if len(candidates) == 1 else None
    return _RowMatch(
        text_id,
        is_text_recognised=bool(by_text),
        has_conflicting_id=bool(by_text and by_id and not by_text & by_id),
        is_unknown=text_id is None and bool(item_id or cell),
    )


def _check_most_rows_match(
    table: Table, keys: RowKeys, matches: Sequence[_RowMatch], corpus: str
) -> None:
    """Refuse a file that belongs to another corpus, before any one row is blamed."""
    has_texts = any(keys.texts)
    unknown_count = sum(match.is_unknown for match in matches)
    matched_count = sum(match.text_id is not None for match in matches)
    if has_texts:
        recognised_count = sum(match.is_text_recognised for match in matches)
    else:
        recognised_count = len(matches) - unknown_count
    if 2 * recognised_count >= unknown_count + matched_count:
        return
    message = (
        f"{table.name} is not a sheet of {corpus}: only {recognised_count:,} of its "
        f"{len(matches):,} rows have one of that corpus's {'texts' if has_texts else 'drawn ids'}. "
        "Nothing was added."
    )
    if any("?" in cell for cell in keys.texts):
        message += f"\n{_ENCODING_ADVICE}"
    raise UserError(message)


def _check_ids_agree_with_texts(table: Table, matches: Sequence[_RowMatch]) -> None:
    has_conflict = [match.has_conflicting_id for match in matches]
    if any(has_conflict) and not is_label_studio(table):  # Its CSV export has its own ids.
        table.fail(
            pl.Series(has_conflict),
            "its id is another text's. Was one column sorted alone?\n"
            "If the labels are beside their texts, remove the id column.",
        )


def _check_no_row_is_unknown(
    table: Table, keys: RowKeys, matches: Sequence[_RowMatch], corpus: str
) -> None:
    is_unknown = [match.is_unknown for match in matches]
    if not any(is_unknown):
        return
    problem = f"this text is not in {corpus}, so nothing of the sheet was added."
    unknown_ids = [item_id for item_id in compress(keys.ids, is_unknown) if item_id]
    if unknown_ids:
        problem += f" The ids of such rows: {format_list(unknown_ids)}."
    advice = f"Restore the text, or remove the row. {_ENCODING_ADVICE}"
    table.fail(pl.Series(is_unknown), f"{problem}\n{advice}")
