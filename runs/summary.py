"""The one page that says what a run read, found and wrote."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.hashing import file_digest
from ..workspace import files
from ..workspace.progress import log
from .markdown import Rows, plain, table

_FIRST = ("Result", "Files", "Notices", "What was read")


class RunSummary:
    def __init__(self) -> None:
        self._sections: dict[str, list[str]] = {}

    def add(self, heading: str, *lines: str, rows: Rows = ()) -> None:
        self._put(
            heading, [plain(line) for line in lines if line] + ([table(rows)] if rows else [])
        )

    def add_file(self, path: Path) -> None:
        """The link names the file's content, so that it never serves another run's."""
        if link := files.link(path):
            self._put("Files", [f"[{plain(path.name)}]({link}?sha256={file_digest(path)})"])
        else:
            self._put(
                "Files", [f"{plain(path.absolute())} is outside the store, so it has no link."]
            )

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
            for block in (f"## {plain(heading)}", *self._sections[heading])
        )
