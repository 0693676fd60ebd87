"""Tables as CSV, Markdown and LaTeX, and networks as GraphML. Text stays text in each."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import astuple
from datetime import date
from functools import partial
from typing import Any

from ..core.wording import formula_safe
from .blocks import Table
from .language import Estimate, Unknown, Words

_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def file_name(*parts: str) -> str:
    return "-".join(re.sub(r"\W+", "-", part).strip("-")[:40] for part in parts).lower()


def as_csv(table: Table, words: Words) -> str:
    """Plain numbers, with an interval's ends in columns of their own. Where the decimal mark is a
    comma, cells are parted by semicolons, as the spreadsheets there expect.
    """

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.10g}".replace(".", "," if words.has_decimal_comma else ".")
        if value is None or isinstance(value, Unknown):
            return ""
        is_plain = isinstance(value, int | date) and not isinstance(value, bool)
        return str(value) if is_plain else formula_safe(words.format_field(value, ""))

    columns = []
    for name, *values in zip(table.header, *table.rows, strict=True):
        if any(isinstance(value, Estimate) for value in values):
            names = (name, words("column.low", name=name), words("column.high", name=name))
            columns += zip(names, *(astuple(v) if v else [None] * 3 for v in values), strict=True)
        else:
            columns.append((name, *values))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if words.has_decimal_comma else ",")
    writer.writerows(map(cell, row) for row in zip(*columns, strict=True))
    return "\ufeff" + text.getvalue()


def _cells(table: Table, words: Words, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    rows = [
        [escape(" ".join(cell.split())) for cell in row]
        for row in [table.header, *table.shown(words)]
    ]
    for row, column in table.marked:
        rows[row + 1][column] = bold % rows[row + 1][column]
    return rows


def as_markdown(table: Table, words: Words) -> str:
    header, *rows = _cells(table, words, partial(re.sub, r"([\\`*_\[\]<>|&$~])", r"\\\1"), "**%s**")
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _latex(cell: str) -> str:
    return re.sub("-(?=-)", "-{}", NOT_XML.sub("?", cell).translate(str.maketrans(_LATEX)))


def as_latex(table: Table, words: Words) -> str:
    header, *rows = (
        " & ".join(row) + r" \\" for row in _cells(table, words, _latex, r"\textbf{%s}")
    )
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


TABLE_FORMATS = {
    "csv": ("CSV", as_csv),
    "md": ("Markdown", as_markdown),
    "tex": ("LaTeX", as_latex),
}


def as_graphml(nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> bytes:
    import networkx

    graph = networkx.Graph()
    for node in nodes:
        graph.add_node(NOT_XML.sub("?", node.pop("word")), **node)
    for edge in edges:
        graph.add_edge(*(NOT_XML.sub("?", edge.pop(end)) for end in ("source", "target")), **edge)
    content = io.BytesIO()
    networkx.write_graphml(graph, content)
    return content.getvalue()
