"""Writing a blank sheet: as a workbook, as delimited text, or as Label Studio's tasks."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import polars as pl

from ...core.codebook import Category, Codebook
from ...core.errors import UserError
from ...corpora import writers
from .instructions import EXAMPLE_INDENT, YES_AND_NO

_SUFFIXES = (".csv", ".tsv", ".json", ".xlsx")
MARKDOWN_INSTRUCTIONS = ".instructions.md"
LABELLING_INTERFACE = ".xml"
_CHARACTERS_PER_LINE = 85
_LINE_HEIGHT = 15
_MAX_ROW_HEIGHT = 409  # Excel's limit, in points.
_TEXT_STYLE = ".to-label * { font-size: 26px !important; line-height: 1.3 !important }"
_INSTRUCTION_STYLE = "font-size: 0.9em; font-weight: normal; margin: 0"


@dataclass(frozen=True)
class BlankSheet:
    """Texts with an empty column for each emotion. No prediction is on it to sway the annotator."""

    rows: Sequence[tuple[str, str]]
    """Each row's item id and text."""
    codebook: Codebook
    """The guidelines, with exactly the sheet's categories."""
    emotions: Sequence[str]
    """The header of each category's column."""
    instructions: Sequence[str]
    annotator: str | None = None
    """Whom it is assigned to. The name fills the last column, so it comes back with the file."""

    @property
    def header(self) -> list[str]:
        """The names of the columns."""
        annotator_column = ["annotator"] if self.annotator else []
        return ["id", "text", *self.emotions, *annotator_column]

    def records(self) -> list[dict[str, str | None]]:
        """Return its rows by column name, with None for each emotion."""
        other_cells: dict[str, str | None] = dict.fromkeys(self.emotions)
        if self.annotator:
            other_cells["annotator"] = self.annotator
        return [{"id": item_id, "text": text} | other_cells for item_id, text in self.rows]


def is_label_studio_path(path: str) -> bool:
    """Return whether a sheet at this path is a file of Label Studio's tasks."""
    return path.lower().endswith(".json")


def check_suffix(path: Path) -> None:
    """Refuse a path whose suffix names no format that a sheet is written in."""
    if path.suffix.lower() not in _SUFFIXES:
        raise UserError(
            f"{path}: a sheet's name must end in .xlsx, .csv or, for Label Studio, .json."
        )


def write_sheet(path: Path, sheet: BlankSheet) -> None:
    """Write a sheet in the format that the path's suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(path, sheet)
    elif suffix == ".json":
        _write_label_studio_tasks(path, sheet)
    else:
        _write_delimited(path, sheet)


def instructions_file(path: Path, sheet: BlankSheet) -> tuple[str, str] | None:
    """Return the suffix and the content of the instructions that go beside a sheet.

    A workbook holds its own instructions, so for one the result is None.
    """
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return None
    if suffix == ".json":
        return LABELLING_INTERFACE, _labelling_interface(sheet) + "\n"
    # The rules are numbered already. The categories and their examples become a bulleted list.
    lines = [re.sub(r"^( +|(?=\D))", r"\1- ", line) for line in sheet.instructions]
    return MARKDOWN_INSTRUCTIONS, "\n".join(lines) + "\n"


def _write_delimited(path: Path, sheet: BlankSheet) -> None:
    other_cells: list[str | None] = [None] * len(sheet.emotions)
    if sheet.annotator:
        other_cells.append(sheet.annotator)
    rows = [[item_id, text, *other_cells] for item_id, text in sheet.rows]
    schema = pl.Schema(dict.fromkeys(sheet.header, pl.String))
    writers.write(path, writers.Output(schema, [rows]))


def _write_workbook(path: Path, sheet: BlankSheet) -> None:
    """Write one worksheet to fill, whose label cells accept 0 and 1, and one of instructions."""
    from xlsxwriter import Workbook

    with Workbook(path, {"tmpdir": str(path.parent)}) as workbook:
        labels = workbook.add_worksheet("labels")
        instructions = workbook.add_worksheet("instructions")
        # The number format "@" makes a cell text, so that a long id is not rounded.
        text_format = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        header_format = workbook.add_format({"bold": True})
        answer_format = workbook.add_format({"align": "center", "valign": "top"})

        last_emotion_column = len(sheet.emotions) + 1
        labels.set_column(0, 0, 12, text_format)
        labels.set_column(1, 1, 80, text_format)
        labels.set_column(2, last_emotion_column, 12, answer_format)
        labels.freeze_panes(1, 0)
        zero_or_one = {"validate": "list", "source": [0, 1]}
        labels.data_validation(1, 2, len(sheet.rows), last_emotion_column, zero_or_one)

        for column, name in enumerate(sheet.header):
            labels.write_string(0, column, name, header_format)
        for row, (item_id, text) in enumerate(sheet.rows, 1):
            labels.set_row(row, _row_height(text))
            labels.write_string(row, 0, writers.text_cell(item_id, row), text_format)
            labels.write_string(row, 1, writers.text_cell(text, row), text_format)
            if sheet.annotator:
                labels.write_string(row, last_emotion_column + 1, sheet.annotator, text_format)

        instructions.set_column(0, 0, 110)
        example_format = workbook.add_format({"text_wrap": True, "italic": True, "indent": 2})
        for row, line in enumerate(sheet.instructions):
            line_format = example_format if line.startswith(EXAMPLE_INDENT) else text_format
            instructions.write_string(row, 0, writers.text_cell(line.strip(), row), line_format)


def _row_height(text: str) -> int:
    """Estimate the height, in points, at which all of a wrapped text shows."""
    line_count = sum(len(line) // _CHARACTERS_PER_LINE + 1 for line in text.split("\n"))
    return min(line_count * _LINE_HEIGHT, _MAX_ROW_HEIGHT)


def _write_label_studio_tasks(path: Path, sheet: BlankSheet) -> None:
    tasks = [{"data": {"id": item_id, "text": text}} for item_id, text in sheet.rows]
    path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")


def _labelling_interface(sheet: BlankSheet) -> str:
    """Return the XML of Label Studio's page: the text, the questions, and the instructions."""
    page = Element("View")
    SubElement(page, "Style").text = _TEXT_STYLE
    text_view = SubElement(page, "View", className="to-label", style="margin-bottom: 1.5em")
    SubElement(text_view, "Text", name="text", value="$text")
    for category in sheet.codebook.categories:
        page.append(_category_question(category, sheet.codebook.language or "en"))
    notes = SubElement(page, "View", style="margin-top: 1em; opacity: 0.7")
    for line in filter(None, sheet.instructions):
        literal = line.replace("$", "$\u200b")  # Label Studio would take $word for a task's field.
        SubElement(notes, "Header", value=literal, size="6", style=_INSTRUCTION_STYLE)
    ElementTree.indent(page)
    return ElementTree.tostring(page, "unicode")


def _category_question(category: Category, language: str) -> Element:
    """Return a line of the page that asks whether the text has an emotion.

    It has a yes and a no, so that "none of them" differs from "not looked at". They are words
    because Label Studio numbers its hotkeys from 1, and the key 1 must not tick a "0".
    """
    question = Element("View", style="display: flex; align-items: baseline")
    title_view = SubElement(question, "View", style="width: 12em")
    SubElement(title_view, "Header", value=category.name, size="5")
    choices = SubElement(
        question,
        "Choices",
        name=category.emotion,
        toName="text",
        required="true",
        showInline="true",
    )
    for answer in YES_AND_NO[language]:
        SubElement(choices, "Choice", value=answer)
    return question
