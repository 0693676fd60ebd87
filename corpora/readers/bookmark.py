"""Where the reading of a text file ended, so that a later one can take only the appended rows."""

import codecs
from dataclasses import dataclass, field
from pathlib import Path

# In these, a line decodes in the same way whatever comes before it.
_STATELESS_ENCODINGS = ("utf-8", "utf-16-", "ascii", "cp125", "cp437", "cp850", "iso8859", "mac-")


@dataclass
class Bookmark:
    """The state of a reader after a file's last row. It holds no cell."""

    layout: str = ""
    """A digest of all that was detected about the file. Empty if its reader cannot resume."""
    encoding: str = ""
    size: int = 0
    """The number of bytes that were read."""
    last_row: int = 0
    """The number of the last row, even if that is empty."""
    columns: list[str] = field(default_factory=list)
    quote_evidence: dict[str, int] = field(default_factory=dict)
    """What the quotes so far say about the file's quoting, if that had to be detected."""


class CannotResume(Exception):
    """Reading only what was appended might give another result than reading everything."""


def first_appended_byte(path: Path, bookmark: Bookmark) -> int:
    """Return the offset of the first line after a bookmark.

    Raises:
        CannotResume: If the appended bytes continue the last line, or cannot be decoded alone.
    """
    encoding = codecs.lookup(bookmark.encoding).name.removesuffix("-sig")
    if not encoding.startswith(_STATELESS_ENCODINGS):
        raise CannotResume
    line_feed, carriage_return = "\n".encode(encoding), "\r".encode(encoding)
    with path.open("rb") as file:
        file.seek(bookmark.size - len(line_feed))
        last, following = file.read(len(line_feed)), file.read(2 * len(line_feed))
    if last == line_feed:
        return bookmark.size
    for ending in (line_feed, carriage_return + line_feed):
        if last != carriage_return and following.startswith(ending):
            return bookmark.size + len(ending)
    raise CannotResume
