"""From what a user types after `--detector` to a spec."""

import re
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

import yaml

from ..core.errors import UserError, choices
from ..core.specs import read_fields, validated
from .base import OPERATIONAL, DetectorSpec

ENTRY_POINTS = "affectbench.detectors"


@cache
def _kinds() -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def detector_spec(reference: str) -> DetectorSpec:
    """Reads `NAME` or `FILE.yaml`, with any changed fields after it: `tfidf,threshold=fixed`."""
    source, *changes = re.split(r",\s*(?=[\w.]+=)", reference.strip())
    fields = read_fields("detectors", source)
    for change in changes:
        path, value = change.split("=", 1)
        if path.rpartition(".")[2] not in OPERATIONAL - {"trained_on"}:
            fields["name"] = f"{fields['name']},{change}"
        _assign(fields, path.split("."), value)
    return spec_from_fields(fields, source)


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
    try:
        fields[key] = yaml.safe_load(value) if structured else value
    except yaml.YAMLError:
        raise UserError(f"{key}={value} is not a valid list or map.") from None
