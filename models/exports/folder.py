"""The stored format of an export, and reading it."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, ValidationError

from ...core.corpus import DetectionTask, TrainingData
from ...core.errors import UserError
from ...core.hashing import digest, file_digest
from ...workspace import files

FORMAT = 1
"""Raise it when an older release would misread an export. Every later release reads this one."""
MANIFEST = "detector.json"
CHECKSUMS = "checksums.sha256"
CARD = "README.md"
MODEL = "model"
EXPORT_PATH_PREFIX = "export://"
"""Begins a field of the spec that names a file of the export."""
EXPORTED_OPERATIONAL_FIELDS = {"description", "terms", "batch_size", "input_price", "output_price"}
"""The other operational fields are about one machine, and may be secret."""
NEWER_EXPORT_MESSAGE = "was exported by a newer affectbench. Upgrade to use it."
_CHECKSUM_LINE = re.compile(r"([0-9a-f]{64})  ([^/\0][^\0]*)")


class Manifest(BaseModel):
    """The content of an export's detector.json."""

    format: int = FORMAT
    affectbench: str
    """The release that wrote it."""
    spec: dict[str, Any]
    implementation: int
    task: DetectionTask
    """The task that the detector was exported for."""
    emotions: list[str]
    """The emotions that it names. This and the next two only inform: the model's files decide."""
    thresholds: dict[str, float] | None
    is_adapted: bool
    training_data: list[TrainingData] | None
    """None is unknown."""
    has_unknown_training_data: bool = False
    """Whether there is more than `training_data`, as for the student of an LLM."""


@dataclass(frozen=True)
class Export:
    """An export's folder, whose files match their checksums."""

    folder: Path
    manifest: Manifest
    checksums: dict[str, str]
    """The SHA-256 of each file, by its path in the folder."""

    @staticmethod
    def open(reference: str) -> "Export":
        """Read an export, and verify every file except the model card, which its owner may edit."""
        folder = files.local_folder(reference)
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder.absolute()}.")
        if not (folder / MANIFEST).exists() and not (folder / CHECKSUMS).exists():
            raise UserError(f"{folder} is no export: it has no {MANIFEST}.")
        content = _read(folder, MANIFEST)
        try:
            if json.loads(content)["format"] > FORMAT:
                raise UserError(f"{folder} {NEWER_EXPORT_MESSAGE}")
            manifest = Manifest.model_validate_json(content)
        except (ValueError, LookupError, TypeError, RecursionError, ValidationError):
            raise _damaged_error(folder, f"{MANIFEST} cannot be read") from None
        checksums = _read_checksums(folder)
        _verify(folder, {name: value for name, value in checksums.items() if name != CARD})
        return Export(folder.resolve(), manifest, checksums)

    @property
    def task(self) -> DetectionTask:
        """The task that the detector was exported for."""
        return self.manifest.task

    @property
    def training_data(self) -> list[TrainingData] | None:
        """The corpora that the detector learned from. None is unknown."""
        return self.manifest.training_data

    @property
    def model_folder(self) -> Path:
        """The folder that the detector loads its trained files from."""
        return self.folder / MODEL

    @property
    def digest(self) -> str:
        """A hash of the model's files. The spec and the task enter an identity separately."""
        return digest(
            {name: value for name, value in self.checksums.items() if name not in (CARD, MANIFEST)}
        )

    def fields(self) -> dict[str, Any]:
        """Return the fields of its spec, with the paths that its files have on this machine."""
        return self._with_local_paths(self.manifest.spec)

    def _with_local_paths(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._with_local_paths(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._with_local_paths, value))
        if isinstance(value, str) and value.startswith(EXPORT_PATH_PREFIX):
            return str(self.folder / value.removeprefix(EXPORT_PATH_PREFIX))
        return value


def files_in(folder: Path) -> list[str]:
    """List a folder's files at any depth, but not the hidden ones that other programs leave."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return sorted(path.as_posix() for path in visible)


def _damaged_error(folder: Path, problem: str) -> UserError:
    return UserError(
        f"The export {folder} is damaged: {problem}.\nCopy it again, or export it anew."
    )


def _read(folder: Path, name: str) -> bytes:
    if not (folder / name).is_file():
        raise _damaged_error(folder, f"{name} is missing")
    return (folder / name).read_bytes()


def _read_checksums(folder: Path) -> dict[str, str]:
    """Parse the list of checksums, and refuse one that names a path outside the folder."""
    lines = _read(folder, CHECKSUMS).decode(errors="replace").splitlines()
    checksums = {match[2]: match[1] for match in map(_CHECKSUM_LINE.fullmatch, lines) if match}
    is_inside = all(".." not in PurePosixPath(name).parts for name in checksums)
    if len(checksums) != len(lines) or MANIFEST not in checksums or not is_inside:
        raise _damaged_error(folder, f"{CHECKSUMS} cannot be read")
    return checksums


def _verify(folder: Path, checksums: dict[str, str]) -> None:
    """Refuse a folder in which a listed file is missing or changed, or the model has another."""
    for name, checksum in checksums.items():
        path = folder / name
        if not path.is_file():
            raise _damaged_error(folder, f"{name} is missing")
        stat = path.stat()
        if _cached_file_digest(path.resolve(), stat.st_size, stat.st_ctime_ns) != checksum:
            raise _damaged_error(folder, f"{name} has changed")
    # A library would load a file that it finds beside ours.
    added = [name for name in files_in(folder / MODEL) if f"{MODEL}/{name}" not in checksums]
    if added:
        raise _damaged_error(folder, f"{MODEL}/{added[0]} is no part of it")


@lru_cache(maxsize=1000)
def _cached_file_digest(path: Path, size: int, changed_at: int) -> str:
    """Hash a file once for each size and change time.

    A command opens an export several times, and weights may be gigabytes.
    """
    return file_digest(path)
