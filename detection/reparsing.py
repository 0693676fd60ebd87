"""Reads the stored answers of LLMs again, once the way of reading them has changed."""

from ..core.detections import Detections
from ..corpora.queries.versions import fetch_texts
from ..models.llm.detector import LlmSpec
from ..models.llm.prompts import prompt_of
from .queries import answers, detectors, predictions

_BATCH = 5000


def read_answers_again() -> None:
    for detector_id, _, stored in detectors.of_kind("llm"):
        if stored["implementation"] == LlmSpec.implementation:
            continue
        # A grouped detector's own emotions are the groups, and its model's are their members.
        sources = (
            {group: stored["grouped"][group] for group in stored["emotions"]}
            if "grouped" in stored
            else {}
        )
        named = detectors.model_emotions(detector_id)
        prompt = prompt_of(named, stored["resources"], stored["opposites"])
        read = predictions.answered_texts(detector_id)
        for batch in (read[at : at + _BATCH] for at in range(0, len(read), _BATCH)):
            text_ids, keys = [row.text_id for row in batch], [row.answer_key for row in batch]
            known = answers.stored_answers(keys)
            found: Detections = prompt.detections(
                fetch_texts(text_ids), [known[key] for key in keys], len(named)
            )
            found = found.grouped(named, sources) if sources else found
            predictions.replace_predictions(detector_id, text_ids, found)
        detectors.set_implementation(detector_id, LlmSpec.implementation)
