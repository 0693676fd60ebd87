"""Turning a user's reference to a detector, such as `tfidf,threshold=fixed`, into a spec."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import UserError, suggest_choices
from ..core.hashing import digest
from ..core.specs import MAX_NAME_CHARACTERS, Spec, is_spec_file, validate_spec
from ..core.yaml_text import parse_yaml
from ..workspace import files
from ..workspace.api_keys import without_foreign_key
from ..workspace.spec_files import catalog_names, read_fields
from .base import DetectorSpec
from .exports.confinement import FIELDS_TO_CONFIRM, check_confined
from .exports.folder import EXPORTED_OPERATIONAL_FIELDS, NEWER_EXPORT_MESSAGE, Export
from .identity import are_specs

ENTRY_POINTS = "affectbench.detectors"
OVERRIDE_SEPARATOR = re.compile(r",\s*(?=[\w.]+=)")
"""Matches the comma before each `field=value` of a reference, and no comma inside a value."""
_MAX_FIELD_DEPTH = 10
_BOOLEAN_OR_NUMBER = re.compile(r"true|false|-?\d+(\.\d+)?")


class _Override(NamedTuple):
    """One `field=value` of a reference. The path has dots if the field is nested."""

    path: str
    value: str


@cache
def _kinds() -> EntryPoints:
    """Return the installed kinds of detector, plug-ins included."""
    return entry_points(group=ENTRY_POINTS)


def is_built_in_or_path(reference: str) -> bool:
    """Return whether a reference can be read without the warehouse, which knows students' names."""
    source = OVERRIDE_SEPARATOR.split(reference.strip())[0]
    return source in catalog_names("detectors") or is_spec_file(source) or "/" in source


def detector_spec(
    reference: str | Path, students: Mapping[str, dict[str, Any]] | None = None
) -> DetectorSpec:
    """Return the spec that a reference names.

    Args:
        reference: A detector's name, a YAML file or an export's folder. A string may go on with
            fields to override, as in `tfidf,threshold=fixed`.
        students: The fields of the stored students' specs, by name.
    """
    source, overrides = _parse_reference(reference)
    fields, export = _read_source(source, students or {})
    base_name = str(fields["name"])
    fields = without_foreign_key(fields, dict(overrides))
    for path, value in overrides:
        if path.count(".") > _MAX_FIELD_DEPTH:
            raise UserError(f"{source}: there is no field {path[:60]}...")
        _assign(fields, path.split("."), value)
    spec = spec_from_fields(fields, source)

    paths = [override.path for override in overrides]
    if spec.export and (not export or "export" in paths):
        raise UserError(f"{source}: to use an export, give its folder as the detector.")
    deciding_paths = [path for path in paths if _changes_predictions(spec, path)]
    if export:
        deciding_paths = [path for path in deciding_paths if path not in FIELDS_TO_CONFIRM]
        if deciding_paths:
            raise UserError(f"{source} is an export, so its {deciding_paths[0]} cannot be changed.")
        check_confined(spec, export, paths)
    name = _derived_name(base_name, overrides, deciding_paths) if overrides else spec.name
    return spec.model_copy(update={"name": name})


def spec_from_fields(fields: dict[str, Any], source: str) -> DetectorSpec:
    """Validate fields as a spec of the kind that they name. Error messages begin with `source`."""
    kinds = _kinds()
    kind = str(fields.get("kind", ""))
    if kind not in kinds.names:
        raise UserError(
            f"{source}: unknown kind '{kind}'. {suggest_choices(kind, sorted(kinds.names))}"
        )
    return validate_spec(kinds[kind].load(), fields, source)


def _parse_reference(reference: str | Path) -> tuple[str, list[_Override]]:
    """Split a reference into its name or path, and its overrides."""
    if isinstance(reference, Path):
        return str(reference.expanduser().absolute()), []
    source, *assignments = OVERRIDE_SEPARATOR.split(reference.strip())
    return source, [_Override(*assignment.split("=", 1)) for assignment in assignments]


def _read_source(
    source: str, students: Mapping[str, dict[str, Any]]
) -> tuple[dict[str, Any], Export | None]:
    """Return the fields that a name or a path stands for, and the export if it is one."""
    if source not in students and _is_export(source):
        export = Export.open(source)
        return _fields_of_export(export, source), export
    if "," in source and not is_spec_file(source):
        raise UserError(f"{source[:80]}: write each change after the name as field=value.")
    if source in students:
        return dict(students[source]), None
    if students and not is_built_in_or_path(source):
        suggestion = suggest_choices(source, [*students, *catalog_names("detectors")])
        raise UserError(f"There is no detector '{source}'. {suggestion}")
    return read_fields("detectors", source), None


def _is_export(source: str) -> bool:
    """Return whether it names a folder. A built-in name wins, so write such a folder as ./NAME."""
    if is_spec_file(source) or not source or source in catalog_names("detectors"):
        return False
    return "/" in source or files.is_folder(source)


def _fields_of_export(export: Export, source: str) -> dict[str, Any]:
    """Return the fields of an export's spec, or refuse one that this installation cannot read."""
    fields = export.fields()
    kind = str(fields.get("kind"))
    if kind not in _kinds().names:
        raise UserError(f"{source} needs a plug-in or a newer affectbench, for the kind '{kind}'.")
    spec_class: type[DetectorSpec] = _kinds()[kind].load()
    unknown_fields = fields.keys() - spec_class.model_fields
    if export.manifest.implementation > spec_class.implementation or unknown_fields:
        raise UserError(f"{source} {NEWER_EXPORT_MESSAGE}")
    # Someone else's folder does not get to name a server, or the variable with a key.
    trusted_fields = {
        name: value
        for name, value in fields.items()
        if name in EXPORTED_OPERATIONAL_FIELDS or not spec_class.is_operational(name)
    }
    return trusted_fields | {
        "name": export.folder.name,
        "export": files.absolute_reference(source),
        "training_corpora": None,
    }


def _changes_predictions(spec: DetectorSpec, path: str) -> bool:
    """Return whether overriding the field at this dotted path makes another detector."""
    return path == "trained_on" or not _is_operational(spec, path.split("."))


def _is_operational(spec: object, path: list[str]) -> bool:
    """Return whether a nested field, or any field that contains it, is operational."""
    if are_specs(spec):
        return _is_operational(spec[0], path)
    if not path or not isinstance(spec, Spec):
        return False
    return spec.is_operational(path[0]) or _is_operational(getattr(spec, path[0]), path[1:])


def _derived_name(name: str, overrides: Sequence[_Override], deciding_paths: Sequence[str]) -> str:
    """Append to a name the overrides that change predictions. `name=...` replaces what precedes it."""
    for path, value in overrides:
        if path == "name":
            name = value.strip()
        elif path in deciding_paths:
            name = _shortened(f"{name},{path}={value}")
    return name


def _shortened(name: str) -> str:
    """Cut a name that is too long, and end it in a hash so that it stays unique."""
    return name if len(name) <= MAX_NAME_CHARACTERS else f"{name[:60]}...{digest(name)[:8]}"


def _assign(fields: dict[str, Any], path: list[str], value: str, is_nested: bool = False) -> None:
    """Set a field in place, copying nested mappings. A path through a list sets it in each item."""
    key, *rest = path
    if not rest:
        if key == "model":
            fields.pop("revision", None)  # A pinned revision belongs to the model that it replaces.
        fields[key] = _parse_value(key, value, is_nested)
        return
    if isinstance(fields.get(key), list):
        children = [_copied_mapping(item) for item in fields[key]]
        fields[key] = children
    else:
        fields[key] = _copied_mapping(fields.get(key))
        children = [fields[key]]
    for child in children:
        _assign(child, rest, value, is_nested=True)


def _copied_mapping(value: object) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}


def _parse_value(key: str, value: str, is_nested: bool) -> Any:
    """Read an override's value as YAML if it has structure, and else leave it for pydantic."""
    is_structured = value == "null" or value.startswith(("[", "{"))
    # The values in a map may have no declared type that would turn them into numbers.
    if is_structured or (is_nested and _BOOLEAN_OR_NUMBER.fullmatch(value)):
        return parse_yaml(value, f"The value of {key}")
    return value
