"""Annotators' single votes."""

import polars as pl

from ..core.corpus_spec import Votes
from ..core.labels import emotion_name
from .table import Table


def read_votes(table: Table, spec: Votes, label_map: dict[str, str]) -> pl.DataFrame:
    """A row for each annotator, text and emotion. `present` is null for an abstention."""
    who = {
        "item_id": pl.col(table.column(spec.id_column)) + spec.id_suffix,
        "annotator": pl.col(table.column(spec.annotator_column)),
    }
    frames = []
    for column, offered in spec.choices.items():
        vote = pl.col(table.column(column))
        for label in offered:
            emotion = pl.lit(emotion_name(label_map.get(label, label)))
            present = pl.when(vote != spec.abstention).then(vote == label)
            frames.append(table.frame.select(**who, emotion=emotion, present=present))
    return pl.concat(frames)
