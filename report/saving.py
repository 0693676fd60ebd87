"""Saving a report: its page and, in a folder, its tables and figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..core.errors import UserError
from ..core.hashing import bytes_digest, checksum_list
from ..db.connection import advisory_lock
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
    """Where a report's files go."""

    page: str
    exports: str | None
    """The folder for its tables and figures, or None if the page is saved alone."""

    @staticmethod
    def at(output: str) -> "ReportFiles":
        """Return the locations for a folder or, if the name ends in .html, for the page alone.

        Raises:
            UserError: If saving there would overwrite a file that is not an unedited report.
        """
        output = files.absolute_reference(output)
        if PurePosixPath(output).suffix.lower() in PAGE_SUFFIXES and not files.is_folder(output):
            target = ReportFiles(output, None)
        elif files.is_file(output):
            raise UserError(f"{output} is a file. Give a folder, or a name that ends in .html.")
        else:
            target = ReportFiles(f"{output}/{PAGE}", f"{output}/{EXPORTS}")
        if target.exports and files.is_file(target.exports):
            raise UserError(
                f"{target.exports} is a file, and the exports need that name. Choose another folder."
            )
        target._adopt_unrecorded()
        outputs.check_may_write(target.page, "report")
        return target

    def _adopt_unrecorded(self) -> None:
        """Record an unedited report that the warehouse does not know as ours, so it may be replaced."""
        page = None if outputs.output_kind(self.page) else files.content_at(self.page)
        if not page or not is_unchanged_report(page):
            return
        checksums = {self.page: bytes_digest(page)}
        listing = files.content_at(f"{self.exports}/{CHECKSUMS}") if self.exports else None
        if listing:
            listed = listed_checksums(listing) | {CHECKSUMS: bytes_digest(listing)}
            checksums |= {f"{self.exports}/{name}": checksum for name, checksum in listed.items()}
        outputs.record_matching_files(checksums, "report")

    def save(self, html: str, exports: Mapping[str, str]) -> tuple[Path, list[str]]:
        """Write the report. Return the page's path, and the names of other files among the exports."""
        page = with_own_checksum(html.encode())
        with advisory_lock(f"report {files.location(self.page)}"):
            path = outputs.write(self.page, "report", lambda draft: draft.write_bytes(page))
            others = self._save_exports(self.exports, exports) if self.exports else []
        return path, others

    @staticmethod
    def _save_exports(folder: str, exports: Mapping[str, str]) -> list[str]:
        """Replace the previous report's exports, and return the names of the other files there."""
        for name in files.names_under(folder):
            outputs.remove_if_unchanged(f"{folder}/{name}", "report")
        others = files.names_under(folder)
        checksums = {}
        for name, text in exports.items():
            path = outputs.write_or_number(f"{folder}/{name}", "report", text.encode())
            checksums[path.name] = bytes_digest(text.encode())
        outputs.write_or_number(f"{folder}/{CHECKSUMS}", "report", checksum_list(checksums))
        return [name for name in others if name not in checksums]
