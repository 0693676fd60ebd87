"""Checking that an export, which may come from anyone, names nothing outside its own folder."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ...core.errors import UserError
from ...core.specs import Spec
from ..hub import Pretrained
from ..identity import are_specs
from ..llm.model import LanguageModel
from .folder import MODEL, Export

FIELDS_TO_CONFIRM = ("server_arguments", "add_fields")
"""Fields that steer a server. An export that sets one is used only if the user repeats it."""
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def check_confined(spec: Spec, export: Export, overridden: Collection[str]) -> None:
    """Refuse a spec that names a file outside the export, or that steers a server.

    Args:
        spec: The export's spec.
        export: The export that it was read from.
        overridden: The fields that the user has set after the export's name.
    """
    if isinstance(spec, LanguageModel):
        _check_server_fields(spec, export, overridden)
    for name, value in _outside_references(spec, _verified_paths(export)):
        raise UserError(
            f"The export {export.folder} is refused: its {name} names '{value}', which is no part of it."
        )


def _check_server_fields(spec: LanguageModel, export: Export, overridden: Collection[str]) -> None:
    """Refuse arguments for a server, and URLs in requests, unless the user has repeated them."""
    risky_fields = {
        "server_arguments": spec.server_arguments,
        "add_fields": spec.add_fields if "://" in json.dumps(spec.add_fields) else None,
    }
    for name, value in risky_fields.items():
        if value and name not in overridden:
            raise UserError(
                f"The export {export.folder} sets {name}, which could read your files or send "
                f"your texts elsewhere.\nIf you trust it, repeat that after its name: "
                f",{name}={json.dumps(value)}"
            )


def _verified_paths(export: Export) -> set[Path]:
    """Return the model's files whose checksums were verified, and their folders."""
    model_files = [Path(name) for name in export.checksums if Path(name).is_relative_to(MODEL)]
    return {export.folder / path for file in model_files for path in (file, *file.parents[:-1])}


def _outside_references(spec: Spec, allowed: set[Path]) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each field, at any depth, that points outside the export."""
    for name, value in spec:
        if name in spec.locations():
            if value and Path(value) not in allowed:
                yield name, value
        elif isinstance(value, Spec):
            yield from _outside_references(value, allowed)
        elif are_specs(value):
            for nested in value:
                yield from _outside_references(nested, allowed)
    # A name that starts with a dash would be a flag for the server that is started with it.
    if isinstance(spec, Pretrained) and spec.is_on_hub and not _HUB_NAME.fullmatch(spec.model):
        yield "model", spec.model
