"""Writing Markdown in which a user's text cannot become markup, a link or an image."""

import re
from collections.abc import Mapping, Sequence

Rows = Sequence[Mapping[str, object]]
# A colon is escaped only before a slash, where it would make a URL into a link.
_MARKUP = re.compile(r"[!#$&*+<>@\[\\\]^_`{|}~]|:(?=/)")


def escape_markdown(value: object) -> str:
    """Return a value as one line of escaped Markdown. None is empty, and a float has 3 decimals."""
    if value is None:
        return ""
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    line = " ".join(text.split())
    return _MARKUP.sub(r"\\\g<0>", line)


def markdown_table(rows: Rows) -> str:
    """Return a Markdown table with a column for each key of the first row."""
    header = [escape_markdown(name) for name in rows[0]]
    rule = ["---"] * len(header)
    body = [[escape_markdown(value) for value in row.values()] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))
