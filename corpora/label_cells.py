"""A column whose cells name labels: one, a list, a vector, or a value for each."""

import ast
import json
import re
import warnings
from typing import Any, NoReturn

import numpy as np
import polars as pl

from ..core.errors import suggest_choices
from ..core.labels import ABSENT, KNOWN, NEUTRAL, NOT_ANNOTATED, emotion_name, normalize_name
from ..workspace.progress import log
from .flags import flag_of, number_of, own_meanings, without_decimals
from .readers.rows import cell_text
from .spec import Layout
from .table import NO_ANSWER, Table

Parsed = list[str] | dict[str, str] | None
"""The labels in a cell, or a value for each. None if it is not annotated."""
_NUMPY_WRAPPER = re.compile(r"\bnp\.\w+\(([^()]*)\)|^(?:array|list|set|c)(?=\()|,\s*dtype=[^)]*")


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
        label = without_decimals(label.strip())
        # transformers calls a label without a name LABEL_0.
        name = emotion_name(self.numbered.get(label.removeprefix("LABEL_"), label))
        return self.mapped.get(name, name)

    def places(self) -> int:
        """How many of the labels 0, 1, 2 and so on have a name."""
        named = self.numbered.keys() | self.mapped.keys()
        return next(place for place in range(len(named) + 1) if str(place) not in named)

    def in_cell(self, cell: str) -> list[str] | dict[str, str]:
        if self.of(cell) in self.allowed and not re.fullmatch(r"\d+,\d+", cell):
            return [cell]
        cell = _NUMPY_WRAPPER.sub(lambda match: match[1] or "", cell.strip())
        is_bracketed = cell.startswith(("[", "{", "("))
        if is_bracketed and (found := self._in_value(_literal(cell))) is not None:
            return found
        labels = []
        for part in re.split(r"[,;|/+&#\n\[\]{}()\"“”]", cell):
            if part := part.strip().strip("'‘’."):
                words = [word for word in part.split() if normalize_name(word) not in ("e", "and")]
                spaced = self.of(part) not in self.allowed and all(
                    self.of(word) in self.allowed or number_of(word) is not None for word in words
                )
                labels += (words or [part]) if spaced else [part]
        return labels if labels or is_bracketed else [cell]

    def _in_value(self, value: Any) -> list[str] | dict[str, str] | None:
        """None if it has no form that a tool writes."""
        if isinstance(value, dict):
            if "choices" in value:
                return self._in_value(value["choices"])
            if "label" in value:
                label = str(value["label"])
                return {label: str(value["score"])} if "score" in value else [label]
            if isinstance(value.get("labels"), list) and isinstance(value.get("scores"), list):
                value = dict(zip(map(str, value["labels"]), value["scores"], strict=False))
            return {str(label): cell_text(each) or NO_ANSWER for label, each in value.items()} or []
        if not isinstance(value, list | tuple | set):
            return None
        labels, values = [], {}
        for item in value:
            if isinstance(item, bool | int | float):
                labels.append(without_decimals(str(item + 0)))
                continue
            found = self.in_cell(item) if isinstance(item, str) and item else self._in_value(item)
            if isinstance(found, dict):
                values |= found
            elif found is not None or item != "":
                labels += [str(item)] if found is None else found
        return values | dict.fromkeys(labels, "1") if values else labels


def _literal(cell: str) -> Any:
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
    def __init__(self, table: Table, column: str, layout: Layout) -> None:
        self.table, self.column, self.layout = table, column, layout
        self.names, self.meanings = LabelNames(layout), own_meanings(layout)
        distinct, self.codes = table.coded(column)
        self.parsed = [self._parse(cell) for cell in distinct]
        self._read_numbers(distinct)

    def _parse(self, cell: str) -> Parsed:
        if self.names.of(cell) not in self.names.allowed:
            if flag_of(cell, self.meanings) == NOT_ANNOTATED:
                return None
            if self.meanings.get(normalize_name(cell)) == ABSENT:
                return []
        found = self.names.in_cell(cell)
        return None if not found and self.layout.blanks == "unannotated" else found

    def _read_numbers(self, cells: list[str]) -> None:
        """`2,0` and `[1, 0]` each have two readings, which the rest of the column tells apart."""
        lists = {
            at: found for at, found in enumerate(self.parsed) if isinstance(found, list) and found
        }
        if all(re.fullmatch(r"\s*\d+,0+\s*", cells[at]) for at in lists):
            for at, found in lists.items():
                self.parsed[at] = found[:1]
            return
        numbers = {at: [number_of(label) for label in found] for at, found in lists.items()}
        if any(None in each for each in numbers.values()):
            return
        repeating = [at for at, each in numbers.items() if len(set(each)) < len(each)]
        sizes = {len(each) for each in numbers.values()}
        values = {number or 0 for each in numbers.values() for number in each}
        are_places = all(number % 1 == 0 for number in values) and not values <= {0, 1}
        if not repeating and (are_places or len(sizes) > 1 or sizes == {1}):
            return
        places = self.names.places()
        for at, found in lists.items():
            if len(found) != places:
                self._fail(
                    at,
                    f"'{cells[at][:60]}' in column '{self.column}' looks like a vector of "
                    f"{len(found)}, and {places} places have a name.\n"
                    "Name them in order with --label-names A,B,C.",
                )
            self.parsed[at] = {str(place): value for place, value in enumerate(found)}

    def _fail(self, at: int, problem: str) -> NoReturn:
        self.table.fail(self.codes == at, problem)

    def _check_labels(self) -> None:
        names, known = self.names, set()
        for at, found in enumerate(() if names.ignore_others else self.parsed):
            for label in (label for label in found or () if label not in known):
                if names.of(label) not in names.allowed:
                    mend = "Declare your own labels with --emotions A,B,C"
                    if label.strip().isdigit():
                        mend = "Name the labels with --label-names A,B,C, which counts from 0"
                    self._fail(
                        at,
                        f"unknown label '{label[:60]}' in column '{self.column}'. "
                        f"{suggest_choices(normalize_name(label), names.declared or sorted(names.allowed))}\n"
                        f"{mend}, or map one with --map OLD=NEW.",
                    )
                known.add(label)
        if names.numbered and "1" in known and "0" not in known:
            log.warning(
                "No cell of '%s' is 0. If its labels count from 1, use --map 1=NAME.", self.column
            )

    @property
    def has_values(self) -> bool:
        return any(isinstance(found, dict) for found in self.parsed)

    def flags(self) -> dict[str, np.ndarray]:
        """For cells that list their labels: an emotion that a cell does not name is absent."""
        self._check_labels()
        named = [None if p is None else set(map(self.names.of, p)) for p in self.parsed]
        emotions = set(self.names.declared).union(*filter(None, named)) & self.names.allowed
        return {
            e: np.array([NOT_ANNOTATED if n is None else e in n for n in named], np.int8)[
                self.codes
            ]
            for e in emotions
        }

    def spread(self) -> Table:
        """For cells that give values: a table with a column for each label."""
        self._check_labels()
        labels = dict.fromkeys(label for found in self.parsed for label in found or ())

        def cell(found: Parsed, label: str) -> str:
            if found is None:
                return NO_ANSWER
            return found.get(label, "") if isinstance(found, dict) else str(int(label in found))

        frame = self.table.frame.drop(self.table.columns)
        for label in (label for label in labels if self.names.of(label) in self.names.allowed):
            cells = pl.Series([cell(found, label) for found in self.parsed])
            frame = frame.with_chunks(label, (cells.gather(self.codes[s]) for s in frame.spans()))
        return Table(self.table.name, frame)
