"""Tables as CSV, Markdown and LaTeX, and networks as GraphML. Text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.spreadsheets import formula_safe

Cells = Sequence[Sequence[str]]
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def file_name(*parts: str) -> str:
    return "-".join(re.sub(r"\W+", "-", part).strip("-")[:40] for part in parts).lower()


def as_csv(cells: Cells) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(formula_safe, row) for row in cells)
    return "\ufeff" + text.getvalue()


def as_markdown(cells: Cells) -> str:
    header, *rows = (
        [re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(c.split())) for c in row] for row in cells
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def as_latex(cells: Cells) -> str:
    header, *rows = (
        " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in cells
    )
    lines = [
        rf"\begin{{tabular}}{{{'l' * len(cells[0])}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])


TABLE_FORMATS = {
    "csv": ("CSV", as_csv),
    "md": ("Markdown", as_markdown),
    "tex": ("LaTeX", as_latex),
}


def write_graphml(path: Path, nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> None:
    import networkx

    graph = networkx.Graph()
    for node in nodes:
        graph.add_node(NOT_XML.sub("?", node.pop("word")), **node)
    for edge in edges:
        graph.add_edge(*(NOT_XML.sub("?", edge.pop(end)) for end in ("source", "target")), **edge)
    networkx.write_graphml(graph, path)
