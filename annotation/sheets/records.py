"""The records of sheets that came back, and the names of their annotators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...core.labels import LabelOrigin, normalize_name
from ...workspace.files import FRAME_SCHEME, PAGE_SCHEME

UNNAMED = "unnamed"
"""The annotator of a sheet that was added without a name."""
FILE_ANNOTATOR = "(file)"
"""Stands for the annotator of labels that came with a corpus's file, without votes."""


@dataclass(frozen=True)
class ReturnedSheet:
    """What is recorded of a file with labels. The fields are columns of `store.sheets`."""

    path: str
    digest: str
    """The hash of the file's bytes."""
    label_origin: LabelOrigin
    is_review: bool
    """Whether its answers overrule the votes, instead of being votes themselves."""

    @property
    def is_frame(self) -> bool:
        """Whether it was a data frame in Python, and not a file."""
        return self.path.startswith(FRAME_SCHEME)

    @property
    def is_from_page(self) -> bool:
        """Whether it is one answer on the annotation page, and not a file."""
        return self.path.startswith(PAGE_SCHEME)


@dataclass(frozen=True)
class StoredSheet(ReturnedSheet):
    """A sheet that was added earlier."""

    id: int
    is_complete: bool
    """Whether all its answers are stored. Schema 0007 dropped those that another sheet replaced."""
    answer_count: int
    annotators: list[str]


def stored_spellings(
    names: Sequence[str], sheets: Sequence[StoredSheet], assignees: Iterable[str | None]
) -> dict[str, str]:
    """Map each annotator's name to its stored spelling, so that Ana and ana are one.

    Args:
        names: The names as they were given.
        sheets: The corpus's stored sheets.
        assignees: The annotators of its draws, whose answers may be yet to come.
    """
    stored_names = [*filter(None, assignees), *(n for sheet in sheets for n in sheet.annotators)]
    # The stored spellings come last, and so take precedence.
    spellings = {normalize_name(name): name for name in (*names, *stored_names)}
    return {name: spellings[normalize_name(name)] for name in names}
