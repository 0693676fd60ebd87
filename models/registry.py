"""From what a user types after `--detector` to a spec."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any

from ..core.errors import UserError, suggest_choices
from ..core.hashing import digest
from ..core.specs import MAX_NAME_CHARACTERS, Spec, is_spec_file, validate_spec
from ..core.yaml_text import parse_yaml
from ..workspace import files
from ..workspace.api_keys import without_foreign_key
from ..workspace.spec_files import catalog_names, read_fields
from .base import DetectorSpec
from .exports.confinement import CONFIRMABLE, check_confined
from .exports.folder import CARRIED_ALONG, NEWER, Export
from .identity import are_specs

ENTRY_POINTS = "affectbench.detectors"
BEFORE_A_CHANGE = re.compile(r",\s*(?=[\w.]+=)")
_MAX_FIELD_DEPTH = 10


@cache
def _kinds() -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def is_built_in_or_path(reference: str) -> bool:
    """Any other name may be a student's, which only the warehouse knows."""
    source = BEFORE_A_CHANGE.split(reference.strip())[0]
    return source in catalog_names("detectors") or is_spec_file(source) or "/" in source


def detector_spec(
    reference: str | Path, students: Mapping[str, dict[str, Any]] | None = None
) -> DetectorSpec:
    """Reads `NAME`, `FILE.yaml` or `FOLDER`, with any changed fields after it: `tfidf,threshold=fixed`."""
    if isinstance(reference, Path):
        source, changes = str(reference.expanduser().absolute()), []
    else:
        source, *changes = BEFORE_A_CHANGE.split(reference.strip())
    students = students or {}
    is_export = source not in students and _is_export(source)
    if "," in source and not is_spec_file(source) and not is_export:
        raise UserError(f"{source[:80]}: write each change after the name as field=value.")
    export = Export.open(source) if is_export else None
    if export or source in students:
        fields = _fields_of_export(export, source) if export else dict(students[source])
    elif students and not is_built_in_or_path(source):
        known = suggest_choices(source, [*students, *catalog_names("detectors")])
        raise UserError(f"There is no detector '{source}'. {known}")
    else:
        fields = read_fields("detectors", source)
    base_name = str(fields["name"])
    paths = [change.partition("=")[0] for change in changes]
    fields = without_foreign_key(fields, dict(change.split("=", 1) for change in changes))
    for path, change in zip(paths, changes, strict=True):
        if path.count(".") > _MAX_FIELD_DEPTH:
            raise UserError(f"{source}: there is no field {path[:60]}...")
        _assign(fields, path.split("."), change.partition("=")[2])
    spec = spec_from_fields(fields, source)
    if spec.export and (not is_export or "export" in paths):
        raise UserError(f"{source}: to use an export, give its folder as the detector.")
    fixed = [
        path for path in paths if path == "trained_on" or not _is_operational(spec, path.split("."))
    ]
    if export:
        fixed = [path for path in fixed if path not in CONFIRMABLE]
        if fixed:
            raise UserError(f"{source} is an export, so its {fixed[0]} cannot be changed.")
        check_confined(spec, export, paths)
    name = base_name
    for path, change in zip(paths, changes, strict=True):
        if path == "name":
            name = change.partition("=")[2].strip()
        elif path in fixed:
            name = _shortened(f"{name},{change}")
    return spec.model_copy(update={"name": name if changes else spec.name})


def _is_export(source: str) -> bool:
    """A built-in name comes before a folder of that name, which is then written ./NAME."""
    if is_spec_file(source) or not source or source in catalog_names("detectors"):
        return False
    return "/" in source or files.is_folder(source)


def _fields_of_export(export: Export, source: str) -> dict[str, Any]:
    fields, kinds = export.fields(), _kinds()
    if (kind := str(fields.get("kind"))) not in kinds.names:
        raise UserError(f"{source} needs a plug-in or a newer affectbench, for the kind '{kind}'.")
    spec: type[DetectorSpec] = kinds[kind].load()
    if export.manifest.implementation > spec.implementation or fields.keys() - spec.model_fields:
        raise UserError(f"{source} {NEWER}")
    # Someone else's folder does not get to name a server, or the variable with a key.
    own = {k: v for k, v in fields.items() if k in CARRIED_ALONG or not spec.is_operational(k)}
    here = {
        "name": export.folder.name,
        "export": files.absolute_reference(source),
        "training_corpora": None,
    }
    return spec.former_values() | own | here


def _is_operational(spec: object, path: list[str]) -> bool:
    if are_specs(spec):
        return _is_operational(spec[0], path)
    if not path or not isinstance(spec, Spec):
        return False
    return spec.is_operational(path[0]) or _is_operational(getattr(spec, path[0]), path[1:])


def _shortened(name: str) -> str:
    """A name made of many changes ends in a hash of them, so that it fits and stays its own."""
    return name if len(name) <= MAX_NAME_CHARACTERS else f"{name[:60]}...{digest(name)[:8]}"


def spec_from_fields(fields: dict[str, Any], source: str) -> DetectorSpec:
    kinds = _kinds()
    kind = str(fields.get("kind", ""))
    if kind not in kinds.names:
        raise UserError(
            f"{source}: unknown kind '{kind}'. {suggest_choices(kind, sorted(kinds.names))}"
        )
    return validate_spec(kinds[kind].load(), fields, source)


def _assign(fields: dict[str, Any], path: list[str], value: str, is_nested: bool = False) -> None:
    key, *rest = path
    if rest and isinstance(fields.get(key), list):
        fields[key] = [dict(each) if isinstance(each, dict) else {} for each in fields[key]]
        for each in fields[key]:
            _assign(each, rest, value, is_nested=True)
        return
    if rest:
        inner = fields[key] = dict(fields[key]) if isinstance(fields.get(key), dict) else {}
        _assign(inner, rest, value, is_nested=True)
        return
    if key == "model":
        fields.pop("revision", None)  # A pinned revision belongs to the model that it replaces.
    structured = value == "null" or value.startswith(("[", "{"))
    # The values in a map may have no declared type that would turn them into numbers.
    structured |= is_nested and bool(re.fullmatch(r"true|false|-?\d+(\.\d+)?", value))
    fields[key] = parse_yaml(value, f"The value of {key}") if structured else value
