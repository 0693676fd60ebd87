"""The record of a sheet that came back."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.labels import LabelOrigin, normalize_name

UNNAMED = "unnamed"
OF_THE_FILE = "(file)"
"""Stands for the annotator of labels that came with a corpus's file, without votes."""


@dataclass(frozen=True)
class ReturnedSheet:
    """A file with labels."""

    path: str
    digest: str
    label_origin: LabelOrigin
    is_review: bool


@dataclass(frozen=True)
class StoredSheet(ReturnedSheet):
    id: int
    is_complete: bool
    """Whether all of its answers are stored. Schema 0007 dropped those that another sheet replaced."""
    answers: int
    annotators: list[str]


def stored_spellings(names: Sequence[str], sheets: Sequence[StoredSheet]) -> dict[str, str]:
    """Maps each annotator's name to its spelling on these sheets, so that Ana and ana are one person."""
    known = (name for sheet in sheets for name in sheet.annotators)
    spelled = {normalize_name(name): name for name in (*names, *known)}
    return {name: spelled[normalize_name(name)] for name in names}
