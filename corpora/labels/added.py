"""Applying the labels from annotators' sheets to a corpus. They override the corpus's own."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from ...core.corpus import VOTES_SCHEMA, CorpusBase
from ...core.hashing import digest
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT, LabelOrigin

Labelled = TypeVar("Labelled", bound=CorpusBase)


def hash_with_labels(read_hash: str, added: pl.DataFrame) -> str:
    """Return a corpus's content hash with added labels, given its hash as it was read."""
    answers = added.select("text", "annotator", "emotion", "present", "label_origin")
    reviews = answers.filter(added["is_review"])
    overruled = answers.filter(~added["is_decisive"])
    # Plain votes hash as they always have, so that their stored versions are found again.
    parts = [answers, reviews, overruled] if len(reviews) or len(overruled) else [answers]
    return digest([read_hash, *(sorted(part.rows()) for part in parts)])


def with_added_labels(corpus: Labelled, added: pl.DataFrame, items: pl.DataFrame) -> Labelled:
    """Label each text by the majority of its decisive answers. A tie stays unannotated.

    Args:
        corpus: The corpus as its files give it.
        added: The answers, with the columns text_id, annotator, emotion, present, label_origin,
            is_review and is_decisive.
        items: The row, item_id and text_id of the items with those texts, in order.
    """
    task = corpus.task
    new_emotions = sorted(set(added["emotion"]) - set(task.emotions))
    emotions = (*task.emotions, *new_emotions)
    gold = np.full((len(corpus.gold), len(emotions)), NOT_ANNOTATED, np.int8)
    gold[:, : len(task.emotions)] = corpus.gold

    decisive = added.filter("is_decisive")
    tallies = (
        decisive.group_by("text_id", "emotion").agg(pl.col("present").mean()).join(items, "text_id")
    )
    rows = tallies["row"].to_numpy()
    columns = tallies["emotion"].replace_strict(emotions, range(len(emotions))).to_numpy()

    # The file's label origin counts only if some label of the file is not overridden.
    gold[rows, columns] = NOT_ANNOTATED
    origins: set[LabelOrigin] = set(decisive["label_origin"])
    if (gold != NOT_ANNOTATED).any():
        origins.add(corpus.label_origin)
    share = tallies["present"].to_numpy()
    gold[rows, columns] = np.select([share > 0.5, share < 0.5], [PRESENT, ABSENT], NOT_ANNOTATED)

    # The file may have become single-label after sheets with several labels came back.
    single_label = task.single_label and _are_single_choices(added, len(emotions))
    if single_label:
        gold[~(gold == PRESENT).any(axis=1)] = NOT_ANNOTATED
    has_neutral = task.has_neutral or not task.emotions or bool((gold == ABSENT).all(axis=1).any())
    return replace(
        corpus,
        task=replace(task, emotions=emotions, single_label=single_label, has_neutral=has_neutral),
        gold=gold,
        votes=_merge_votes(corpus.votes, added, items),
        label_origin=_combined_origin(origins),
        source=corpus.source_without_counts(),
    )


def _are_single_choices(added: pl.DataFrame, emotion_count: int) -> bool:
    """Return whether each annotator answered on every emotion of a text, and chose exactly one."""
    ballots = added.group_by("text_id", "annotator", "is_review").agg(
        chosen=pl.col("present").sum(), answered=pl.len()
    )
    return set(ballots.select("chosen", "answered").rows()) == {(1, emotion_count)}


def _merge_votes(
    file_votes: pl.DataFrame | None, added: pl.DataFrame, items: pl.DataFrame
) -> pl.DataFrame:
    """Return the votes from the sheets, and those from the files that no sheet replaces."""
    answers = added.filter(is_review=False).join(items.unique("text_id", keep="first"), "text_id")
    by_model = pl.col("label_origin") == "model"
    # Beside people's votes, a model's would pass for disagreement between them.
    votes = answers.filter(~by_model | by_model.all().over("text_id", "emotion")).select(
        *VOTES_SCHEMA
    )
    if file_votes is None:
        return votes
    kept = file_votes.join(answers, ["item_id", "annotator", "emotion"], how="anti")
    return pl.concat([kept.select(*VOTES_SCHEMA), votes])


def _combined_origin(origins: set[LabelOrigin]) -> LabelOrigin:
    if "model" in origins:
        return "model"
    return "human" if origins == {"human"} else "unstated"
