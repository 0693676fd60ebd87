"""Labels that came back on sheets, laid over a corpus. Where both have one, the sheet's holds."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..core.corpus import VOTES, Corpus
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT, LabelOrigin


def items_with(corpus: Corpus, texts: pl.Series) -> pl.DataFrame:
    """The row, item_id and text of the items that have one of these texts."""
    wanted, rows, found = texts.unique().implode(), corpus.rows.select("item_id", "text"), []
    for span, chunk in zip(rows.spans(), rows.chunks(), strict=True):
        # As Python's values, since a few cells of a chunk would keep all its texts in memory.
        found += chunk.with_row_index("row", span.start).filter(chunk["text"].is_in(wanted)).rows()
    schema = {"row": pl.Int64, "item_id": pl.String, "text": pl.String}
    return pl.DataFrame(found, schema, orient="row")


def with_added_labels(corpus: Corpus, added: pl.DataFrame) -> Corpus:
    """Gives each text the majority of its decisive answers as its label. A tie stays unannotated.

    `added` has text, annotator, emotion, present, label_origin, is_review and is_decisive.
    """
    decisive = added.filter("is_decisive")
    task = corpus.task
    emotions = (*task.emotions, *sorted({*added["emotion"]} - {*task.emotions}))
    gold = np.full((len(corpus.rows), len(emotions)), NOT_ANNOTATED, np.int8)
    gold[:, : len(task.emotions)] = corpus.gold
    items = items_with(corpus, added["text"])
    cells = decisive.group_by("text", "emotion").agg(pl.col("present").mean()).join(items, "text")
    at = (
        cells["row"].to_numpy(),
        cells["emotion"].replace_strict(emotions, range(len(emotions))).to_numpy(),
    )
    gold[at] = NOT_ANNOTATED
    origins: set[LabelOrigin] = {*decisive["label_origin"]}
    origins |= {corpus.label_origin} if (gold != NOT_ANNOTATED).any() else set()
    for_it = cells["present"].to_numpy()
    gold[at] = np.select([for_it > 0.5, for_it < 0.5], [PRESENT, ABSENT], NOT_ANNOTATED)

    # The file may have become single-label after sheets with several labels came back.
    ballots = added.group_by("text", "annotator", "is_review").agg(
        pl.col("present").sum(), pl.len()
    )
    is_single = task.single_label and {*ballots.select("present", "len").rows()} == {
        (1, len(emotions))
    }
    if is_single:
        gold[~(gold == PRESENT).any(axis=1)] = NOT_ANNOTATED
    may_have_none = not corpus.task.emotions or bool((gold == ABSENT).all(axis=1).any())
    has_neutral = task.has_neutral or may_have_none

    cast = added.filter(is_review=False).join(items.unique("text", keep="first"), "text")
    is_models = pl.col("label_origin") == "model"
    # Beside people's votes, a model's would pass for disagreement between them.
    votes = cast.filter(~is_models | is_models.all().over("text", "emotion")).select(*VOTES)
    if corpus.votes is not None:
        kept = corpus.votes.join(cast, ["item_id", "annotator", "emotion"], how="anti")
        votes = pl.concat([kept.select(*VOTES), votes])
    return replace(
        corpus,
        task=replace(task, emotions=emotions, single_label=is_single, has_neutral=has_neutral),
        gold=gold,
        votes=votes,
        label_origin=_origin(origins),
        source=corpus.source_without_counts(),
    )


def _origin(origins: set[LabelOrigin]) -> LabelOrigin:
    return "model" if "model" in origins else "human" if origins == {"human"} else "unstated"
