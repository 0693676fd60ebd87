"""Writing texts for a grid of topics and emotions."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product

import polars as pl

from ..core.chat import HARMLESS_TEXT, UNASKED, Answer, Chat, Request
from ..core.hashing import text_seed
from ..core.labels import PORTUGUESE, emotion_name
from ..core.words import word_counts
from ..corpora.duplicates.groups import near_duplicate_groups
from ..corpora.languages import language_name
from ..models.llm.answers import content
from ..models.llm.model import LanguageModel
from ..models.llm.templates import Template, without_control_tokens
from . import quality_checks
from .request import Synthesis
from .translation import Attempt

_STORY_MARK = re.compile(r"[*#_ ]*(?:not[ií]cia final|final (?:news )?story)[*_ ]*[:\n][*_]*", re.I)
_WORD_COUNT_NOTE = re.compile(r"\s*[*_]*\(\s*\d+\s*(?:palavras|words)\s*\)[*_]*\s*$", re.I)
_TOKENS_FOR_A_WORD = 8  # With the reflection.
LENGTH_TOLERANCE = 0.3
"""Models cannot count words, and a strict limit would favour some emotions over others."""

Cell = tuple[str, str]


def text_and_rejection(answer: Answer, spec: Synthesis) -> tuple[str, str | None]:
    """The story, and the reason to reject it, if any."""
    status, said = content(answer)
    if status != "ok":
        return "", status
    *reflection, story = _STORY_MARK.split(said)
    if not reflection:
        return said, "no_story" if said else "empty"
    story = _WORD_COUNT_NOTE.sub("", story)
    text = " ".join(story.replace("**", "").split())
    shortest, longest = (
        spec.min_words * (1 - LENGTH_TOLERANCE),
        spec.max_words * (1 + LENGTH_TOLERANCE),
    )
    return text, (
        quality_checks.commentary(story)
        or quality_checks.wrong_language(text, spec.language, "en")
        or quality_checks.repetitive(text)
        or (None if shortest <= word_counts(pl.Series([text]))[0] <= longest else "wrong_length")
    )


def synthesize(
    spec: Synthesis, model: LanguageModel, chat: Chat
) -> list[tuple[Cell, Attempt]] | None:
    """Every attempt, or None in a dry run that lacks answers. Each round asks for what is missing."""
    portuguese = spec.language == "pt"
    template = Template(
        "synthesize-pt" if portuguese else "synthesize", spec.template, needs="emotion"
    )
    cells = list(dict.fromkeys(product(spec.topics, map(emotion_name, spec.emotions))))
    attempts: list[tuple[Cell, Attempt]] = []

    def request(cell: Cell, number: int) -> Request:
        topic, emotion = cell
        prompt = template.render(
            topic=without_control_tokens(topic),
            emotion=PORTUGUESE.get(emotion, emotion) if portuguese else emotion,
            language=language_name(spec.language),
            min_words=spec.min_words,
            max_words=spec.max_words,
        )
        seed = (text_seed(f"{topic}:{emotion}", spec.seed) + number) % 2**31
        return Request(
            prompt, model.answer_room(_TOKENS_FOR_A_WORD * spec.max_words), spec.temperature, seed
        )

    while True:
        asked = Counter(cell for cell, _ in attempts)
        kept = Counter(cell for cell, attempt in attempts if not attempt.rejection)
        wanted = [
            (cell, number)
            for cell in cells
            for number in range(
                asked[cell],
                min(asked[cell] + spec.per_cell - kept[cell], spec.per_cell * spec.tries),
            )
        ]
        if not wanted:
            return attempts
        answers = chat.ask([request(*each) for each in wanted], request((HARMLESS_TEXT, "joy"), 0))
        if any(answer.finish_reason == UNASKED for answer in answers):
            return None
        for (cell, number), answer in zip(wanted, answers, strict=True):
            attempts.append(
                (
                    cell,
                    Attempt(
                        f"{cell[0]}/{cell[1]}/{number + 1}",
                        answer,
                        *text_and_rejection(answer, spec),
                    ),
                )
            )
        _reject_duplicates(attempts)


def _reject_duplicates(attempts: list[tuple[Cell, Attempt]]) -> None:
    if kept := [index for index, (_, attempt) in enumerate(attempts) if not attempt.rejection]:
        groups = near_duplicate_groups([attempts[index][1].text for index in kept])
        for place, index in enumerate(kept):
            if groups[place] != place:
                cell, attempt = attempts[index]
                attempts[index] = cell, replace(attempt, rejection="duplicate")
