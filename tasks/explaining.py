"""Why a detector says what it says about one text."""

import re
from dataclasses import dataclass, replace

from ..core.detections import READABLE
from ..core.errors import UserError
from ..corpora.repair import repair_text
from ..corpora.texts import MAX_TEXT_CHARACTERS, clean_text
from ..detection.resolution import ResolvedDetector, load
from ..models.base import Detector
from ..models.llm.detector import Prompted
from ..runs.decorators import task
from ..runs.run import Run

_MOST_WORDS_TRIED, _WORDS_SHOWN, _LEAST_EFFECT = 200, 5, 0.005


@dataclass(frozen=True)
class Explanation:
    status: str
    rows: list[tuple[str, float | None, bool, list[str]]]
    """Each emotion with its score, whether it is predicted, and the words behind it."""
    prompt: str | None = None
    answer: str | None = None


def checked_text(text: str) -> str:
    if not 0 < len(text := clean_text(repair_text(text))) <= MAX_TEXT_CHARACTERS:
        raise UserError(f"Give a text of 1 to {MAX_TEXT_CHARACTERS:,} characters.")
    return text


@task("explain with {resolved.spec.name}")
def explain_text(text: str, resolved: ResolvedDetector, run: Run) -> Explanation:
    detector, emotions = load(resolved, None, run), resolved.emotions
    found = detector.detect([text])
    status = found.statuses()[0]
    if found.evidence is not None:
        words = [found.evidence[0].get(emotion, []) for emotion in emotions]
    else:
        words = [[]] * len(emotions) if found.answers else _words_that_matter(detector, text)
    scores = found.scores[0].tolist() if status in READABLE else [None] * len(emotions)
    explanation = Explanation(
        status, list(zip(emotions, scores, found.predicted[0].tolist(), words, strict=True))
    )
    if isinstance(detector, Prompted) and found.answers:
        return replace(
            explanation, prompt=detector.request(text).prompt, answer=found.answers[0].text
        )
    return explanation


def _words_that_matter(detector: Detector, text: str) -> list[list[str]]:
    """For each emotion, the words without which its score falls most."""
    words = list(dict.fromkeys(re.findall(r"\w+|[^\w\s.,;:]", text)))[:_MOST_WORDS_TRIED]
    patterns = [rf"\b{word}\b" if re.match(r"\w", word) else re.escape(word) for word in words]
    whole, *without = detector.detect(
        [text, *(re.sub(p, "", text) or "." for p in patterns)]
    ).scores
    each = []
    for emotion, score in enumerate(whole):
        falls = sorted(
            ((score - row[emotion], word) for row, word in zip(without, words, strict=True)),
            reverse=True,
        )
        each.append(
            [
                f"{word} (+{fall:.2f})"
                for fall, word in falls[:_WORDS_SHOWN]
                if fall >= _LEAST_EFFECT
            ]
        )
    return each
