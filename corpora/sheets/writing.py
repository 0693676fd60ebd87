"""A sheet to fill: ids, texts and an empty column for each emotion. No detector's guess is on it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from ...core.errors import UserError
from .. import writers

_BESIDE = {".csv": ".instructions.md", ".tsv": ".instructions.md", ".json": ".xml", ".xlsx": None}
_CHARACTERS_IN_A_LINE, _LINE_HEIGHT, _MOST_HEIGHT = 85, 15, 409


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[tuple[str, str]]
    """Ids and texts."""
    emotions: Sequence[str]
    instructions: Sequence[str]

    @property
    def header(self) -> list[str]:
        return ["id", "text", *self.emotions]


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _BESIDE:
        raise UserError(
            f"{path}: a sheet's name must end in .xlsx, .csv or, for Label Studio, .json."
        )
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the sheet a file name.")


def write_sheet(path: Path, sheet: Sheet) -> list[Path]:
    """Returns the sheet and, for a format without room for them, the file with the instructions."""
    kind = path.suffix.lower()
    if kind == ".xlsx":
        writers.write_whole(path, partial(_workbook, sheet))
        return [path]
    if kind == ".json":
        tasks = [{"data": {"id": item_id, "text": text}} for item_id, text in sheet.rows]
        content, told = json.dumps(tasks, ensure_ascii=False, indent=1), _labelling_interface(sheet)
        writers.write_whole(path, lambda draft: draft.write_text(content, "utf-8"))
    else:
        rows = [[*row, *[None] * len(sheet.emotions)] for row in sheet.rows]
        writers.write(
            path, writers.Output(pl.Schema(dict.fromkeys(sheet.header, pl.String)), [rows])
        )
        told = "\n".join(
            line if line[:1] in "0123456789" else f"- {line}" for line in sheet.instructions
        )
    return [path, _write_beside(path.with_suffix(str(_BESIDE[kind])), told + "\n")]


def _write_beside(path: Path, content: str) -> Path:
    """A file that is there may hold the user's own additions."""
    target, number = path, 1
    while target.exists() and target.read_bytes() != content.encode():
        number += 1
        target = path.with_stem(f"{path.stem}-{number}")
    target.write_bytes(content.encode())
    return target


def _workbook(sheet: Sheet, path: Path) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"tmpdir": str(path.parent)}) as workbook:
        labels, told = workbook.add_worksheet("labels"), workbook.add_worksheet("instructions")
        text = workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        bold, last = workbook.add_format({"bold": True}), len(sheet.header) - 1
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
        told.set_column(0, 0, 110)
        for number, line in enumerate(sheet.instructions):
            told.write_string(number, 0, line)


def _labelling_interface(sheet: Sheet) -> str:
    """A question for each emotion, so that 'none of them' differs from 'not looked at'."""
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    for line in filter(None, sheet.instructions):
        add(view, "Header", value=line, size="6")
    add(view, "Text", name="text", value="$text")
    for emotion in sheet.emotions:
        add(view, "Header", value=emotion)
        asked = add(
            view, "Choices", name=emotion, toName="text", required="true", showInline="true"
        )
        for answer in "01":
            add(asked, "Choice", value=answer)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode")
