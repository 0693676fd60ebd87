"""The choices and the defaults of the forms in the Prefect UI."""

from typing import Any, get_args

from prefect import Flow
from prefect.utilities.callables import ParameterSchema

from ..models.llm.prompts import PromptName
from ..workspace.spec_files import catalog_names, read_fields

DEMOS = {"0. Try the demo": "demo", "Measure 0. Try the demo": "demo-measure"}
"""The deployments that run a built-in study as it stands."""
FILES_LINK = "Add and fetch files on the page of [your files](/files/)."
_FILES_NOTE = "A relative path is among your files, on the page /files/ of this site."


def defaults(flow: str) -> dict[str, Any]:
    """A form starts without a corpus or a file, since a value left in would apply to the user's own.
    Those that send many LLM requests start as dry runs.
    """
    return {"budget": {"dry_run": True}} if flow in ("translate", "synthesize") else {}


def form_of(flow: Flow[..., Any]) -> ParameterSchema:
    schema = flow.parameters.model_copy(deep=True)
    if flow.name != "ingest":  # There, a file is the usual case.
        _offer_choices(schema)
    for name, field in _fields(schema):
        field["title"] = name  # As messages, YAML and the manual spell it.
        _without_a_tab_for_none(field)
        if name in ("file", "output") or (flow.name, name) == ("ingest", "corpus"):
            field["description"] = f"{field.get('description', '')} {_FILES_NOTE}".strip()
        if name == "file" and "anyOf" in field:
            field["anyOf"][0]["title"] = "A path"
    return schema


def _fields(schema: ParameterSchema) -> list[tuple[str, dict[str, Any]]]:
    nested = (each.get("properties", {}) for each in schema.definitions.values())
    return [item for properties in (schema.properties, *nested) for item in properties.items()]


def _without_a_tab_for_none(field: dict[str, Any]) -> None:
    """An empty box says as much. Prefect still takes null for a field that shows no default."""
    forms = [form for form in field.get("anyOf", ()) if form.get("type") != "null"]
    is_box = len(forms) == 1 and forms[0].get("type") in ("string", "integer", "number")
    if is_box and "enum" not in forms[0] and field.get("default", "") is None:
        del field["anyOf"], field["default"]
        field.update(forms[0])


def _offer_choices(schema: ParameterSchema) -> None:
    """Lets each field that names a catalog entry offer those entries, beside free text."""
    detectors = catalog_names("detectors")
    choices = {
        **dict.fromkeys(("corpus", "corpus_a", "corpus_b", "trained_on"), catalog_names("corpora")),
        **dict.fromkeys(("detector", "detectors", "teacher"), detectors),
        "student": [
            name for name in detectors if read_fields("detectors", name)["kind"] == "student"
        ],
        "model": [name for name in detectors if read_fields("detectors", name)["kind"] == "llm"],
        "study": catalog_names("studies"),
        "grouping": catalog_names("groupings"),
        "prompts": list(get_args(PromptName)),
    }
    for name, field in _fields(schema):
        if name in choices:
            forms = field.pop("anyOf", None) or [
                {k: field.pop(k) for k in ("type", "items") if k in field}
            ]
            field["anyOf"] = [each for form in forms for each in _offered(form, choices[name])]


def _offered(form: dict[str, Any], choices: list[str]) -> list[dict[str, Any]]:
    listed = {"type": "string", "enum": choices}
    if form.get("type") not in ("string", "array"):
        return [form]
    built_in = listed if form["type"] == "string" else {"type": "array", "items": listed}
    return [built_in | {"title": "Built-in"}, form | {"title": "Your own"}]
