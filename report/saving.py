"""Saving a report: its page and, in a folder, its tables and figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..core.errors import UserError
from ..core.hashing import bytes_digest, checksum_list
from ..db.connection import exclusive
from ..runs import outputs
from ..workspace import files
from .checksums import (
    CHECKSUMS,
    EXPORTS,
    PAGE,
    PAGE_SUFFIXES,
    is_unchanged_report,
    listed_checksums,
    with_own_checksum,
)


@dataclass(frozen=True)
class ReportFiles:
    page: str
    exports: str | None
    """Their folder, unless the page stands alone."""

    @staticmethod
    def at(output: str) -> "ReportFiles":
        """A name that ends in .html is the page alone. Refuses a place that is another's."""
        output = files.absolute_reference(output)
        if PurePosixPath(output).suffix.lower() in PAGE_SUFFIXES and not files.is_folder(output):
            found = ReportFiles(output, None)
        elif files.is_file(output):
            raise UserError(f"{output} is a file. Give a folder, or a name that ends in .html.")
        else:
            found = ReportFiles(f"{output}/{PAGE}", f"{output}/{EXPORTS}")
        if found.exports and files.is_file(found.exports):
            raise UserError(
                f"{found.exports} is a file, and the exports need that name. Choose another folder."
            )
        found._adopt_unrecorded()
        outputs.check_may_write(found.page, "report")
        return found

    def _adopt_unrecorded(self) -> None:
        page = None if outputs.written_as(self.page) else files.content_at(self.page)
        if not page or not is_unchanged_report(page):
            return
        checksums = {self.page: bytes_digest(page)}
        if self.exports and (listing := files.content_at(f"{self.exports}/{CHECKSUMS}")):
            listed = listed_checksums(listing) | {CHECKSUMS: bytes_digest(listing)}
            checksums |= {f"{self.exports}/{name}": each for name, each in listed.items()}
        outputs.adopt(checksums, "report")

    def save(self, html: str, exports: Mapping[str, str]) -> tuple[Path, list[str]]:
        """Returns the page's path, and the names of the user's own files among the exports."""
        page = with_own_checksum(html.encode())
        with exclusive(f"report {files.location(self.page)}"):
            path = outputs.write(self.page, "report", lambda draft: draft.write_bytes(page))
            return path, self._save_exports(self.exports, exports) if self.exports else []

    @staticmethod
    def _save_exports(folder: str, exports: Mapping[str, str]) -> list[str]:
        for name in files.names_under(folder):
            outputs.remove_if_ours(f"{folder}/{name}", "report")
        others, checksums = files.names_under(folder), {}
        for name, text in exports.items():
            path = outputs.write_beside(f"{folder}/{name}", "report", text.encode())
            checksums[path.name] = bytes_digest(text.encode())
        outputs.write_beside(f"{folder}/{CHECKSUMS}", "report", checksum_list(checksums))
        return [name for name in others if name not in checksums]
