"""Markdown in which users' words stay words: no markup, no link, no picture."""

import re
from collections.abc import Mapping, Sequence

Rows = Sequence[Mapping[str, object]]


def plain(value: object) -> str:
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return re.sub(r"[!-/;-@\[-`{-~]|:(?=/)", lambda mark: _escaped(mark[0]), " ".join(text.split()))


def _escaped(mark: str) -> str:
    return mark if mark in ",;'\"?%/=-()." else f"\\{mark}"


def table(rows: Rows) -> str:
    header, rule = list(map(plain, rows[0])), ["---"] * len(rows[0])
    cells = [header, rule, *(map(plain, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
