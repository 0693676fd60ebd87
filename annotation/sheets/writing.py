"""A sheet to fill: ids, texts and an empty column for each emotion. No detector's guess is on it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from ...core.errors import UserError
from ...core.labels import PORTUGUESE
from ...corpora import writers

_BESIDE = {".csv": ".instructions.md", ".tsv": ".instructions.md", ".json": ".xml", ".xlsx": None}
_CHARACTERS_IN_A_LINE, _LINE_HEIGHT, _MOST_HEIGHT = 85, 15, 409


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[tuple[str, str]]
    """Ids and texts."""
    emotions: Sequence[str]
    instructions: Sequence[str]
    language: str
    annotator: str | None = None
    """Whom it is dealt to. The name stands in the last column, so that it comes back with the file."""

    @property
    def header(self) -> list[str]:
        return ["id", "text", *self.emotions, *["annotator"] * bool(self.annotator)]

    def records(self) -> list[dict[str, str | None]]:
        """Return its rows by column name, with None for each emotion."""
        rest: dict[str, str | None] = dict.fromkeys(self.emotions)
        if self.annotator:
            rest["annotator"] = self.annotator
        return [{"id": item_id, "text": text} | rest for item_id, text in self.rows]


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _BESIDE:
        raise UserError(
            f"{path}: a sheet's name must end in .xlsx, .csv or, for Label Studio, .json."
        )


def write_sheet(path: Path, sheet: Sheet) -> None:
    """Writes the format that the path's ending names."""
    kind = path.suffix.lower()
    if kind == ".xlsx":
        _workbook(sheet, path)
    elif kind == ".json":
        tasks = [{"data": {"id": item_id, "text": text}} for item_id, text in sheet.rows]
        path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), "utf-8")
    else:
        rest = [*[None] * len(sheet.emotions), *filter(None, [sheet.annotator])]
        rows = [[*row, *rest] for row in sheet.rows]
        writers.write(
            path, writers.Output(pl.Schema(dict.fromkeys(sheet.header, pl.String)), [rows])
        )


def instructions_file(path: Path, sheet: Sheet) -> tuple[str, str] | None:
    """The ending and the content of the file beside a sheet that has no room for instructions."""
    if not (ending := _BESIDE[path.suffix.lower()]):
        return None
    if ending == ".xml":
        return ending, _labelling_interface(sheet) + "\n"
    lines = (line if line[:1] in "0123456789" else f"- {line}" for line in sheet.instructions)
    return ending, "\n".join(lines) + "\n"


def _workbook(sheet: Sheet, path: Path) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"tmpdir": str(path.parent)}) as workbook:
        labels, told = workbook.add_worksheet("labels"), workbook.add_worksheet("instructions")
        text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        bold, last = workbook.add_format({"bold": True}), len(sheet.emotions) + 1
        labels.set_column(0, 0, 12, text)
        labels.set_column(1, 1, 80, text)
        labels.set_column(2, last, 12, workbook.add_format({"align": "center", "valign": "top"}))
        labels.freeze_panes(1, 0)
        labels.data_validation(1, 2, len(sheet.rows), last, {"validate": "list", "source": [0, 1]})
        for column, name in enumerate(sheet.header):
            labels.write_string(0, column, name, bold)
        for number, row in enumerate(sheet.rows, 1):
            lines = sum(len(line) // _CHARACTERS_IN_A_LINE + 1 for line in row[1].split("\n"))
            labels.set_row(number, min(lines * _LINE_HEIGHT, _MOST_HEIGHT))
            for column, cell in enumerate(row):
                labels.write_string(number, column, writers.text_cell(cell, number), text)
            if sheet.annotator:
                labels.write_string(number, last + 1, sheet.annotator, text)
        told.set_column(0, 0, 110)
        for number, line in enumerate(sheet.instructions):
            told.write_string(number, 0, line)


def _labelling_interface(sheet: Sheet) -> str:
    """Label Studio's page: the text, a question for each emotion, and then the instructions.

    Each emotion has a yes and a no, so that "none of them" differs from "not looked at". They are
    words because Label Studio numbers its hotkeys from 1, and the key 1 must not tick a "0".
    """
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    add(
        view, "Style"
    ).text = ".to-label * { font-size: 26px !important; line-height: 1.3 !important }"
    text = add(view, "View", className="to-label", style="margin-bottom: 1.5em")
    add(text, "Text", name="text", value="$text")
    for emotion in sheet.emotions:
        shown = PORTUGUESE.get(emotion, emotion) if sheet.language == "pt" else emotion
        row = add(view, "View", style="display: flex; align-items: baseline")
        add(add(row, "View", style="width: 12em"), "Header", value=shown, size="5")
        asked = add(row, "Choices", name=emotion, toName="text", required="true", showInline="true")
        for answer in ("sim", "não") if sheet.language == "pt" else ("yes", "no"):
            add(asked, "Choice", value=answer)
    notes = add(view, "View", style="margin-top: 1em; opacity: 0.7")
    for line in filter(None, sheet.instructions):
        add(
            notes,
            "Header",
            value=line,
            size="6",
            style="font-size: 0.9em; font-weight: normal; margin: 0",
        )
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode")
