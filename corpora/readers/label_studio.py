"""Label Studio's nested JSON, as the rows of its CSV export: one for each annotation."""

from typing import Any

from ...core.errors import UserError
from ...core.labels import normalize_name
from ..table import USUAL_LABEL_NAMES
from .rows import Source


def is_task(source: Source, record: dict[str, Any]) -> bool:
    data = record.get("data")
    if not isinstance(data, dict):
        return False
    return "annotations" in record or (source.has_key(data) and not source.has_key(record))


def rows_of(source: Source, number: int, task: dict[str, Any]) -> list[dict[str, Any]]:
    own = {"id": task["id"]} if "id" in task else {}
    for key, value in task["data"].items():
        # A label that came in with the task is a suggestion, and must not pass for an answer.
        is_suggestion = "annotations" in task and normalize_name(key) in map(
            normalize_name, USUAL_LABEL_NAMES
        )
        own[f"data_{key}" if is_suggestion else key] = value
    rows = []
    try:
        for annotation in filter(_counts, list(task.get("annotations") or [])):
            answers = {
                r["from_name"]: _answer(r["value"]) for r in annotation["result"] if "value" in r
            }
            by = annotation.get("completed_by")
            annotator = by.get("id", by.get("email")) if isinstance(by, dict) else by
            about = {"annotator": annotator, "annotation_id": annotation.get("id", len(rows) + 1)}
            rows.append(own | answers | about)
    except (KeyError, TypeError, AttributeError):
        raise UserError(
            f"{source.name}, row {number}: its annotations are not in Label Studio's form."
        ) from None
    return rows or [
        own | ({"annotator": None, "annotation_id": None} if "annotations" in task else {})
    ]


def _counts(annotation: dict[str, Any]) -> bool:
    """Skipped tasks and annotations that a reviewer rejected do not."""
    reviews = annotation.get("reviews") or [{}]
    is_rejected = annotation.get("last_action") == "rejected" or all(
        review.get("accepted") is False for review in reviews
    )
    return not (annotation.get("was_cancelled") or annotation.get("skipped") or is_rejected)


def _answer(value: dict[str, Any]) -> Any:
    chosen = value.get("choices") or [path[-1] for path in value.get("taxonomy", ())]
    if chosen:
        return chosen[0] if len(chosen) == 1 else chosen
    return None if "choices" in value else value.get("rating", value)
