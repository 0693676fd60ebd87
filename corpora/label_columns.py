"""Which columns of a table hold its labels."""

from collections.abc import Callable

from ..core.labels import KNOWN, NEUTRAL, OTHER_EMOTIONS, emotion_name, normalize_name
from ..core.wording import format_list
from ..workspace.progress import log
from .flags import column_holds_flags, is_answer
from .label_cells import LabelNames
from .spec import CorpusSpec, Layout
from .table import USUAL_LABEL_NAMES, Table

_CELLS_LOOKED_AT, _LONGEST_CELL = 50, 5000


def label_columns(table: Table, layout: Layout) -> tuple[str | None, list[str]]:
    """The one column that names the labels, or else the columns that each hold an emotion."""
    if layout.labels == "none":
        return None, []
    if layout.label_column:
        return table.column(layout.label_column), []
    if layout.label_columns:
        return None, list(dict.fromkeys(map(table.column, layout.label_columns)))
    if usual := table.only(USUAL_LABEL_NAMES, "--label-column"):
        return usual, []
    return None, emotion_columns(table, layout)


def emotion_columns(table: Table, layout: Layout) -> list[str]:
    names = LabelNames(layout)
    others = set() if layout.emotions else OTHER_EMOTIONS
    return [
        column
        for column in table.columns
        if names.of(column) in names.allowed
        or (names.of(column) in others and column_holds_flags(table, column, layout, True))
    ]


def holds_labels(table: Table, column: str, names: LabelNames) -> bool:
    """Whether most of its first cells name emotions."""
    cells = table.first_cells(column, 10 * _CELLS_LOOKED_AT)
    cells = [cell for cell in cells if is_answer(cell, {})][:_CELLS_LOOKED_AT]
    found = [names.in_cell(cell[:_LONGEST_CELL]) for cell in cells]
    named = [all(names.of(label) in names.allowed for label in each) for each in found if each]
    return sum(named) > len(named) / 2


def say_what_is_left_out(table: Table, layout: Layout, others: list[str]) -> None:
    """Names the other columns that look like labels."""
    if layout.labels == "none":
        return
    flags = [
        c for c in others if column_holds_flags(table, c, layout) and emotion_name(c) != NEUTRAL
    ]
    if layout.label_column or layout.label_columns or layout.emotions:
        flags = [column for column in flags if emotion_name(column) in KNOWN | OTHER_EMOTIONS]
    if flags:
        log.warning(
            "These 0/1 columns are kept as attributes, not as emotions: %s. "
            "To choose the emotions, pass --label-columns or --annotator-columns.",
            format_list(flags),
        )
    names = LabelNames(layout)
    if likely := [column for column in others if holds_labels(table, column, names)]:
        log.warning(
            "These columns name emotions, and are kept as attributes: %s. To read them, pass "
            "--label-column, --annotator-columns, or --label-columns with --combine any.",
            format_list(likely),
        )


def named_as_labels(spec: CorpusSpec) -> Callable[[str], bool]:
    """Tells the columns that may hold labels by their names."""
    names = LabelNames(spec)
    given = [*filter(None, [spec.label_column]), *spec.label_columns, *spec.annotator_columns]
    wanted = set(map(normalize_name, given or USUAL_LABEL_NAMES))
    emotions = set() if given else names.allowed | OTHER_EMOTIONS
    return lambda column: normalize_name(column) in wanted or names.of(column) in emotions
