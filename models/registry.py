"""From what a user types after `--detector` to a spec."""

import re
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from ..core.corpus_spec import MAX_NAME_CHARACTERS
from ..core.errors import UserError, choices
from ..core.hashing import digest
from ..core.specs import read_fields, validated
from ..core.yaml_text import parse_yaml
from .base import OPERATIONAL, DetectorSpec

ENTRY_POINTS = "affectbench.detectors"
_MAX_FIELD_DEPTH = 10


@cache
def _kinds() -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def detector_spec(reference: str) -> DetectorSpec:
    """Reads `NAME` or `FILE.yaml`, with any changed fields after it: `tfidf,threshold=fixed`."""
    source, *changes = re.split(r",\s*(?=[\w.]+=)", reference.strip())
    fields = read_fields("detectors", source)
    paths = [change.partition("=")[0] for change in changes]
    for path, change in zip(paths, changes, strict=True):
        if paths.count(path) > 1:
            raise UserError(f"{source}: {path[:60]} is given twice.")
        if path.count(".") > _MAX_FIELD_DEPTH:
            raise UserError(f"{source}: there is no field {path[:60]}...")
        if path.rpartition(".")[2] not in OPERATIONAL - {"trained_on"}:
            fields["name"] = _shortened(f"{fields['name']},{change}")
        _assign(fields, path.split("."), change.partition("=")[2])
    return spec_from_fields(fields, source)


def _shortened(name: str) -> str:
    """A name made of many changes ends in a hash of them, so that it fits and stays its own."""
    return name if len(name) <= MAX_NAME_CHARACTERS else f"{name[:60]}...{digest(name)[:8]}"


def spec_from_fields(fields: dict[str, Any], source: str) -> DetectorSpec:
    kinds = _kinds()
    kind = str(fields.get("kind", ""))
    if kind not in kinds.names:
        raise UserError(f"{source}: unknown kind '{kind}'. {choices(kind, sorted(kinds.names))}")
    return validated(kinds[kind].load(), fields, source)


def _assign(fields: dict[str, Any], path: list[str], value: str) -> None:
    key, *rest = path
    if rest:
        inner = fields[key] = dict(fields[key]) if isinstance(fields.get(key), dict) else {}
        _assign(inner, rest, value)
        return
    if key == "model":
        fields.pop("revision", None)  # A pinned revision belongs to the model that it replaces.
    structured = value == "null" or value.startswith(("[", "{"))
    fields[key] = parse_yaml(value, f"The value of {key}") if structured else value
