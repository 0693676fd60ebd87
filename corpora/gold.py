"""From label cells to a matrix of present, absent and not annotated."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.corpus import ABSENT, NOT_ANNOTATED, PRESENT
from ..core.corpus_spec import Layout
from ..core.errors import UserError, choices
from ..core.labels import KNOWN, NEUTRAL, emotion_name, fold
from ..core.progress import log
from .table import Table

_USUAL_NAMES = (
    *("label", "labels", "emotion", "emotions"),
    *("rótulo", "rótulos", "emoção", "emoções"),
)
_CELL_VALUES: dict[str, int] = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "sim", "s", "verdadeiro", "v", "x"), PRESENT),
    **dict.fromkeys(("0", "false", "f", "no", "n", "nao", "falso"), ABSENT),
    **dict.fromkeys(("", "na", "n/a", "#n/a", "#n/d", "nan", "null"), NOT_ANNOTATED),
}
_MEANINGS = {"present": PRESENT, "absent": ABSENT, "not annotated": NOT_ANNOTATED}


@dataclass(frozen=True)
class Gold:
    emotions: tuple[str, ...]
    matrix: np.ndarray
    single_label: bool
    columns: list[str]


def label_columns(table: Table, layout: Layout) -> tuple[str | None, list[str]]:
    """The one column that names the labels, or else the columns that each hold an emotion."""
    if layout.labels == "none":
        return None, []
    if layout.label_column:
        return table.column(layout.label_column), []
    if layout.label_columns:
        return None, [table.column(name) for name in layout.label_columns]
    if usual := table.find(*_USUAL_NAMES):
        return usual, []
    names = LabelNames(layout)
    return None, [column for column in table.columns if names.of(column) in names.allowed]


def read_gold(table: Table, layout: Layout) -> Gold:
    listed, each = label_columns(table, layout)
    names = LabelNames(layout)
    if listed:
        if not layout.label_column:
            log.info("Reading labels from column '%s'", listed)
        found = listed_labels(table, listed, names)
    else:
        found = {}
        for column in each:
            values, name = cell_flags(table, column, layout), names.of(column)
            found[name] = np.maximum(found[name], values) if name in found else values
    single_label = _is_single_label(table, found, layout)
    if not single_label and not layout.keep_neutral:
        found.pop(NEUTRAL, None)
    emotions = tuple(name for name in names.declared if name in found)
    emotions += tuple(sorted(found.keys() - set(emotions)))
    matrix = np.array([found[name] for name in emotions], np.int8).reshape(-1, len(table.frame)).T
    return Gold(emotions, matrix, single_label, [listed] if listed else each)


class LabelNames:
    """Turns the file's labels into emotion names."""

    def __init__(self, layout: Layout) -> None:
        self.numbered = {str(number): name for number, name in enumerate(layout.label_names)}
        self.mapped = {emotion_name(k): emotion_name(v) for k, v in layout.label_map.items()}
        self.declared = list(dict.fromkeys(map(emotion_name, layout.emotions)))
        own = {*self.mapped.values(), *map(self.of, layout.label_names)}
        self.allowed = {NEUTRAL, *(self.declared or KNOWN | own)}
        self.ignore_others = layout.other_labels == "ignore"

    def of(self, label: str) -> str:
        label = _without_decimals(label.strip())
        name = emotion_name(self.numbered.get(label, label))
        return self.mapped.get(name, name)

    def in_cell(self, cell: str) -> list[str]:
        """The labels in one cell: a name, or a list in any of the usual spellings."""
        if self.of(cell) in self.allowed and not (self.numbered and "," in cell):
            return [cell]
        labels = []
        for part in re.split(r"[,;|/+&\n\[\]{}()\"“”]", cell):
            if part := part.strip().strip("'‘’."):
                words = [word for word in part.split() if fold(word) not in ("e", "and")]
                spaced = self.of(part) not in self.allowed and all(
                    self.of(word) in self.allowed for word in words
                )
                labels += words if spaced else [part]
        return labels


def _without_decimals(cell: str) -> str:
    """Spreadsheets and pandas write 1 as 1.0, 1,00 or 1E+00."""
    return re.sub(r"^(-?\d+)([.,]0+)?([eE][+-]?0+)?$", r"\1", cell)


def listed_labels(table: Table, column: str, names: LabelNames) -> dict[str, np.ndarray]:
    cells = table.frame[column].fill_null("")
    distinct = cells.unique(maintain_order=True)
    parsed: list[set[str] | None] = []
    for cell in distinct:
        if _CELL_VALUES.get(fold(cell)) == NOT_ANNOTATED and names.of(cell) not in names.allowed:
            parsed.append(None)
            continue
        labels = {names.of(label): label for label in names.in_cell(cell)}
        unknown = [label for name, label in labels.items() if name not in names.allowed]
        if unknown and not names.ignore_others:
            table.fail(
                cells == cell,
                f"unknown label '{unknown[0][:60]}' in column '{column}'. "
                f"{choices(fold(unknown[0]), names.declared or sorted(names.allowed))}\n"
                "Declare your own labels with --emotions A,B,C, or map one with --map OLD=NEW.",
            )
        parsed.append(labels.keys() & names.allowed)
    codes = cells.replace_strict(distinct, range(len(distinct))).to_numpy()
    emotions = set(names.declared).union(*filter(None, parsed))
    return {
        emotion: np.array([NOT_ANNOTATED if p is None else emotion in p for p in parsed], np.int8)[
            codes
        ]
        for emotion in emotions
    }


def cell_flags(table: Table, column: str, layout: Layout) -> np.ndarray:
    meanings = _CELL_VALUES | {fold(k): _MEANINGS[v] for k, v in layout.cell_values.items()}
    cells = table.frame[column].fill_null("")
    flags = {}
    for cell in cells.unique(maintain_order=True):
        flags[cell] = meanings.get(_without_decimals(fold(cell)))
        if flags[cell] is None:
            table.fail(
                cells == cell,
                f"'{cell[:60]}' in column '{column}' is not 0/1, true/false, sim/não or empty.",
            )
    return cells.replace_strict(flags, return_dtype=pl.Int8).to_numpy()


def _is_single_label(table: Table, found: dict[str, np.ndarray], layout: Layout) -> bool:
    if not found or layout.labels == "multi":
        return False
    matrix = np.array(list(found.values())).T
    unannotated = (matrix == NOT_ANNOTATED).all(axis=1)
    exactly_one = ((matrix == PRESENT).sum(axis=1) == 1) & (matrix != NOT_ANNOTATED).all(axis=1)
    other = ~(unannotated | exactly_one)
    if layout.labels == "single" and other.any():
        table.fail(pl.Series(other), "a single-label corpus needs exactly one label for each text.")
    if layout.labels == "single" and len(found) < 2:
        raise UserError(f"{table.name}: a single-label corpus needs at least two labels.")
    return len(found) > 1 and bool(exactly_one.any()) and not other.any()
