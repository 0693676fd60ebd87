"""Translating texts, and judging the translations."""

from dataclasses import replace

import numpy as np

from ..core.chat import HARMLESS_TEXT, UNASKED, Answer, Chat, Request, TranslationRequest
from ..core.errors import UserError
from ..core.hashing import text_seed
from ..corpora.languages import language_name
from ..models.encoders.embeddings import Embedders, Encoder
from ..models.encoders.vectors import VectorCache
from ..models.llm.answers import extract_content, find_json
from ..models.llm.model import LanguageModel
from ..models.llm.prompts import object_schema
from ..models.llm.templates import Template, without_control_tokens
from ..workspace.spec_files import read_fields
from . import quality_checks
from .request import Translation
from .result import Attempt

_SCHEMA = object_schema({"translation": {"type": "string"}})
_BEAM_GROWTH_PER_TRY = 4
_MAX_BEAMS = 16
_MAX_COPIED_WORD_SHARE = 0.8
_COMPACT_LANGUAGES = ("zh", "ja", "ko")
"""Languages whose translations are much shorter, in characters, than their sources."""


def translate(
    texts: dict[str, str], source_language: str, spec: Translation, model: LanguageModel, chat: Chat
) -> list[Attempt] | None:
    """Translate texts, given by id. Ask again for a rejected one, up to `spec.tries` times in all.

    Returns:
        Every attempt. Of those at one text, at most the last is accepted. None in a dry run that
        lacks answers.
    """
    template = Template("translate", spec.template)
    languages = {"source": language_name(source_language), "target": language_name(spec.to)}
    if spec.template and model.only_translates:
        raise UserError(f"{model.model} takes no prompt, so leave out the template.")

    def request(text: str, try_number: int) -> Request:
        max_tokens = 40 + len(text)
        if model.only_translates:
            return TranslationRequest(
                prompt=text,
                max_tokens=max_tokens,
                temperature=0,
                seed=0,
                source=source_language,
                target=spec.to,
                # It does not sample, so another try searches more widely.
                beams=min(_BEAM_GROWTH_PER_TRY**try_number, _MAX_BEAMS),
            )
        return Request(
            prompt=template.render(text=without_control_tokens(text), **languages),
            max_tokens=model.answer_token_limit(max_tokens),
            temperature=spec.temperature,
            seed=text_seed(f"{try_number}:{text}", spec.seed) % 2**31,
            schema=_SCHEMA,
        )

    attempts: list[Attempt] = []
    waiting = texts
    for try_number in range(spec.tries):
        requests = [request(text, try_number) for text in waiting.values()]
        answers = chat.ask(requests, request(HARMLESS_TEXT, 0))
        if any(answer.finish_reason == UNASKED for answer in answers):
            return None
        new = []
        for (item_id, source), answer in zip(waiting.items(), answers, strict=True):
            text, rejection = judge_answer(
                answer, source, source_language, spec.to, is_json=not model.only_translates
            )
            new.append(Attempt(item_id, answer, text, rejection))
        new = _reject_unfaithful(new, texts, spec.least_similarity)
        attempts += new
        waiting = {attempt.subject: texts[attempt.subject] for attempt in new if attempt.rejection}
    return attempts


def judge_answer(
    answer: Answer, source: str, source_language: str, target_language: str, is_json: bool = True
) -> tuple[str, str | None]:
    """Return the translation of `source` in an answer, and the reason to reject it, if any."""
    status, content = extract_content(answer)
    if status != "ok":
        return "", status
    if not content:
        return "", "empty"
    translation = _translation_in_json(content) if is_json else content
    if translation is None:
        return content, quality_checks.commentary(content) or "malformed"
    # Remove NULs, the spaces that `without_control_tokens` put in, and lone surrogates.
    text = translation.replace("\0", "").replace("\u200b", "")
    text = text.encode(errors="ignore").decode().strip()
    return text, _rejection(text, source, source_language, target_language)


def _translation_in_json(content: str) -> str | None:
    """Return the field `translation` of the first JSON object, or None if there is none."""
    match = find_json(content[max(content.find("{"), 0) :])
    if not match or not isinstance(match.value, dict):
        return None
    translation = match.value.get("translation")
    return translation if isinstance(translation, str) else None


def _rejection(text: str, source: str, source_language: str, target_language: str) -> str | None:
    """Return the first reason to reject a translation. A flaw that its source has is none."""
    source_words = quality_checks.words(source)
    text_words = quality_checks.words(text)
    if not text or (source_words and not text_words):
        return "empty"

    wrong_language = quality_checks.wrong_language(text, target_language, source_language)
    copied_share = sum(word in source_words for word in text_words) / max(len(text_words), 1)
    # A name, or an "ok", is its own translation.
    if copied_share > _MAX_COPIED_WORD_SHARE and (len(text_words) > 2 or wrong_language):
        return "untranslated"
    if quality_checks.commentary(text) and not quality_checks.commentary(source):
        return "commentary"
    if wrong_language:
        return wrong_language
    if quality_checks.repetitive(text) and not quality_checks.repetitive(source):
        return "repetitive"

    has_preamble = ":\n" in text and "\n" not in source  # Such as "Hier ist die Übersetzung:".
    if has_preamble or len(text) > 2 * len(source) + 30:
        return "commentary"
    if len(text) < 0.5 * len(source) - 10 and target_language not in _COMPACT_LANGUAGES:
        return "cut_off"
    return None


def _reject_unfaithful(
    attempts: list[Attempt], sources: dict[str, str], min_similarity: float
) -> list[Attempt]:
    """Reject translations whose sentence embedding is too far from their source's, by cosine.

    A weak model writes fluent text that says something else, which no other check can see.
    """
    accepted = [attempt for attempt in attempts if not attempt.rejection]
    if not min_similarity or not accepted:
        return attempts
    fields = read_fields("detectors", "embedding")["encoder"]
    # On the CPU, since the translator may fill the GPU.
    encoder = Embedders([Encoder(**fields, device="cpu", precision="float32")], VectorCache())

    def embed(texts: list[str]) -> np.ndarray:
        # The encoder hardly knows words in capitals, and shouted texts are the emotional ones.
        lowered = [text.lower() if _is_mostly_capitals(text) else text for text in texts]
        return encoder.embed(lowered, "").blocks[0]

    originals = embed([sources[attempt.subject] for attempt in accepted])
    translations = embed([attempt.text for attempt in accepted])
    norms = np.linalg.norm(originals, axis=1) * np.linalg.norm(translations, axis=1)
    cosines = (originals * translations).sum(axis=1) / norms
    unfaithful = {
        attempt.subject
        for attempt, cosine in zip(accepted, cosines, strict=True)
        if cosine < min_similarity
    }
    return [
        replace(attempt, rejection="unfaithful") if attempt.subject in unfaithful else attempt
        for attempt in attempts
    ]


def _is_mostly_capitals(text: str) -> bool:
    return sum(map(str.isupper, text)) > sum(map(str.islower, text))
