"""The files of a report, and the checksums by which it shows that it is unchanged."""

import re
from typing import Literal

from ..core.hashing import bytes_digest

ReportLanguage = Literal["en", "pt"]
PAGE, EXPORTS, CHECKSUMS = "report.html", "report-exports", "checksums.sha256"
PAGE_SUFFIXES = (".html", ".htm")
_GENERATOR, _HEAD_BYTES = b'<meta name="generator" content="affectbench">', 1000
_OWN_CHECKSUM = re.compile(rb'<meta name="sha256" content="(\w+)">')


def with_own_checksum(page: bytes) -> bytes:
    tag = b'<meta name="sha256" content="%s">' % bytes_digest(page).encode()
    return page.replace(b"<title>", tag + b"<title>", 1)


def is_unchanged_report(page: bytes) -> bool:
    """Pages of release 0.1 have no checksum, and count as unchanged."""
    if _GENERATOR not in page[:_HEAD_BYTES]:
        return False
    found = _OWN_CHECKSUM.search(page)
    return not found or found[1].decode() == bytes_digest(_OWN_CHECKSUM.sub(b"", page))


def listed_checksums(content: bytes) -> dict[str, str]:
    lines = re.findall(r"(?m)^([0-9a-f]{64})  ([^/\0\n]+)$", content.decode(errors="replace"))
    return {name: checksum for checksum, name in lines}
