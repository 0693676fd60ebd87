"""A corpus's files at one moment, to compare with a reading record or to make one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.hashing import digest
from ..readers.bookmark import CannotResume
from ..spec import CorpusSpec
from .fingerprints import Checksum, checksums, file_identities
from .record import Extension, FileRecord, PartRecord, ReadingRecord
from .sources import InputFile, Part, files_of_entry, find_files


@dataclass(frozen=True)
class Snapshot:
    """The files that a spec leads to, with their checksums from before they are read."""

    spec: CorpusSpec
    files: list[InputFile]
    vote_files: list[InputFile]
    identities: list[str]
    """One for each of `files`, and then of `vote_files`. So it is with `checksums`."""
    checksums: list[Checksum]

    @staticmethod
    def take(spec: CorpusSpec, recorded: Sequence[FileRecord] = ()) -> "Snapshot":
        """Find and hash a spec's files, and as many of their first bytes as were recorded."""
        files, vote_files = find_files(spec), _vote_files(spec)
        both = files + vote_files
        sizes = {file.path: record.size for file, record in zip(both, recorded, strict=False)}
        return Snapshot(
            spec, files, vote_files, file_identities(both, spec), checksums(both, sizes)
        )

    def is_current(self, first: int = 0) -> bool:
        """Return whether the files from the index `first` on still have the same bytes."""
        try:
            now = checksums((self.files + self.vote_files)[first:], {})
        except OSError:
            return False
        is_same = [file.sha256 for file in now] == [file.sha256 for file in self.checksums[first:]]
        # The reader of votes looks for its files itself.
        return is_same and _vote_files(self.spec) == self.vote_files

    def equals(self, record: ReadingRecord) -> bool:
        """Return whether these are the recorded files, with the recorded bytes."""
        recorded = [(file.identity, file.sha256) for file in record.files]
        return self._source() == record.source and self._contents() == recorded

    def count_unchanged(self, recorded: Sequence[FileRecord]) -> int:
        """Return how many of the recorded files are unchanged: all, or all but the last, which grew.

        Raises:
            CannotResume: If the files do not start with the recorded bytes.
        """
        *others, last = [(file.identity, file.sha256) for file in recorded]
        contents, index = self._contents(), len(others)
        if len(contents) <= index or contents[:index] != others:
            raise CannotResume
        if contents[index] == last:
            return len(recorded)
        if (self.identities[index], self.checksums[index].prefix_sha256) != last:
            raise CannotResume
        return index

    def record(
        self,
        settings: str,
        encodings: dict[str, str],
        parts: list[Part],
        extension: Extension | None,
    ) -> dict[str, Any]:
        """Return the reading record of these files as JSON, given the parts that they gave."""
        part_of = {id(part.file): _describe(part) for part in parts} if extension else {}
        files = [
            FileRecord(identity=identity, size=size, sha256=sha256, part=part_of.get(id(file)))
            for file, identity, (size, sha256, _) in zip(
                self.files + self.vote_files, self.identities, self.checksums, strict=True
            )
        ]
        record = ReadingRecord(
            settings=settings,
            source=self._source(),
            encodings=digest(encodings),
            files=files,
            extension=extension,
        )
        return record.model_dump(mode="json")

    def _contents(self) -> list[tuple[str, str]]:
        return list(zip(self.identities, [file.sha256 for file in self.checksums], strict=True))

    def _source(self) -> str:
        return "" if self.spec.is_frame else digest(self.spec.model_dump_json(include={"files"}))


def _vote_files(spec: CorpusSpec) -> list[InputFile]:
    return files_of_entry(spec.votes.file) if spec.votes else []


def _describe(part: Part) -> PartRecord:
    copies = {name: list(paths) for name, paths in part.copied_fields.items()}
    return PartRecord(
        name=part.table.name, columns=part.table.columns, copied_fields=copies, end=part.end
    )
