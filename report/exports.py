"""Tables as CSV, Markdown and LaTeX, and networks as GraphML.

Each format escapes users' text, so that none of it can act as a formula or as markup.
"""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import astuple
from datetime import date
from typing import Any

from emoji import demojize

from ..core.wording import formula_safe
from .blocks import Table
from .language import Estimate, Unknown, Words

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the \\ that ends a row, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
"""The characters that XML does not allow."""


def file_name(*parts: str) -> str:
    """Join the parts into a lower-case file name without a suffix, with up to 40 characters of each."""
    return "-".join(re.sub(r"\W+", "-", part).strip("-")[:40] for part in parts).lower()


def as_csv(table: Table, say: Words) -> str:
    """Write a table as CSV, with unrounded numbers and with intervals in columns of their own.

    Where the decimal mark is a comma, the delimiter is a semicolon, as spreadsheets there expect.
    """
    columns = []
    for name, *values in zip(table.header, *table.rows, strict=True):
        if any(isinstance(value, Estimate) for value in values):
            names = (name, say("column.low", name=name), say("column.high", name=name))
            triples = [astuple(value) if value else (None, None, None) for value in values]
            columns += zip(names, *triples, strict=True)
        else:
            columns.append((name, *values))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if say.has_decimal_comma else ",")
    for row in zip(*columns, strict=True):
        writer.writerow(_csv_cell(value, say) for value in row)
    # Excel needs the byte order mark to recognise UTF-8.
    return "\ufeff" + text.getvalue()


def _csv_cell(value: Any, say: Words) -> str:
    if value is None or isinstance(value, Unknown):
        return ""
    if isinstance(value, float):
        return f"{value:.10g}".replace(".", "," if say.has_decimal_comma else ".")
    if isinstance(value, int | date) and not isinstance(value, bool):
        return str(value)
    return formula_safe(say.format_field(value, ""))


def _escaped_rows(
    table: Table, say: Words, escape: Callable[[str], str], bold: str
) -> list[list[str]]:
    """Return the header and the rows as escaped text. `bold` is a %-template for highlights."""
    rows = [
        [escape(" ".join(cell.split())) for cell in row]
        for row in [table.header, *table.formatted_rows(say)]
    ]
    for row, column in table.highlighted:
        rows[row + 1][column] = bold % rows[row + 1][column]
    return rows


def _escape_markdown(cell: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", cell)


def as_markdown(table: Table, say: Words) -> str:
    """Write a table as a Markdown pipe table."""
    header, *rows = _escaped_rows(table, say, _escape_markdown, bold="**%s**")
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _escape_latex(cell: str) -> str:
    # TeX's fonts have no emoji, so they are written by name, as in :fearful_face:.
    escaped = NOT_XML.sub("?", demojize(cell)).translate(_LATEX_ESCAPES)
    # LaTeX would join consecutive hyphens into a dash.
    return re.sub("-(?=-)", "-{}", escaped)


def as_latex(table: Table, say: Words) -> str:
    """Write a table as a LaTeX `tabular`, which needs no package."""
    cells = _escaped_rows(table, say, _escape_latex, bold=r"\textbf{%s}")
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    alignment = "l" * table.label_columns + "".join(
        r"p{0.6\linewidth}" if spec == "prose" else "r"
        for spec in table.formats[table.label_columns :]
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


TABLE_FORMATS = {
    "csv": ("CSV", as_csv),
    "md": ("Markdown", as_markdown),
    "tex": ("LaTeX", as_latex),
}
"""For each file suffix, the format's name and its writer."""


def as_graphml(nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> bytes:
    """Write a network as GraphML.

    Nodes have a `word`, and edges a `source` and a `target`. Those keys are removed from the dicts,
    and the others become attributes.
    """
    import networkx

    graph = networkx.Graph()
    for node in nodes:
        graph.add_node(NOT_XML.sub("?", node.pop("word")), **node)
    for edge in edges:
        source = NOT_XML.sub("?", edge.pop("source"))
        target = NOT_XML.sub("?", edge.pop("target"))
        graph.add_edge(source, target, **edge)
    content = io.BytesIO()
    networkx.write_graphml(graph, content)
    return content.getvalue()
