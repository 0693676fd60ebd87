"""Flattening Label Studio's JSON export into the rows of its CSV export: one for each annotation."""

from typing import Any

from ...core.errors import UserError
from ...core.labels import normalize_name
from ..table import USUAL_LABEL_NAMES
from .rows import Source


def is_task(source: Source, record: dict[str, Any]) -> bool:
    """Return whether a record is a Label Studio task, which keeps its text under `data`."""
    data = record.get("data")
    if not isinstance(data, dict):
        return False
    if "annotations" in record:
        return True
    return source.has_key_column(data) and not source.has_key_column(record)


def task_rows(source: Source, number: int, task: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each accepted annotation of a task, or one unlabelled row if it has none."""
    task_fields = _task_fields(task)
    if "annotations" not in task:
        return [task_fields]
    rows = []
    try:
        for annotation in filter(_is_accepted, task["annotations"] or []):
            rows.append(task_fields | _annotation_fields(annotation, default_id=len(rows) + 1))
    except (KeyError, TypeError, AttributeError):
        raise UserError(
            f"{source.name}, row {number}: its annotations are not in Label Studio's form."
        ) from None
    return rows or [task_fields | {"annotator": None, "annotation_id": None}]


def _task_fields(task: dict[str, Any]) -> dict[str, Any]:
    fields = {"id": task["id"]} if "id" in task else {}
    for key, value in task["data"].items():
        # A label that was imported with the task is a suggestion, and must not pass for an answer.
        is_suggestion = "annotations" in task and _is_label_name(key)
        fields[f"data_{key}" if is_suggestion else key] = value
    return fields


def _is_label_name(key: str) -> bool:
    return normalize_name(key) in map(normalize_name, USUAL_LABEL_NAMES)


def _annotation_fields(annotation: dict[str, Any], default_id: int) -> dict[str, Any]:
    answers = {
        result["from_name"]: _answer(result["value"])
        for result in annotation["result"]
        if "value" in result
    }
    annotator = annotation.get("completed_by")
    if isinstance(annotator, dict):
        annotator = annotator.get("id", annotator.get("email"))
    return answers | {"annotator": annotator, "annotation_id": annotation.get("id", default_id)}


def _is_accepted(annotation: dict[str, Any]) -> bool:
    """Return whether an annotation was neither skipped nor rejected by its reviewers."""
    reviews = annotation.get("reviews") or [{}]
    is_rejected = annotation.get("last_action") == "rejected" or all(
        review.get("accepted") is False for review in reviews
    )
    return not (annotation.get("was_cancelled") or annotation.get("skipped") or is_rejected)


def _answer(value: dict[str, Any]) -> Any:
    """Return the choice, the list of choices or the rating that one result holds."""
    chosen = value.get("choices") or [path[-1] for path in value.get("taxonomy", ())]
    if chosen:
        return chosen[0] if len(chosen) == 1 else chosen
    return None if "choices" in value else value.get("rating", value)
