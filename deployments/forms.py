"""The forms in the Prefect UI. A form is the JSON Schema of a flow's parameters."""

from typing import Any, get_args

from prefect import Flow
from prefect.utilities.callables import ParameterSchema

from ..corpora.queries.versions import stored_names
from ..models.llm.prompts import PromptName
from ..workspace.spec_files import catalog_names, read_fields

_FILES_NOTE = "A relative path is among your files, on the page /files/ of this site."
JsonSchema = dict[str, Any]


def default_parameters(flow_name: str) -> dict[str, Any]:
    """Return the values with which a flow's form starts.

    Flows that send many LLM requests start as dry runs. No form starts with an example, because a
    value that was left in would apply to the user's own data.
    """
    return {"budget": {"dry_run": True}} if flow_name in ("translate", "synthesize") else {}


def form_schema(flow: Flow[..., Any]) -> ParameterSchema:
    """Return a copy of a flow's parameter schema, adjusted to make a clear form."""
    schema = flow.parameters.model_copy(deep=True)
    if flow.name != "ingest":  # Its `corpus` is usually a file.
        _offer_choices(schema)
    for name, field in _all_fields(schema):
        field["title"] = name  # As messages, YAML and the manual spell it.
        _remove_null_tab(field)
        if name in ("file", "output", "codebook") or (flow.name, name) == ("ingest", "corpus"):
            field["description"] = f"{field.get('description', '')} {_FILES_NOTE}".strip()
        if name == "file" and "anyOf" in field:
            field["anyOf"][0]["title"] = "A path"
    return schema


def _all_fields(schema: ParameterSchema) -> list[tuple[str, JsonSchema]]:
    """List the name and the schema of each field, including those of nested models."""
    fields = list(schema.properties.items())
    for definition in schema.definitions.values():
        fields += definition.get("properties", {}).items()
    return fields


def _remove_null_tab(field: JsonSchema) -> None:
    """Show an optional string or number as one input box, without the UI's second tab for None.

    An empty box means None anyway, and Prefect still accepts null for a field without a default.
    """
    variants = [variant for variant in field.get("anyOf", ()) if variant.get("type") != "null"]
    is_box = len(variants) == 1 and variants[0].get("type") in ("string", "integer", "number")
    defaults_to_none = "default" in field and field["default"] is None
    if is_box and "enum" not in variants[0] and defaults_to_none:
        del field["anyOf"], field["default"]
        field.update(variants[0])


def _offer_choices(schema: ParameterSchema) -> None:
    """Give each field that names a corpus or a catalog entry a list of them, beside its free text."""
    choices = _choices_by_field()
    for name, field in _all_fields(schema):
        if name not in choices:
            continue
        variants = field.pop("anyOf", None)
        if not variants:
            variants = [{key: field.pop(key) for key in ("type", "items") if key in field}]
        field["anyOf"] = []
        for variant in variants:
            field["anyOf"] += _with_choices(variant, choices[name])


def _choices_by_field() -> dict[str, list[str]]:
    detectors = catalog_names("detectors")
    kinds = {name: read_fields("detectors", name)["kind"] for name in detectors}
    corpora = list(dict.fromkeys([*stored_names(), *catalog_names("corpora")]))
    return {
        **dict.fromkeys(("corpus", "corpora", "corpus_a", "corpus_b", "trained_on"), corpora),
        **dict.fromkeys(("detector", "detectors", "teacher"), detectors),
        "student": [name for name in detectors if kinds[name] == "student"],
        "model": [name for name in detectors if kinds[name] == "llm"],
        "study": catalog_names("studies"),
        "grouping": catalog_names("groupings"),
        "prompts": list(get_args(PromptName)),
    }


def _with_choices(variant: JsonSchema, choices: list[str]) -> list[JsonSchema]:
    """Split a string or a list of strings into two tabs: the choices, and free text."""
    if variant.get("type") not in ("string", "array"):
        return [variant]
    one_choice = {"type": "string", "enum": choices}
    listed = one_choice if variant["type"] == "string" else {"type": "array", "items": one_choice}
    return [listed | {"title": "Choose"}, variant | {"title": "Your own"}]
