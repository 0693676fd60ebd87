"""Which row of a file is about which item of a corpus."""

import re

import numpy as np
import polars as pl

from ...core.corpus import Corpus
from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.wording import formula_safe
from ...corpora.columns import check_unique, id_column, plain_ids, read_ids, row_numbers
from ...corpora.repair import repair_texts
from ...corpora.spec import Layout, MatchBy
from ...corpora.table import USUAL_TEXT_NAMES, Table
from ...corpora.texts import clean_texts
from ...workspace.progress import log

_CELLS_LOOKED_AT = 100


def key_columns(
    table: Table, layout: Layout, match_by: MatchBy, corpus: Corpus
) -> tuple[str | None, str | None]:
    """The id column and the text column. They may have the names that the corpus's own have."""
    stored_id, stored_text = (corpus.source.get(key) for key in ("id_column", "text_column"))
    ids = id_column(table, layout)
    if stored_id and not layout.id_column and not layout.row_numbers:
        ids = table.find(stored_id) or ids
    if layout.text_column:
        texts = table.column(layout.text_column)
    else:
        texts = table.find(*filter(None, [stored_text]), *USUAL_TEXT_NAMES)
        texts = texts or next(
            (c for c in table.columns if c != ids and _has_texts(table, c, corpus)), None
        )
    can_match = {"id": ids or layout.row_numbers, "text": texts}
    if not (any(can_match.values()) if match_by == "auto" else can_match[match_by]):
        raise UserError(
            f"{table.name} needs ids or texts to match by: --id-column or --text-column.\n"
            "If its rows are in the order of a corpus that has no ids, pass --row-numbers."
        )
    return ids, texts


def _has_texts(table: Table, column: str, corpus: Corpus) -> bool:
    cells = clean_texts(table.frame[column].head(_CELLS_LOOKED_AT))
    return cells.is_in(corpus.items["text"].implode()).sum() > len(cells) / 2


def matching_rows(
    table: Table,
    id_name: str | None,
    text_name: str | None,
    layout: Layout,
    match_by: MatchBy,
    corpus: Corpus,
    predicted: np.ndarray,
) -> np.ndarray:
    """For each scored item, the row that is about it, or -1."""
    items = corpus.items.with_columns(plain_ids(corpus.items["item_id"]))
    scored = items.filter(corpus.scored_rows())
    ids = row_numbers(len(table.frame)) if layout.row_numbers else None
    if id_name and match_by != "text":
        check_unique(table, ids := read_ids(table, id_name))
    if ids is not None and (not text_name or match_by == "id"):
        if match_by == "auto":
            _check_numbering(table, ids, items["item_id"], scored["item_id"])
        by_id = {item_id: row for row, item_id in enumerate(ids)}
        _say_strangers(table, len(by_id.keys() - set(items["item_id"])))
        return np.array([by_id.get(item_id, -1) for item_id in scored["item_id"]])
    cells = table.frame[str(text_name)].fill_null("")
    texts = clean_texts(cells)
    if not layout.raw_texts and not corpus.source.get("raw_texts"):
        texts = clean_texts(repair_texts(cells))
    if replacements := corpus.source.get("replace"):
        texts = texts.str.replace_many(replacements)
    _check_one_row_each(table, texts, items["text"], predicted)
    return _by_id_and_text(table, ids, texts, items, scored)


def _check_one_row_each(
    table: Table, texts: pl.Series, own: pl.Series, predicted: np.ndarray
) -> None:
    """Spare rows about a text do no harm only while they say the same."""
    rows = pl.DataFrame({"text": texts, "said": pl.Series(predicted)})
    counted = rows.join(
        own.alias("text").value_counts(), on="text", how="left", maintain_order="left"
    )
    is_spare = (pl.len().over("text") > pl.col("count")) & (
        pl.col("said").n_unique().over("text") > 1
    )
    if (spare := counted.select(is_spare.fill_null(False)).to_series()).any():
        table.fail(
            spare,
            "several rows give this text different predictions.\n"
            "Give each text one row, with a list of labels or a column for each emotion.",
        )


def _by_id_and_text(
    table: Table, ids: pl.Series | None, texts: pl.Series, items: pl.DataFrame, scored: pl.DataFrame
) -> np.ndarray:
    text_of: dict[str | None, str] = dict(items.select("item_id", "text").rows())
    # Our own CSV output puts an apostrophe before a text that looks like a formula.
    known = {formula_safe(text): text for text in text_of.values()} | {
        t: t for t in text_of.values()
    }
    by_id, by_text, without_text, disagreeing = {}, {}, {}, []
    for row, (item_id, spelled) in enumerate(
        zip([None] * len(texts) if ids is None else ids, texts, strict=True)
    ):
        text, expected = known.get(spelled), text_of.get(item_id)
        if expected is not None and not spelled:
            without_text[item_id] = row
        elif expected is not None and (text == expected if text else _reads_as(spelled, expected)):
            by_id[item_id] = row
        else:
            if text is not None:
                by_text.setdefault(text, []).append(row)
            if expected is not None:
                disagreeing.append(row)
    if disagreeing and not by_id and not by_text:
        table.fail(
            pl.Series(range(len(texts))).is_in(disagreeing),
            "its text is not the one that has this id in the corpus, and no text matches.\n"
            "If the system changed the texts and kept the ids, pass --match-by id.",
        )
    if disagreeing:
        log.warning("%d ids belong to other texts, so those rows match by text", len(disagreeing))
    else:
        by_id |= without_text
    _say_strangers(table, len(texts) - len(by_id) - sum(map(len, by_text.values())))
    rows = []
    for item_id, text in scored.select("item_id", "text").iter_rows():
        candidates = [by_id[item_id]] if item_id in by_id else by_text.get(text, [-1])
        rows.append(candidates.pop(0) if len(candidates) > 1 else candidates[0])
    return np.array(rows)


def _reads_as(one: str, other: str) -> bool:
    """Equal but for case, accents, spacing and punctuation."""
    letters = [re.sub(r"\W+", "", normalize_name(text)) for text in (one, other)]
    return bool(letters[0]) and letters[0] == letters[1]


def _check_numbering(table: Table, ids: pl.Series, own: pl.Series, scored: pl.Series) -> None:
    """Without texts, only the fit of the numbers can show that a file counts from elsewhere."""
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        return

    def fit(shift: int) -> tuple[int, int]:
        shifted = (numbers + shift).cast(pl.String)
        return int(shifted.is_in(scored.implode()).sum()), int(shifted.is_in(own.implode()).sum())

    unshifted = fit(0)
    for shift, side in ((1, "below"), (-1, "above")):
        shifted = fit(shift)
        # A file with training texts too may fit the scored ones better by chance.
        if shifted[1] > unshifted[1] or unshifted[0] < shifted[0] == len(ids):
            raise UserError(
                f"{table.name}: its ids seem to run one {side} the corpus's, as when one counts "
                "from 0.\nAdd the texts or mend the ids. If they are right, pass --match-by id."
            )


def _say_strangers(table: Table, count: int) -> None:
    if count:
        log.warning("%d rows of %s match no text of the corpus", count, table.name)
