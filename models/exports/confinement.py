"""An export comes from someone else, so it may name nothing outside its own folder."""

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

CONFIRMABLE = ("server_arguments", "add_fields")
"""Fields of an export that count only if its user gives them."""
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def check_confined(spec: Spec, export: Export, given: Collection[str]) -> None:
    """Refuses a spec that names a file outside the export, or that steers a server.

    `given` are the fields that the user has set after the export's name.
    """
    if isinstance(spec, LanguageModel):
        steering = {
            "server_arguments": spec.server_arguments,
            "add_fields": spec.add_fields if "://" in json.dumps(spec.add_fields) else None,
        }
        for name, value in steering.items():
            if value and name not in given:
                raise UserError(
                    f"The export {export.folder} sets {name}, which could read your files or send "
                    f"your texts elsewhere.\nIf you trust it, repeat that after its name: "
                    f",{name}={json.dumps(value)}"
                )
    for name, value in _outside(spec, _own_paths(export)):
        raise UserError(
            f"The export {export.folder} is refused: its {name} names '{value}', which is no part of it."
        )


def _own_paths(export: Export) -> set[Path]:
    """The model's files whose checksums were verified, and their folders."""
    listed = [Path(name) for name in export.checksums if Path(name).is_relative_to(MODEL)]
    return {export.folder / each for path in listed for each in (path, *path.parents[:-1])}


def _outside(spec: Spec, own: set[Path]) -> Iterator[tuple[str, object]]:
    for name, value in spec:
        if name in spec.locations():
            if value and Path(value) not in own:
                yield name, value
        elif isinstance(value, Spec) or are_specs(value):
            for inner in [value] if isinstance(value, Spec) else value:
                yield from _outside(inner, own)
    # A name that starts with a dash would be a flag for the server that is started with it.
    if isinstance(spec, Pretrained) and spec.is_on_hub and not _HUB_NAME.fullmatch(spec.model):
        yield "model", spec.model
