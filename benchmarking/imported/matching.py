"""Matching the rows of a file to the items of a corpus, by id and by text."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from ...core.corpus import Corpus
from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import count_of, formula_safe
from ...corpora.columns import check_unique, id_column, normalize_ids, read_ids, row_numbers
from ...corpora.repair import repair_texts
from ...corpora.spec import Layout, MatchBy
from ...corpora.table import USUAL_TEXT_NAMES, Table
from ...corpora.texts import clean_texts
from ...workspace.progress import log

_CELLS_TO_INSPECT = 100


class KeyColumns(NamedTuple):
    """The names of a file's id column and text column. Either is None if the file lacks it."""

    ids: str | None
    texts: str | None


def find_key_columns(table: Table, layout: Layout, match_by: MatchBy, corpus: Corpus) -> KeyColumns:
    """Find the columns to match by. They may have the names that they had in the corpus's file."""
    ids = id_column(table, layout)
    corpus_id_column = corpus.source.get("id_column")
    if corpus_id_column and not layout.id_column and not layout.row_numbers:
        ids = table.find(corpus_id_column) or ids
    texts = _find_text_column(table, layout, corpus, ids)
    has_ids = bool(ids or layout.row_numbers)
    can_match = {"id": has_ids, "text": bool(texts), "auto": has_ids or bool(texts)}
    if not can_match[match_by]:
        raise UserError(
            f"{table.name} needs ids or texts to match by: "
            f"{option('id_column')} or {option('text_column')}.\n"
            "If its rows are in the order of a corpus that has no ids, "
            f"pass {option('row_numbers')}."
        )
    return KeyColumns(ids, texts)


def _find_text_column(table: Table, layout: Layout, corpus: Corpus, ids: str | None) -> str | None:
    """Find the text column by its name, or else as the first that mostly holds the corpus's texts."""
    if layout.text_column:
        return table.column(layout.text_column)
    corpus_text_column = corpus.source.get("text_column")
    names = [corpus_text_column, *USUAL_TEXT_NAMES] if corpus_text_column else USUAL_TEXT_NAMES
    named = table.find(*names)
    if named:
        return named
    for column in table.columns:
        if column == ids:
            continue
        cells = clean_texts(table.frame[column].head(_CELLS_TO_INSPECT))
        if cells.is_in(corpus.items["text"].implode()).sum() > len(cells) / 2:
            return column
    return None


def match_rows(
    table: Table,
    keys: KeyColumns,
    layout: Layout,
    match_by: MatchBy,
    corpus: Corpus,
    predicted: np.ndarray,
) -> np.ndarray:
    """Return the index of the file's row for each scored item, or -1 where it has none.

    `predicted` holds the labels of the file's rows, to check that repeated texts agree.
    """
    items = corpus.items.with_columns(normalize_ids(corpus.items["item_id"]))
    scored = items.filter(corpus.scored_rows())
    ids = row_numbers(len(table.frame)) if layout.row_numbers else None
    if keys.ids and match_by != "text":
        ids = read_ids(table, keys.ids)
        check_unique(table, ids)
    if ids is not None and (not keys.texts or match_by == "id"):
        if match_by == "auto":
            _check_not_off_by_one(table, ids, items["item_id"], scored["item_id"])
        row_of_id = {item_id: row for row, item_id in enumerate(ids)}
        _warn_of_unmatched(table, len(row_of_id.keys() - set(items["item_id"])))
        return np.array([row_of_id.get(item_id, -1) for item_id in scored["item_id"]])
    texts = _clean_like_corpus(table.frame[str(keys.texts)], layout, corpus)
    _check_repeats_agree(table, texts, items["text"], predicted)
    return _match_by_id_and_text(table, ids, texts, items, scored)


def _clean_like_corpus(cells: pl.Series, layout: Layout, corpus: Corpus) -> pl.Series:
    """Clean a file's texts as the corpus's were cleaned when it was ingested."""
    cells = cells.fill_null("")
    if not layout.raw_texts and not corpus.source.get("raw_texts"):
        cells = repair_texts(cells)
    texts = clean_texts(cells)
    replacements = corpus.source.get("replace")
    return texts.str.replace_many(replacements) if replacements else texts


def _check_repeats_agree(
    table: Table, texts: pl.Series, corpus_texts: pl.Series, predicted: np.ndarray
) -> None:
    """Refuse a text that has more rows than the corpus has copies, unless those rows all agree."""
    rows = pl.DataFrame({"text": texts, "predicted": pl.Series(predicted)})
    copies = corpus_texts.alias("text").value_counts()
    rows = rows.join(copies, on="text", how="left", maintain_order="left")
    has_extra_rows = pl.len().over("text") > pl.col("count")
    disagrees = pl.col("predicted").n_unique().over("text") > 1
    conflicts = rows.select((has_extra_rows & disagrees).fill_null(False)).to_series()
    if conflicts.any():
        table.fail(
            conflicts,
            "several rows give this text different predictions.\n"
            "Give each text one row, with a list of labels or a column for each emotion.",
        )


def _match_by_id_and_text(
    table: Table, ids: pl.Series | None, texts: pl.Series, items: pl.DataFrame, scored: pl.DataFrame
) -> np.ndarray:
    """Match a row by its id if its text confirms that id, and otherwise by its text."""
    text_of_id: dict[str | None, str] = dict(items.select("item_id", "text").rows())
    # Our own CSV output puts an apostrophe before a text that looks like a formula.
    corpus_texts = {formula_safe(text): text for text in text_of_id.values()}
    corpus_texts |= {text: text for text in text_of_id.values()}

    row_of_id = {}
    row_of_id_without_text = {}
    rows_of_text: dict[str, list[int]] = {}
    contradicted_rows = []
    file_ids = [None] * len(texts) if ids is None else ids
    for row, (item_id, file_text) in enumerate(zip(file_ids, texts, strict=True)):
        corpus_text = corpus_texts.get(file_text)
        expected = text_of_id.get(item_id)
        if expected is not None:
            if not file_text:
                row_of_id_without_text[item_id] = row
                continue
            if corpus_text == expected or (not corpus_text and _loosely_equal(file_text, expected)):
                row_of_id[item_id] = row
                continue
            contradicted_rows.append(row)
        if corpus_text is not None:
            rows_of_text.setdefault(corpus_text, []).append(row)

    if contradicted_rows and not row_of_id and not rows_of_text:
        table.fail(
            pl.Series(range(len(texts))).is_in(contradicted_rows),
            "its text is not the one that has this id in the corpus, and no text matches.\n"
            f"If the system changed the texts and kept the ids, pass {option('match_by', 'id')}.",
        )
    if contradicted_rows:
        _warn_of_contradicted(len(contradicted_rows))
    else:
        # An id without a text is trusted only if no other id has proved wrong.
        row_of_id |= row_of_id_without_text
    matched = len(row_of_id) + sum(map(len, rows_of_text.values()))
    _warn_of_unmatched(table, len(texts) - matched)

    rows = []
    for item_id, text in scored.select("item_id", "text").iter_rows():
        if item_id in row_of_id:
            rows.append(row_of_id[item_id])
            continue
        # Copies of a text take its rows in order, and share the last one.
        candidates = rows_of_text.get(text, [-1])
        rows.append(candidates.pop(0) if len(candidates) > 1 else candidates[0])
    return np.array(rows)


def _loosely_equal(one: str, other: str) -> bool:
    """Return whether two texts are equal but for case, accents, spacing and punctuation."""
    letters, other_letters = (re.sub(r"\W+", "", normalize_name(text)) for text in (one, other))
    return bool(letters) and letters == other_letters


def _check_not_off_by_one(
    table: Table, ids: pl.Series, corpus_ids: pl.Series, scored_ids: pl.Series
) -> None:
    """Refuse numeric ids that fit the corpus better when shifted by one.

    Without texts to compare, nothing else can show that a file counts from 0 and the corpus from 1.
    """
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        return

    def count_matches(shift: int, known_ids: pl.Series) -> int:
        return int((numbers + shift).cast(pl.String).is_in(known_ids.implode()).sum())

    in_corpus = count_matches(0, corpus_ids)
    in_scored = count_matches(0, scored_ids)
    for shift, side in ((1, "below"), (-1, "above")):
        fits_corpus_better = count_matches(shift, corpus_ids) > in_corpus
        # A file that also has training texts may fit the scored ones better by chance, so there
        # only a perfect fit counts.
        fits_scored_perfectly = in_scored < count_matches(shift, scored_ids) == len(ids)
        if fits_corpus_better or fits_scored_perfectly:
            raise UserError(
                f"{table.name}: its ids seem to run one {side} the corpus's, as when one counts "
                "from 0.\nAdd the texts or mend the ids. If they are right, "
                f"pass {option('match_by', 'id')}."
            )


def _warn_of_contradicted(count: int) -> None:
    if count == 1:
        log.warning("1 id belongs to another text, so that row matches by text")
    else:
        log.warning("%d ids belong to other texts, so those rows match by text", count)


def _warn_of_unmatched(table: Table, count: int) -> None:
    if count:
        verb = "matches" if count == 1 else "match"
        log.warning("%s of %s %s no text of the corpus", count_of(count, "row"), table.name, verb)
