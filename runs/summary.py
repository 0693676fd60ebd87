"""The page in the Prefect UI that says what a run read, found and wrote."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from ..core.hashing import file_digest
from ..workspace import files
from ..workspace.progress import captured_log
from .markdown import Rows, escape_markdown, markdown_table
from .page_paths import corpus_page

NEXT_STEP = "Next step"
_LEADING_SECTIONS = ("Result", "Files", NEXT_STEP, "Notices", "What was read")
"""These come first, in this order. The others follow in the order in which they were added."""


class RunSummary:
    """Sections of Markdown, to which a run's tasks add. A section holds no block twice."""

    def __init__(self) -> None:
        self._sections: dict[str, list[str]] = {}

    def add(self, heading: str, *lines: str, rows: Rows = ()) -> None:
        """Add lines of plain text to a section, followed by a table of `rows` if there are any."""
        blocks = [escape_markdown(line) for line in lines if line]
        if rows:
            blocks.append(markdown_table(rows))
        self._add_blocks(heading, blocks)

    def add_file(self, path: Path) -> None:
        """Add a link to an output. It holds the file's digest, so it never serves a later run's."""
        link = files.served_url_path(path)
        if link:
            block = f"[{escape_markdown(path.name)}]({link}?sha256={file_digest(path)})"
        else:
            name = escape_markdown(files.shown_path(path.absolute()))
            block = f"{name} is outside the store, so it has no link."
        self._add_blocks("Files", [block])

    def add_link(self, heading: str, text: str, url_path: str) -> None:
        """Add a link to a page of the Prefect server."""
        self._add_blocks(heading, [f"[{escape_markdown(text)}]({url_path})"])

    def add_next_step(self, text: str, corpus: str) -> None:
        """Add a link to the researcher's page of a corpus, where the next step is taken."""
        self.add_link(NEXT_STEP, text, corpus_page(corpus))

    def _add_blocks(self, heading: str, blocks: list[str]) -> None:
        existing = self._sections.get(heading, [])
        new_blocks = [block for block in blocks if block not in existing]
        if new_blocks:
            self._sections.setdefault(heading, []).extend(new_blocks)

    def capture_log(self, heading: str, level: int) -> AbstractContextManager[None]:
        """Add to a section what this thread logs during the block, at exactly this level."""
        return captured_log(partial(self.add, heading), level)

    def markdown(self) -> str:
        """Return the whole page, which is empty if nothing was added."""
        leading = [heading for heading in _LEADING_SECTIONS if heading in self._sections]
        others = [heading for heading in self._sections if heading not in leading]
        blocks = []
        for heading in leading + others:
            blocks += [f"## {escape_markdown(heading)}", *self._sections[heading]]
        return "\n\n".join(blocks)
