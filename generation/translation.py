"""Translating texts, and judging the translations."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.chat import HARMLESS_TEXT, UNASKED, Answer, Chat, Request, TranslationRequest
from ..core.errors import UserError
from ..core.hashing import text_seed
from ..corpora.languages import language_name
from ..models.encoders.embeddings import Embedders, Encoder
from ..models.encoders.vectors import Vectors
from ..models.llm.answers import content, json_in
from ..models.llm.model import LanguageModel
from ..models.llm.prompts import object_schema
from ..models.llm.templates import Template, without_control_tokens
from ..workspace.spec_files import read_fields
from . import quality_checks
from .request import Translation

_BEAMS_FOR_A_TRY, _MOST_BEAMS = 4, 16
_SCHEMA = object_schema({"translation": {"type": "string"}})


@dataclass(frozen=True)
class Attempt:
    subject: str
    """What was asked for: an item's id, or a cell of the grid."""
    answer: Answer
    text: str
    rejection: str | None


def text_and_rejection(
    answer: Answer, source: str, origin: str, target: str, is_json: bool = True
) -> tuple[str, str | None]:
    """The translation, and the reason to reject it, if any."""
    status, said = content(answer)
    if status != "ok":
        return "", status
    if is_json:
        data = found.value if (found := json_in(said[max(said.find("{"), 0) :])) else None
        if not isinstance(data, dict) or not isinstance(data.get("translation"), str):
            return said, "empty" if not said else quality_checks.commentary(said) or "malformed"
        said = data["translation"]
    text = said.replace("\0", "").replace("\u200b", "").encode(errors="ignore").decode().strip()
    before, after = quality_checks.words(source), quality_checks.words(text)
    if not text or (before and not after):
        return text, "empty"
    kept = sum(word in before for word in after) / max(len(after), 1)
    # A name, or an "ok", is its own translation.
    if kept > 0.8 and (len(after) > 2 or quality_checks.wrong_language(text, target, origin)):
        return text, "untranslated"
    reason = (
        (quality_checks.commentary(text) if not quality_checks.commentary(source) else None)
        or quality_checks.wrong_language(text, target, origin)
        or (quality_checks.repetitive(text) if not quality_checks.repetitive(source) else None)
    )
    has_preamble = ":\n" in text and "\n" not in source  # As "Hier ist die Übersetzung:" has.
    if not reason and (has_preamble or len(text) > 2 * len(source) + 30):
        reason = "commentary"
    if not reason and len(text) < 0.5 * len(source) - 10 and target not in ("zh", "ja", "ko"):
        reason = "cut_off"
    return text, reason


def _is_shouted(text: str) -> bool:
    return sum(map(str.isupper, text)) > sum(map(str.islower, text))


def _without_unfaithful(
    attempts: list[Attempt], sources: dict[str, str], least: float
) -> list[Attempt]:
    """A weak model writes fluent text that says something else, which no other gate can see."""
    if not least or not (passed := [each for each in attempts if not each.rejection]):
        return attempts
    # On the CPU, since the translator may fill the card.
    fields = read_fields("detectors", "embedding")["encoder"]
    encoder = Embedders([Encoder(**fields, device="cpu", precision="float32")], Vectors())
    sides = ([sources[each.subject] for each in passed], [each.text for each in passed])
    # The encoder hardly knows words in capitals, and shouted texts are the emotional ones.
    lowered = ([text.lower() if _is_shouted(text) else text for text in texts] for texts in sides)
    a, b = (encoder.embed(texts, "").blocks[0] for texts in lowered)
    cosines = (a * b).sum(axis=1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1))
    unfaithful = {
        each.subject for each, cosine in zip(passed, cosines, strict=True) if cosine < least
    }
    return [
        replace(each, rejection="unfaithful") if each.subject in unfaithful else each
        for each in attempts
    ]


def translate(
    texts: dict[str, str], origin: str, spec: Translation, model: LanguageModel, chat: Chat
) -> list[Attempt] | None:
    """Every attempt at each text, by id, of which at most the last is accepted. None in a dry run
    that lacks answers.
    """
    template, attempts, waiting = Template("translate", spec.template), [], dict(texts)
    names = {"source": language_name(origin), "target": language_name(spec.to)}

    is_prompted = model.runner != "seq2seq"
    if spec.template and not is_prompted:
        raise UserError(f"{model.model} takes no prompt, so leave out the template.")

    def request(text: str, attempt: int) -> Request:
        if not is_prompted:  # It does not sample, so another try searches more widely.
            beams = min(_BEAMS_FOR_A_TRY**attempt, _MOST_BEAMS)
            return TranslationRequest(
                text, 40 + len(text), 0, 0, source=origin, target=spec.to, beams=beams
            )
        return Request(
            prompt=template.render(text=without_control_tokens(text), **names),
            max_tokens=model.answer_room(40 + len(text)),
            temperature=spec.temperature,
            seed=text_seed(f"{attempt}:{text}", spec.seed) % 2**31,
            schema=_SCHEMA,
        )

    for attempt in range(spec.tries):
        requests = [request(text, attempt) for text in waiting.values()]
        answers = chat.ask(requests, request(HARMLESS_TEXT, 0))
        if any(answer.finish_reason == UNASKED for answer in answers):
            return None
        new = [
            Attempt(
                item_id, answer, *text_and_rejection(answer, text, origin, spec.to, is_prompted)
            )
            for (item_id, text), answer in zip(waiting.items(), answers, strict=True)
        ]
        new = _without_unfaithful(new, texts, spec.least_similarity)
        attempts += new
        waiting = {each.subject: texts[each.subject] for each in new if each.rejection}
    return attempts
