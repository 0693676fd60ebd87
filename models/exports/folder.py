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
MANIFEST, CHECKSUMS, CARD, MODEL = "detector.json", "checksums.sha256", "README.md", "model"
OWN_FILE = "export://"
"""Begins a field of the spec that names a file of the export."""
CARRIED_ALONG = {"description", "terms", "batch_size", "input_price", "output_price"}
"""Of the operational fields. The others are about one machine, and may be secret."""
NEWER = "was exported by a newer affectbench. Upgrade to use it."
_CHECKSUM = re.compile(r"([0-9a-f]{64})  ([^/\0][^\0]*)")


class Manifest(BaseModel):
    format: int = FORMAT
    affectbench: str
    """The release that wrote it."""
    spec: dict[str, Any]
    implementation: int
    task: DetectionTask
    """What it was asked to do."""
    emotions: list[str]
    """What it names. This and the next two are for readers: the model's own files decide."""
    thresholds: dict[str, float] | None
    is_adapted: bool
    training_data: list[TrainingData] | None
    """None is unknown."""
    has_unknown_training_data: bool = False
    """Besides that, as a student has through a teacher such as an LLM."""


@dataclass(frozen=True)
class Export:
    folder: Path
    manifest: Manifest
    checksums: dict[str, str]

    @staticmethod
    def open(reference: str) -> "Export":
        """Checks every file but the card, which its owner may add to."""
        folder = files.local_folder(reference)
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder.absolute()}.")
        if not (folder / MANIFEST).exists() and not (folder / CHECKSUMS).exists():
            raise UserError(f"{folder} is no export: it has no {MANIFEST}.")
        content = _read(folder, MANIFEST)
        try:
            if json.loads(content)["format"] > FORMAT:
                raise UserError(f"{folder} {NEWER}")
            manifest = Manifest.model_validate_json(content)
        except (ValueError, LookupError, TypeError, RecursionError, ValidationError):
            raise _damaged(folder, f"{MANIFEST} cannot be read") from None
        checksums = _checksums(folder)
        _verify(folder, {name: value for name, value in checksums.items() if name != CARD})
        return Export(folder.resolve(), manifest, checksums)

    @property
    def task(self) -> DetectionTask:
        return self.manifest.task

    @property
    def training_data(self) -> list[TrainingData] | None:
        return self.manifest.training_data

    @property
    def model_folder(self) -> Path:
        return self.folder / MODEL

    @property
    def digest(self) -> str:
        """Of its files. The spec and the task count for an identity by themselves."""
        return digest(
            {n: value for n, value in self.checksums.items() if n not in (CARD, MANIFEST)}
        )

    def fields(self) -> dict[str, Any]:
        """Of its spec, with the paths that its files have here."""

        def placed(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: placed(inner) for name, inner in value.items()}
            if isinstance(value, list):
                return list(map(placed, value))
            if isinstance(value, str) and value.startswith(OWN_FILE):
                return str(self.folder / value.removeprefix(OWN_FILE))
            return value

        return placed(self.manifest.spec)


def files_in(folder: Path) -> list[str]:
    """Without the hidden ones that file managers and version control leave."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(p.as_posix() for p in found if not any(part[0] == "." for part in p.parts))


def _damaged(folder: Path, problem: str) -> UserError:
    return UserError(
        f"The export {folder} is damaged: {problem}.\nCopy it again, or export it anew."
    )


def _read(folder: Path, name: str) -> bytes:
    if not (folder / name).is_file():
        raise _damaged(folder, f"{name} is missing")
    return (folder / name).read_bytes()


def _checksums(folder: Path) -> dict[str, str]:
    lines = _read(folder, CHECKSUMS).decode(errors="replace").splitlines()
    found = {match[2]: match[1] for match in map(_CHECKSUM.fullmatch, lines) if match}
    is_inside = all(".." not in PurePosixPath(name).parts for name in found)
    if len(found) != len(lines) or MANIFEST not in found or not is_inside:
        raise _damaged(folder, f"{CHECKSUMS} cannot be read")
    return found


def _verify(folder: Path, checksums: dict[str, str]) -> None:
    for name, checksum in checksums.items():
        if not (path := folder / name).is_file():
            raise _damaged(folder, f"{name} is missing")
        facts = path.stat()
        if _digest(path.resolve(), facts.st_size, facts.st_ctime_ns) != checksum:
            raise _damaged(folder, f"{name} has changed")
    # A library would load a file that it finds beside ours.
    if added := [name for name in files_in(folder / MODEL) if f"{MODEL}/{name}" not in checksums]:
        raise _damaged(folder, f"{MODEL}/{added[0]} is no part of it")


@lru_cache(maxsize=1000)
def _digest(path: Path, size: int, changed_at: int) -> str:
    """A command opens an export several times, and weights may be gigabytes."""
    return file_digest(path)
