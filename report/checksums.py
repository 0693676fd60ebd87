"""The names of a report's files, and the checksums that show whether a user has edited them."""

import re

from ..core.hashing import bytes_digest

PAGE = "report.html"
EXPORTS = "report-exports"
CHECKSUMS = "checksums.sha256"
PAGE_SUFFIXES = (".html", ".htm")
_GENERATOR = b'<meta name="generator" content="affectbench">'
_HEAD_BYTES = 1000
_OWN_CHECKSUM = re.compile(rb'<meta name="sha256" content="(\w+)">')


def with_own_checksum(page: bytes) -> bytes:
    """Return a page with its SHA-256 checksum added in a meta tag."""
    tag = b'<meta name="sha256" content="%s">' % bytes_digest(page).encode()
    return page.replace(b"<title>", tag + b"<title>", 1)


def is_unchanged_report(page: bytes) -> bool:
    """Return whether a page is a report of ours that nobody has edited.

    Pages of release 0.1 have no checksum, and count as unchanged.
    """
    if _GENERATOR not in page[:_HEAD_BYTES]:
        return False
    tag = _OWN_CHECKSUM.search(page)
    return not tag or tag[1].decode() == bytes_digest(_OWN_CHECKSUM.sub(b"", page))


def listed_checksums(content: bytes) -> dict[str, str]:
    """Parse a file in the format of `sha256sum` into a checksum for each file name."""
    lines = re.findall(r"(?m)^([0-9a-f]{64})  ([^/\0\n]+)$", content.decode(errors="replace"))
    return {name: checksum for checksum, name in lines}
