"""Reading specs from the catalog, from the store, or from a user's YAML file."""

from pathlib import Path
from typing import Any, Literal

from ..core.errors import UserError, suggest_choices
from ..core.specs import is_spec_file
from ..core.yaml_text import read_yaml
from .api_keys import without_foreign_key
from .files import destination, local_path, resolve_relative_to
from .settings import CATALOG

CatalogSection = Literal["corpora", "detectors", "studies", "groupings", "formats"]
_SINGULAR = {
    "corpora": "corpus",
    "detectors": "detector",
    "studies": "study",
    "groupings": "grouping",
    "formats": "format",
}
_PATH_KEYS = {
    "path",
    "files",
    "lexicon",
    "template",
    "head",
    "model",
    "encoder",
    "corpus",
    "detector",
    "detectors",
    "teacher",
    "student",
    "grouping",
    "format",
    "codebook",
    "trained_on",
    "training_corpora",
}
"""The keys whose value may be a path."""
_PATH_KEYS_OF_STEPS = ("output", "sheet", "file", "top_up_folder")
"""The keys that are always a path in a step of a study."""


def catalog_names(section: CatalogSection) -> list[str]:
    """List the names of the built-in specs in a section of the catalog."""
    return sorted(path.stem for path in (CATALOG / section).glob("*.yaml"))


def read_fields(
    section: CatalogSection, reference: str, _extended_by: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """Read the fields of a catalog entry or a YAML file, including those that it inherits.

    Args:
        section: Where in the catalog to look for a name.
        reference: The name of a catalog entry, or a reference to a YAML file.
        _extended_by: The files whose `extends` led here, to detect a cycle.
    """
    if is_spec_file(reference):
        path = local_path(reference).resolve()
    elif reference in catalog_names(section):
        path = CATALOG / section / f"{reference}.yaml"
        reference = str(path)
    else:
        suggestion = suggest_choices(reference, catalog_names(section))
        raise UserError(f"There is no {_SINGULAR[section]} '{reference}'. {suggestion}")
    if path in _extended_by:
        raise UserError(f"{path} extends itself.")
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise UserError(f"{path} must hold 'key: value' lines.")
    fields = _resolve_paths(fields, reference)
    parent = str(fields.pop("extends", ""))
    if parent:
        if is_spec_file(parent):
            parent = resolve_relative_to(reference, parent)
        inherited = read_fields(section, parent, (*_extended_by, path))
        fields = without_foreign_key(inherited, fields) | {"name": path.stem} | fields
    return {"name": path.stem} | fields


def _resolve_paths(value: Any, spec_file: str, key: str = "") -> Any:
    """Resolve the paths in a YAML value against its file's folder, not the working directory."""
    if isinstance(value, dict):
        step_paths = _PATH_KEYS_OF_STEPS if "step" in value else ()
        return {
            name: _resolve_paths(inner, spec_file, "path" if name in step_paths else name)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [_resolve_paths(inner, spec_file, key) for inner in value]
    if key in _PATH_KEYS and isinstance(value, str):
        if key in ("path", "files", "head") or is_spec_file(value):
            return resolve_relative_to(spec_file, value)
        if key in ("lexicon", "template"):
            return str(local_path(resolve_relative_to(spec_file, value)))
        if value.startswith(("./", "../", "~")):
            return str(destination(resolve_relative_to(spec_file, value)))
    return value
