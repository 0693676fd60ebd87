"""The choices and the defaults of the forms in the Prefect UI."""

from typing import Any, get_args

from prefect.utilities.callables import ParameterSchema

from ..core.llm_specs import PromptName
from ..runtime.spec_files import catalog_names, read_fields


def defaults(flow: str) -> dict[str, Any]:
    """Values that work as they stand. Those for LLMs only count requests, and so spend nothing."""
    counting = {"budget": {"dry_run": True}}
    sample, guesses = (f"catalog://data/demo-{name}.csv" for name in ("ptbr", "guesses"))
    return {
        "import-predictions": {"file": guesses, "corpus": "demo", "detector": "punctuation"},
        "predict": {"file": sample, "detector": "lexicon", "output": "store://demo-labelled.csv"},
        "translate": {"translation": {"corpus": "demo", "model": "smollm", "to": "en"}} | counting,
        "synthesize": {"synthesis": {"name": "my-news", "model": "smollm"}} | counting,
        "frame": {"request": {"corpus": "demo", "word": "medo", "synonyms": False}},
        "compare-translations": {"corpus_a": "demo", "corpus_b": "demo", "detector": "lexicon"},
    }.get(flow, {})


def with_choices(schema: ParameterSchema) -> None:
    """Lets each field that names a catalog entry offer those entries, beside free text."""
    detectors = catalog_names("detectors")
    choices = {
        **dict.fromkeys(("corpus", "corpus_a", "corpus_b", "trained_on"), catalog_names("corpora")),
        **dict.fromkeys(("detector", "detectors"), detectors),
        "model": [name for name in detectors if read_fields("detectors", name)["kind"] == "llm"],
        "study": catalog_names("studies"),
        "grouping": catalog_names("groupings"),
        "prompts": list(get_args(PromptName)),
    }
    groups = [
        schema.properties,
        *(each.get("properties", {}) for each in schema.definitions.values()),
    ]
    for name, field in (item for properties in groups for item in properties.items()):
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
