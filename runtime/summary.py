"""The one page that says what a run read, found and wrote."""

import logging
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import files
from .progress import log

Rows = Sequence[Mapping[str, object]]
_FIRST = ("Result", "Files", "Notices", "What was read")


def _plain(value: object) -> str:
    """Users' words stay words: no markup, no link, no picture."""
    text = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: _escaped(mark[0]), " ".join(text.split()))


def _escaped(mark: str) -> str:
    return mark if mark in ",;'\"?%/=-()." else f"\\{mark}"


class RunSummary:
    def __init__(self) -> None:
        self._sections: dict[str, list[str]] = {}

    def add(self, heading: str, *lines: str, rows: Rows = ()) -> None:
        blocks = [_plain(line) for line in lines if line]
        if rows:
            header, rule = list(map(_plain, rows[0])), ["---"] * len(rows[0])
            cells = [header, rule, *(map(_plain, row.values()) for row in rows)]
            blocks.append("\n".join(f"| {' | '.join(line)} |" for line in cells))
        self._put(heading, blocks)

    def add_file(self, path: Path) -> None:
        link = files.link(path)
        shown = f"[{_plain(path.name)}]({link})" if link else _plain(path.absolute())
        self._put("Files", [shown if link else f"{shown} is outside the store, so it has no link."])

    def _put(self, heading: str, blocks: list[str]) -> None:
        if new := [block for block in blocks if block not in self._sections.get(heading, ())]:
            self._sections.setdefault(heading, []).extend(new)

    @contextmanager
    def listening(self, heading: str, level: int) -> Iterator[None]:
        """Takes in this thread's notices of exactly this level."""
        handler, thread = logging.Handler(), threading.get_ident()
        handler.addFilter(lambda record: (record.thread, record.levelno) == (thread, level))
        handler.emit = lambda record: self.add(heading, record.getMessage())
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)

    def markdown(self) -> str:
        headings = dict.fromkeys([*(h for h in _FIRST if h in self._sections), *self._sections])
        return "\n\n".join(
            block
            for heading in headings
            for block in (f"## {_plain(heading)}", *self._sections[heading])
        )
