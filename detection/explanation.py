"""Explaining a detector's prediction for one text."""

import re
from dataclasses import dataclass, replace

from ..core.detections import READABLE_STATUSES
from ..core.errors import UserError
from ..corpora.repair import repair_text
from ..corpora.texts import MAX_TEXT_CHARACTERS, clean_text
from ..models.base import Detector
from ..models.llm.detector import PromptedDetector

_MAX_WORDS_TRIED = 200
_MAX_WORDS_SHOWN = 5
_MIN_SCORE_DROP = 0.005


@dataclass(frozen=True)
class Explanation:
    """A detector's prediction for one text, with what lies behind it."""

    status: str
    rows: list[tuple[str, float | None, bool, list[str]]]
    """Each emotion with its score, whether it is predicted, and the words behind it."""
    prompt: str | None = None
    """What an LLM was asked."""
    answer: str | None = None
    """What that LLM answered, before parsing."""


def prepare_text(text: str) -> str:
    """Clean a text as ingestion would, and refuse one that is empty or too long."""
    cleaned = clean_text(repair_text(text))
    if not 0 < len(cleaned) <= MAX_TEXT_CHARACTERS:
        raise UserError(f"Give a text of 1 to {MAX_TEXT_CHARACTERS:,} characters.")
    return cleaned


def explain_prediction(model: Detector, emotions: tuple[str, ...], text: str) -> Explanation:
    """Run a model on a text, and find the words behind each emotion.

    The words are the model's own evidence if it gives any, and else found by occlusion. An LLM is
    not asked again for each word: its prompt and its answer are returned instead.
    """
    detections = model.detect([text])
    status = detections.statuses()[0]
    if detections.evidence is not None:
        words = [detections.evidence[0].get(emotion, []) for emotion in emotions]
    elif detections.answers:
        words = [[] for _ in emotions]
    else:
        words = _words_by_occlusion(model, text)
    scores = (
        detections.scores[0].tolist() if status in READABLE_STATUSES else [None] * len(emotions)
    )
    predicted = detections.predicted[0].tolist()
    explanation = Explanation(status, list(zip(emotions, scores, predicted, words, strict=True)))
    if isinstance(model, PromptedDetector) and detections.answers:
        prompt = model.request(text).prompt
        return replace(explanation, prompt=prompt, answer=detections.answers[0].text)
    return explanation


def _words_by_occlusion(model: Detector, text: str) -> list[list[str]]:
    """Return, for each emotion, the words whose removal lowers its score most, with the drop."""
    words = list(dict.fromkeys(re.findall(r"\w+|[^\w\s.,;:]", text)))[:_MAX_WORDS_TRIED]
    occluded_texts = [_without_word(text, word) for word in words]
    full_scores, *occluded_scores = model.detect([text, *occluded_texts]).scores
    words_by_emotion = []
    for column, full_score in enumerate(full_scores):
        drops = [full_score - scores[column] for scores in occluded_scores]
        largest = sorted(zip(drops, words, strict=True), reverse=True)[:_MAX_WORDS_SHOWN]
        words_by_emotion.append(
            [f"{word} (+{drop:.2f})" for drop, word in largest if drop >= _MIN_SCORE_DROP]
        )
    return words_by_emotion


def _without_word(text: str, word: str) -> str:
    """Remove every occurrence of a word or a symbol. A text is never left empty."""
    pattern = rf"\b{word}\b" if re.match(r"\w", word) else re.escape(word)
    return re.sub(pattern, "", text) or "."
