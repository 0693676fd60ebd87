"""Having a model write stories for a grid of topics and emotions, and judging them.

The prompt asks for a reflection first, and then for the story under a fixed heading.
"""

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
from ..models.llm.answers import extract_content
from ..models.llm.model import LanguageModel
from ..models.llm.templates import Template, without_control_tokens
from . import quality_checks
from .request import Synthesis
from .result import Attempt

_STORY_HEADING = re.compile(
    r"[*#_ ]*(?:not[ií]cia final|final (?:news )?story)[*_ ]*[:\n][*_]*", re.I
)
_WORD_COUNT_NOTE = re.compile(r"\s*[*_]*\(\s*\d+\s*(?:palavras|words)\s*\)[*_]*\s*$", re.I)
_TOKENS_PER_WORD = 8  # Enough for the reflection too.
LENGTH_TOLERANCE = 0.3
"""Models cannot count words, and a strict limit would favour some emotions over others."""

Cell = tuple[str, str]
"""A topic and an emotion."""


def synthesize(
    spec: Synthesis, model: LanguageModel, chat: Chat
) -> list[tuple[Cell, Attempt]] | None:
    """Ask for stories in rounds, until each cell is full or has used up its tries.

    Returns:
        Every attempt with its cell, or None in a dry run that lacks answers.
    """
    is_portuguese = spec.language == "pt"
    template_name = "synthesize-pt" if is_portuguese else "synthesize"
    template = Template(template_name, spec.template, required_variable="emotion")
    cells = list(dict.fromkeys(product(spec.topics, map(emotion_name, spec.emotions))))

    def request(cell: Cell, number: int) -> Request:
        topic, emotion = cell
        prompt = template.render(
            topic=without_control_tokens(topic),
            emotion=PORTUGUESE.get(emotion, emotion) if is_portuguese else emotion,
            language=language_name(spec.language),
            min_words=spec.min_words,
            max_words=spec.max_words,
        )
        return Request(
            prompt=prompt,
            max_tokens=model.answer_token_limit(_TOKENS_PER_WORD * spec.max_words),
            temperature=spec.temperature,
            seed=(text_seed(f"{topic}:{emotion}", spec.seed) + number) % 2**31,
        )

    attempts: list[tuple[Cell, Attempt]] = []
    while True:
        wanted = _next_round(cells, attempts, spec)
        if not wanted:
            return attempts
        requests = [request(cell, number) for cell, number in wanted]
        answers = chat.ask(requests, request((HARMLESS_TEXT, "joy"), 0))
        if any(answer.finish_reason == UNASKED for answer in answers):
            return None
        for (cell, number), answer in zip(wanted, answers, strict=True):
            topic, emotion = cell
            subject = f"{topic}/{emotion}/{number + 1}"
            text, rejection = judge_answer(answer, spec)
            attempts.append((cell, Attempt(subject, answer, text, rejection)))
        _reject_duplicates(attempts)


def _next_round(
    cells: list[Cell], attempts: list[tuple[Cell, Attempt]], spec: Synthesis
) -> list[tuple[Cell, int]]:
    """Return the stories to ask for next, each as its cell and its request's number in that cell."""
    asked = Counter(cell for cell, _ in attempts)
    accepted = Counter(cell for cell, attempt in attempts if not attempt.rejection)
    max_requests = spec.per_cell * spec.tries
    wanted = []
    for cell in cells:
        missing = spec.per_cell - accepted[cell]
        stop = min(asked[cell] + missing, max_requests)
        wanted += [(cell, number) for number in range(asked[cell], stop)]
    return wanted


def judge_answer(answer: Answer, spec: Synthesis) -> tuple[str, str | None]:
    """Return the story in an answer, and the reason to reject it, if any."""
    status, content = extract_content(answer)
    if status != "ok":
        return "", status
    *reflection, story = _STORY_HEADING.split(content)
    if not reflection:
        return content, "no_story" if content else "empty"
    story = _WORD_COUNT_NOTE.sub("", story)
    text = " ".join(story.replace("**", "").split())
    rejection = (
        quality_checks.commentary(story)
        or quality_checks.wrong_language(text, spec.language, "en")
        or quality_checks.repetitive(text)
        or _wrong_length(text, spec)
    )
    return text, rejection


def _wrong_length(text: str, spec: Synthesis) -> str | None:
    min_words = spec.min_words * (1 - LENGTH_TOLERANCE)
    max_words = spec.max_words * (1 + LENGTH_TOLERANCE)
    word_count = word_counts(pl.Series([text]))[0]
    return None if min_words <= word_count <= max_words else "wrong_length"


def _reject_duplicates(attempts: list[tuple[Cell, Attempt]]) -> None:
    """Reject, in place, all but the first of each group of accepted near-duplicates."""
    accepted = [index for index, (_, attempt) in enumerate(attempts) if not attempt.rejection]
    if not accepted:
        return
    first_of_group = near_duplicate_groups([attempts[index][1].text for index in accepted])
    for position, index in enumerate(accepted):
        if first_of_group[position] != position:
            cell, attempt = attempts[index]
            attempts[index] = (cell, replace(attempt, rejection="duplicate"))
