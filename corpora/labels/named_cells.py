"""Parsing a column whose cells name labels: one, a list, a vector, or a value for each label."""

import ast
import json
import re
import warnings
from typing import Any, NoReturn

import numpy as np
import polars as pl

from ...core.errors import suggest_choices
from ...core.labels import (
    ABSENT,
    KNOWN_EMOTIONS,
    NEUTRAL,
    NOT_ANNOTATED,
    emotion_name,
    normalize_name,
)
from ...core.options import option
from ...core.wording import count_of, inflect
from ...workspace.progress import log
from ..readers.rows import cell_text
from ..spec import Layout
from ..table import NO_ANSWER, Table
from .binary_cells import parse_flag, parse_number, user_meanings, without_decimals

CellLabels = list[str] | dict[str, str]
"""The labels that a cell lists, or the value that it gives each label, such as a score."""
_NUMPY_WRAPPER = re.compile(r"\bnp\.\w+\(([^()]*)\)|^(?:array|list|set|c)(?=\()|,\s*dtype=[^)]*")
_SEPARATOR = re.compile(r"[,;|/+&#\n\[\]{}()\"“”]")
_CONJUNCTIONS = ("e", "and")
_EXAMPLE_NAMES = ("A", "B", "C")


class LabelNames:
    """Translates a file's labels into emotion names, by the layout's names and mappings.

    Attributes:
        numbered: The name of each numeric label, from `label_names`.
        mapped: The layout's `label_map`, with normalised names.
        declared: The layout's `emotions`, normalised and in order.
        allowed: Every emotion that a label may translate to.
        ignore_others: Whether other labels are skipped rather than refused.
    """

    def __init__(self, layout: Layout) -> None:
        self.numbered = {str(number): name for number, name in enumerate(layout.label_names)}
        self.mapped = {
            emotion_name(old): emotion_name(new) for old, new in layout.label_map.items()
        }
        self.declared = list(dict.fromkeys(map(emotion_name, layout.emotions)))
        user_named = {*self.mapped.values(), *map(self.of, layout.label_names)}
        self.allowed = {NEUTRAL, *(self.declared or KNOWN_EMOTIONS | user_named)}
        self.ignore_others = layout.other_labels == "ignore"

    def of(self, label: str) -> str:
        """Return the emotion name of a label, whether or not it is allowed."""
        label = without_decimals(label.strip())
        # transformers calls a label without a name LABEL_0.
        name = emotion_name(self.numbered.get(label.removeprefix("LABEL_"), label))
        return self.mapped.get(name, name)

    def allows(self, label: str) -> bool:
        """Return whether a label translates to an allowed emotion."""
        return self.of(label) in self.allowed

    def count_numbered_labels(self) -> int:
        """Count how many consecutive numeric labels, from 0 up, have a name."""
        count = 0
        while str(count) in self.numbered or str(count) in self.mapped:
            count += 1
        return count

    def parse_cell(self, cell: str) -> CellLabels:
        """Return a cell's labels as written: one name, a JSON or Python literal, or a list."""
        # "2,0" may be the label 2 or two labels, which only the whole column can tell.
        if self.allows(cell) and not re.fullmatch(r"\d+,\d+", cell):
            return [cell]
        cell = _NUMPY_WRAPPER.sub(lambda match: match[1] or "", cell.strip())
        is_bracketed = cell.startswith(("[", "{", "("))
        if is_bracketed:
            parsed = self._parse_value(_parse_literal(cell))
            if parsed is not None:
                return parsed
        labels = []
        for part in _SEPARATOR.split(cell):
            part = part.strip().strip("'‘’.")
            if part:
                labels += self._split_at_spaces(part)
        return labels if labels or is_bracketed else [cell]

    def _split_at_spaces(self, part: str) -> list[str]:
        """Split "joy and fear" into its labels, but leave a label of several words whole."""
        if self.allows(part):
            return [part]
        words = [word for word in part.split() if normalize_name(word) not in _CONJUNCTIONS]
        are_labels = all(self.allows(word) or parse_number(word) is not None for word in words)
        return words if words and are_labels else [part]

    def _parse_value(self, value: Any) -> CellLabels | None:
        """Return the labels in a decoded literal, or None if no known tool writes that form."""
        if isinstance(value, dict):
            return self._parse_record(value)
        if isinstance(value, list | tuple | set):
            return self._parse_items(list(value))
        return None

    def _parse_record(self, record: dict[Any, Any]) -> CellLabels | None:
        if "choices" in record:  # Label Studio
            return self._parse_value(record["choices"])
        if "label" in record:  # The text classification pipeline of transformers
            label = str(record["label"])
            return {label: str(record["score"])} if "score" in record else [label]
        if isinstance(record.get("labels"), list) and isinstance(record.get("scores"), list):
            # Its zero-shot pipeline
            record = dict(zip(map(str, record["labels"]), record["scores"], strict=False))
        if not record:
            return []
        return {str(label): cell_text(value) or NO_ANSWER for label, value in record.items()}

    def _parse_items(self, items: list[Any]) -> CellLabels:
        labels: list[str] = []
        values: dict[str, str] = {}
        for item in items:
            if isinstance(item, bool | int | float):
                labels.append(without_decimals(str(item + 0)))  # Adding 0 turns True into 1.
                continue
            if item == "":
                continue
            parsed = self.parse_cell(item) if isinstance(item, str) else self._parse_value(item)
            if parsed is None:
                labels.append(str(item))
            elif isinstance(parsed, dict):
                values |= parsed
            else:
                labels += parsed
        if values:
            return values | dict.fromkeys(labels, "1")
        return labels


def _parse_literal(cell: str) -> Any:
    """Decode a JSON or Python literal, or return None."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy writes no commas, and Python would join its strings.
            return ast.literal_eval(re.sub(r"(?<=\S['\"])\s+(?=['\"]\S)", ", ", cell))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


class LabelColumn:
    """A table's column of labels, with each distinct cell parsed once.

    Attributes:
        parsed: The labels of each distinct cell, or None if it is not annotated.
        codes: Each row's index into `parsed`.
    """

    def __init__(self, table: Table, column: str, layout: Layout) -> None:
        self.table = table
        self.column = column
        self.layout = layout
        self.names = LabelNames(layout)
        self.meanings = user_meanings(layout)
        distinct, self.codes = table.factorize(column)
        self.parsed = [self._parse(cell) for cell in distinct]
        self._resolve_numeric_lists(distinct)

    def _parse(self, cell: str) -> CellLabels | None:
        if not self.names.allows(cell):
            if parse_flag(cell, self.meanings) == NOT_ANNOTATED:
                return None
            if self.meanings.get(normalize_name(cell)) == ABSENT:
                return []
        labels = self.names.parse_cell(cell)
        return None if not labels and self.layout.blanks == "unannotated" else labels

    def _resolve_numeric_lists(self, cells: list[str]) -> None:
        """Reinterpret the lists of numbers that the column as a whole shows to be something else.

        `2,0` may be the label 2 with a decimal comma, and `[1, 0]` a vector with a value for each
        label.
        """
        lists = {
            code: labels
            for code, labels in enumerate(self.parsed)
            if isinstance(labels, list) and labels
        }
        if all(re.fullmatch(r"\s*\d+,0+\s*", cells[code]) for code in lists):
            for code, labels in lists.items():
                self.parsed[code] = labels[:1]
            return
        if not _are_vectors(list(lists.values())):
            return
        named = self.names.count_numbered_labels()
        for code, vector in lists.items():
            if len(vector) != named:
                self._fail(
                    code,
                    f"'{cells[code][:60]}' in column '{self.column}' looks like a vector of "
                    f"{len(vector)}, and {count_of(named, 'place')} "
                    f"{inflect(named, 'has', 'have')} a name.\n"
                    f"Name them in order with {option('label_names', _EXAMPLE_NAMES)}.",
                )
            self.parsed[code] = {str(index): value for index, value in enumerate(vector)}

    def _fail(self, code: int, problem: str) -> NoReturn:
        self.table.fail(self.codes == code, problem)

    def _check_labels(self) -> None:
        """Refuse unknown labels, and warn if numeric ones seem to count from 1."""
        if self.names.ignore_others:
            return
        seen = set()
        for code, labels in enumerate(self.parsed):
            for label in labels or ():
                if label not in seen and not self.names.allows(label):
                    self._fail(code, self._unknown_label_message(label))
                seen.add(label)
        if self.names.numbered and "1" in seen and "0" not in seen:
            log.warning(
                "No cell of '%s' is 0. If its labels count from 1, use %s.",
                self.column,
                option("label_map", {"1": "NAME"}),
            )

    def _unknown_label_message(self, label: str) -> str:
        if label.strip().isdigit():
            fix = (
                f"Name the labels with {option('label_names', _EXAMPLE_NAMES)}, which counts from 0"
            )
        else:
            fix = f"Declare your own labels with {option('emotions', _EXAMPLE_NAMES)}"
        choices = self.names.declared or sorted(self.names.allowed)
        return (
            f"unknown label '{label[:60]}' in column '{self.column}'. "
            f"{suggest_choices(normalize_name(label), choices)}\n"
            f"{fix}, or map one with {option('label_map', {'OLD': 'NEW'})}."
        )

    @property
    def has_values(self) -> bool:
        """Whether any cell gives a value for each label. If so use `spread`, and else `flags`."""
        return any(isinstance(labels, dict) for labels in self.parsed)

    def flags(self) -> dict[str, np.ndarray]:
        """Return each emotion's flag for each row. One that a cell does not list is absent."""
        self._check_labels()
        listed = [
            None if labels is None else set(map(self.names.of, labels)) for labels in self.parsed
        ]
        emotions = set(self.names.declared).union(*filter(None, listed)) & self.names.allowed
        flags = {}
        for emotion in emotions:
            by_code = [NOT_ANNOTATED if names is None else emotion in names for names in listed]
            flags[emotion] = np.array(by_code, np.int8)[self.codes]
        return flags

    def to_wide_table(self) -> Table:
        """Return a table with a column for each allowed label, which holds the cells' values."""
        self._check_labels()
        all_labels = dict.fromkeys(label for labels in self.parsed for label in labels or ())
        frame = self.table.frame.drop(self.table.columns)
        for label in filter(self.names.allows, all_labels):
            by_code = pl.Series([_value_of(label, labels) for labels in self.parsed])
            chunks = (by_code.gather(self.codes[span]) for span in frame.spans())
            frame = frame.with_chunks(label, chunks)
        return Table(self.table.name, frame)


def _are_vectors(lists: list[list[str]]) -> bool:
    """Return whether lists are vectors with a number for each label, rather than lists of labels."""
    numbers = [[parse_number(item) for item in items] for items in lists]
    if any(None in row for row in numbers):
        return False
    if any(len(set(row)) < len(row) for row in numbers):
        return True  # A list of labels would not repeat one.
    lengths = {len(row) for row in numbers}
    values = {number or 0 for row in numbers for number in row}
    are_label_numbers = all(value % 1 == 0 for value in values) and not values <= {0, 1}
    return not (are_label_numbers or len(lengths) > 1 or lengths == {1})


def _value_of(label: str, labels: CellLabels | None) -> str:
    """Return what a parsed cell says about one label, as the text of a cell."""
    if labels is None:
        return NO_ANSWER
    if isinstance(labels, dict):
        return labels.get(label, "")
    return "1" if label in labels else "0"
