"""How the files of a report are known, by what writes them and by what deletes them."""

import re
from typing import Literal

ReportLanguage = Literal["en", "pt"]
PAGE, EXPORTS, CHECKSUMS = "report.html", "report-exports", "checksums.sha256"
PAGE_SUFFIXES = (".html", ".htm")
EXPORT_NAME = re.compile(r"\d{3,}-.*\.(svg|csv|md|tex)")
HEAD_BYTES = 1000


def is_our_page(head: bytes) -> bool:
    return b'<meta name="generator" content="affectbench">' in head[:HEAD_BYTES]
