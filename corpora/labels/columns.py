"""Finding the columns of a table that hold its labels."""

from collections.abc import Callable

from ...core.labels import KNOWN_EMOTIONS, NEUTRAL, OTHER_EMOTIONS, emotion_name, normalize_name
from ...core.options import option
from ...core.wording import format_list
from ...workspace.progress import log
from ..spec import CorpusSpec, Layout
from ..table import USUAL_LABEL_NAMES, Table
from .binary_cells import column_holds_flags, is_answer
from .named_cells import LabelNames

_SAMPLED_ANSWERS = 50
_MAX_CELL_CHARACTERS = 5000


def label_columns(table: Table, layout: Layout) -> tuple[str | None, list[str]]:
    """Find the label columns, as the layout names them or else by their usual names.

    Returns:
        The one column that names the labels and an empty list, or None and the columns that each
        hold one emotion.
    """
    if layout.labels == "none":
        return None, []
    if layout.label_column:
        return table.column(layout.label_column), []
    if layout.label_columns:
        return None, list(dict.fromkeys(map(table.column, layout.label_columns)))
    column = table.find_unambiguous(USUAL_LABEL_NAMES, "label_column")
    if column:
        return column, []
    return None, emotion_columns(table, layout)


def emotion_columns(table: Table, layout: Layout) -> list[str]:
    """Return the columns named after an emotion. A less usual one must also hold flags or numbers."""
    names = LabelNames(layout)
    less_usual = set() if layout.emotions else OTHER_EMOTIONS

    def is_emotion_column(column: str) -> bool:
        if names.allows(column):
            return True
        if names.of(column) not in less_usual:
            return False
        return column_holds_flags(table, column, layout, or_numbers=True)

    return list(filter(is_emotion_column, table.columns))


def holds_labels(table: Table, column: str, names: LabelNames) -> bool:
    """Return whether most of a column's first answers name emotions."""
    cells = table.first_cells(column, 10 * _SAMPLED_ANSWERS)
    answers = [cell for cell in cells if is_answer(cell, {})][:_SAMPLED_ANSWERS]
    parsed = [names.parse_cell(cell[:_MAX_CELL_CHARACTERS]) for cell in answers]
    are_emotions = [all(map(names.allows, labels)) for labels in parsed if labels]
    return sum(are_emotions) > len(are_emotions) / 2


def warn_of_unread_labels(table: Table, layout: Layout, attributes: list[str]) -> None:
    """Warn of the columns that look like labels, but are kept as attributes."""
    if layout.labels == "none":
        return
    binary = [
        column
        for column in attributes
        if column_holds_flags(table, column, layout) and emotion_name(column) != NEUTRAL
    ]
    if layout.label_column or layout.label_columns or layout.emotions:
        binary = [
            column for column in binary if emotion_name(column) in KNOWN_EMOTIONS | OTHER_EMOTIONS
        ]
    if binary:
        log.warning(
            "These 0/1 columns are kept as attributes, not as emotions: %s. "
            "To choose the emotions, pass %s or %s.",
            format_list(binary),
            option("label_columns"),
            option("annotator_columns"),
        )
    names = LabelNames(layout)
    naming_emotions = [column for column in attributes if holds_labels(table, column, names)]
    if naming_emotions:
        log.warning(
            "These columns name emotions, and are kept as attributes: %s. "
            "To read them, pass %s, %s, or %s with %s.",
            format_list(naming_emotions),
            option("label_column"),
            option("annotator_columns"),
            option("label_columns"),
            option("combine", "any"),
        )


def label_name_matcher(spec: CorpusSpec) -> Callable[[str], bool]:
    """Return a function that tells, from a column's name alone, whether it may hold labels."""
    names = LabelNames(spec)
    given = [*filter(None, [spec.label_column]), *spec.label_columns, *spec.annotator_columns]
    label_names = set(map(normalize_name, given or USUAL_LABEL_NAMES))
    emotions = set() if given else names.allowed | OTHER_EMOTIONS
    return lambda column: normalize_name(column) in label_names or names.of(column) in emotions
