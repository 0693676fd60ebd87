"""Parsing the stored answers of LLMs again, after a release has changed the parser."""

from typing import Any

from ..corpora.queries.versions import fetch_texts
from ..models.llm.detector import LlmSpec
from ..models.llm.prompts import build_prompt
from .queries import answers, detectors, predictions

_BATCH_SIZE = 5000


def reparse_stored_answers() -> None:
    """Replace the predictions that an earlier parser made of LLMs' answers. No model is asked."""
    for detector_id, _, fields in detectors.of_kind("llm"):
        if fields["implementation"] != LlmSpec.implementation:
            _reparse(detector_id, fields)
            detectors.set_implementation(detector_id, LlmSpec.implementation)


def _reparse(detector_id: int, fields: dict[str, Any]) -> None:
    # A grouped detector's own emotions are the groups, and its model's are their members.
    group_sources = {}
    if "grouped" in fields:
        group_sources = {group: fields["grouped"][group] for group in fields["emotions"]}
    emotions = detectors.model_emotions(detector_id)
    prompt = build_prompt(emotions, fields["resources"], fields["opposites"])

    rows = predictions.answered_texts(detector_id)
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = rows[start : start + _BATCH_SIZE]
        text_ids = [row.text_id for row in batch]
        keys = [row.answer_key for row in batch]
        stored = answers.stored_answers(keys)
        detections = prompt.detections(
            fetch_texts(text_ids), [stored[key] for key in keys], len(emotions)
        )
        if group_sources:
            detections = detections.grouped(emotions, group_sources)
        predictions.replace_predictions(detector_id, text_ids, detections)
