"""In the Prefect UI, messages name the form's fields and not the command line's flags."""

import re
from collections.abc import Iterator
from typing import Any

from prefect.context import FlowRunContext
from pydantic import ValidationError

from ..core.options import flags_as_fields
from ..corpora.spec import CorpusSpec
from ..workspace.settings import Settings


def in_form_words(message: str) -> str:
    if not Settings().pool or "--" not in message:
        return message
    context = FlowRunContext.get()
    schema = context.flow.parameters if context and context.flow else None
    places = {name: name for name in CorpusSpec.model_fields}  # As in a YAML spec.
    if schema:
        places |= dict(_nested(schema.properties, schema.definitions))
        places |= {name: name for name in schema.properties}

    def field(name: str, has_value: bool) -> str | None:
        return f'"{places[name]}"{" = " * has_value}' if name in places else None

    return flags_as_fields(message, field)


def _nested(fields: dict[str, Any], definitions: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for outer, field in fields.items():
        for form in field.get("anyOf", [field]):
            inner = definitions.get(form.get("$ref", "").rpartition("/")[2], {})
            yield from ((name, f"{outer}.{name}") for name in inner.get("properties", ()))


def faults_of_a_form(error: ValidationError) -> str:
    """Without pydantic's names for the branches of a union, or the branches that were not meant."""
    faults = {}
    for fault in error.errors():
        if fault["type"] == "string_type" and isinstance(fault["input"], dict):
            continue
        names = [part for part in map(str, fault["loc"]) if re.fullmatch(r"[a-z_]+", part)]
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        message = {"missing": "fill it in", "extra_forbidden": "there is no such field"}.get(
            fault["type"], message
        )
        message = "fill it in" if fault["input"] is None else message
        faults[".".join(name for name in names if name != "str")] = message
    return " ".join(f'"{place}": {message}.' for place, message in faults.items())


def as_typed_in_a_form(parameters: dict[str, Any]) -> dict[str, Any]:
    """A box may have been emptied, or ended with Enter."""
    typed = {name: v.strip() if isinstance(v, str) else v for name, v in parameters.items()}
    return {name: None if value == "" else value for name, value in typed.items()}
