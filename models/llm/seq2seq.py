"""Translation by a sequence-to-sequence model (Marian, NLLB, M2M-100 or T5), through CTranslate2.

It runs on the CPU, with 8-bit weights. Such models learn from single sentences and drop the rest of a
longer text, so each sentence is translated alone.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ...core.chat import Answer, Arrivals, Request, TranslationRequest
from ...core.errors import UserError, first_line
from ...corpora.languages import language_name
from ..hub import Pretrained
from .converted import converted

_TEXTS_IN_A_ROUND, _TOKENS_IN_A_BATCH, _LONGEST_SENTENCE = 512, 1024, 400
_BETWEEN_SENTENCES = re.compile(
    r"(\s*\n\s*|(?<=[.!?…])(?<!\b[A-Z]\.)(?<!\b[MDS][rst]\.)\s+(?![a-z]))"
)
# Emojis, emoticons and links: the vocabularies lack them, or the model would translate them.
_UNTRANSLATABLE = re.compile(
    r"(?:[\u2600-\u27bf\U0001f000-\U0001faff][\u200d\ufe0f]*)+|https?://\S*[\w/]"
    r"|(?<!\S)(?:</?3+|[:;=]['-]?[()DP/|]+)(?!\w)"
)
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class Direction:
    """How a model is told the languages."""

    instruction: str = ""
    """It goes before each sentence."""
    source_token: str | None = None
    target_token: str | None = None
    """It starts the translation."""


def direction_of(
    spec: Pretrained, config: Any, tokenizer: Any, source: str, target: str
) -> Direction:
    """Returns how the model is asked for this pair of languages, or refuses a pair that it lacks."""
    import langcodes

    refusal = UserError(f"{spec.model} does not translate from '{source}' to '{target}'.")
    if config.model_type == "t5":
        tasks = getattr(config, "task_specific_params", None) or {}
        if tasks and f"translation_{source}_to_{target}" not in tasks:
            pairs = [t.removeprefix("translation_").replace("_", " ") for t in tasks if "_to_" in t]
            raise UserError(f"{refusal} It knows: {', '.join(pairs)}.")
        usual = f"translate {language_name(source)} to {language_name(target)}: "
        return Direction(tasks[f"translation_{source}_to_{target}"]["prefix"] if tasks else usual)
    vocabulary = tokenizer.get_vocab()
    tags = [langcodes.Language.get(code).maximize() for code in (source, target)]
    if config.model_type == "m2m_100":
        forms = ([f"{tag.to_alpha3()}_{tag.script}", f"__{tag.language}__"] for tag in tags)
        tokens = [next((form for form in own if form in vocabulary), None) for own in forms]
        if None in tokens:
            raise refusal
        return Direction("", *tokens)
    if config.model_type != "marian":
        raise UserError(f"{spec.model} is not a Marian, NLLB, M2M-100 or T5 model.")
    # A Marian model names one language for each side, or a family such as roa.
    for named, tag in zip((tokenizer.source_lang, tokenizer.target_lang), tags, strict=True):
        if named and len(named) == 2 and named != tag.language:
            raise refusal
    if not any(token.startswith(">>") and token.endswith("<<") for token in vocabulary):
        return Direction()
    codes = ["pob", "pt_BR", "pt_br"] * (target == "pt") + [tags[1].to_alpha3(), target]
    if code := next((each for each in codes if f">>{each}<<" in vocabulary), None):
        return Direction(f">>{code}<< ")
    raise refusal


def _convert(spec: Pretrained, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoModelForSeq2SeqLM

    class Converter(TransformersConverter):
        def load_model(self, model_class: Any, model_name_or_path: str, **options: Any) -> Any:
            return spec.load_part(AutoModelForSeq2SeqLM, dtype="float32")

    try:
        source = str(spec.file("config.json").parent) if spec.is_local else spec.model
        Converter(source, revision=spec.revision).convert(str(folder), quantization="int8")
    except ValueError as error:
        raise UserError(f"{spec.model} cannot be converted: {first_line(error)}") from None


class Seq2Seq:
    """A `Backend` for `TranslationRequest`s. A text's translation does not depend on its batch."""

    def __init__(self, spec: Pretrained) -> None:
        import ctranslate2
        import torch
        from transformers import AutoConfig, AutoTokenizer

        config, self.tokenizer = spec.load_part(AutoConfig), spec.load_part(AutoTokenizer)
        self.direction = cache(partial(direction_of, spec, config, self.tokenizer))
        folder = converted(spec, "ctranslate2", "int8", partial(_convert, spec))
        self.translator = ctranslate2.Translator(
            str(folder), compute_type="auto", inter_threads=torch.get_num_threads(), intra_threads=1
        )

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[Arrivals]:
        """Yields the translations a round at a time. In a round, sentences are batched by length."""
        for _, alike in groupby(enumerate(requests), lambda each: _settings(each[1])):
            while chosen := list(islice(alike, _TEXTS_IN_A_ROUND)):
                indices, own = zip(*chosen, strict=True)
                yield list(zip(indices, self._translated(own), strict=True))

    def _tokens(self, sentence: str, direction: Direction) -> list[str]:
        if direction.source_token:
            pieces = self.tokenizer.tokenize(sentence)
            return [direction.source_token, *pieces, self.tokenizer.eos_token]
        ids = self.tokenizer.encode(direction.instruction + sentence)
        return self.tokenizer.convert_ids_to_tokens(ids)

    def _translated(self, requests: Sequence[Request]) -> list[Answer]:
        source, target, beams = _settings(requests[0])
        direction = self.direction(source, target)
        parts = [_parts_of(request.prompt) for request in requests]
        sentences = dict.fromkeys(s for own in parts for s in own[::2] if _LETTER.search(s))
        tokens = {sentence: self._tokens(sentence, direction) for sentence in sentences}
        written = self._decoded(
            {s: t for s, t in tokens.items() if len(t) <= _LONGEST_SENTENCE}, direction, beams
        )

        def answer(own: list[str]) -> Answer:
            asked = [sentence for sentence in own[::2] if sentence in tokens]
            if any(sentence not in written for sentence in asked):
                return Answer("", "too_long")
            is_cut = any(len(written[s]) > _room(len(tokens[s])) for s in asked)
            pieces = list(own)
            pieces[::2] = [self._text(written[s]) if s in written else s for s in own[::2]]
            text = re.sub(r" +(?=\s)", "", "".join(pieces)).strip()
            read, wrote = (sum(len(each[s]) for s in asked) for each in (tokens, written))
            return Answer(text, "length" if is_cut else "stop", read, wrote)

        return list(map(answer, parts))

    def _decoded(
        self, tokens: dict[str, list[str]], direction: Direction, beams: int
    ) -> dict[str, list[str]]:
        """Returns each sentence's translation as tokens."""
        start = [direction.target_token] if direction.target_token else []
        results, by_length = [], sorted(tokens, key=lambda sentence: len(tokens[sentence]))
        # A sentence that repeats itself must not run on for as long as the longest one may.
        for room, alike in groupby(by_length, lambda sentence: _room(len(tokens[sentence]))):
            batch = [tokens[sentence] for sentence in alike]
            results += self.translator.translate_batch(
                batch,
                [start] * len(batch) if start else None,
                max_batch_size=_TOKENS_IN_A_BATCH,
                batch_type="tokens",
                beam_size=beams,
                max_decoding_length=room + len(start) + 1,
                disable_unk=True,
                asynchronous=True,
            )
        hypotheses = (each.result().hypotheses[0][len(start) :] for each in results)
        return dict(zip(by_length, hypotheses, strict=True))

    def _text(self, tokens: list[str]) -> str:
        return self.tokenizer.convert_tokens_to_string(tokens).strip()


def _parts_of(text: str) -> list[str]:
    """Returns sentences and, between them, what is kept as it is. Whatever cannot be translated
    moves to the end of its sentence, unless it opens it.
    """
    pieces, parts = _BETWEEN_SENTENCES.split(text), []
    for sentence, gap in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        while opening := _UNTRANSLATABLE.match(sentence):
            parts, sentence = [*parts, "", f"{opening[0]} "], sentence[opening.end() :].lstrip()
        kept = "".join(f" {each}" for each in _UNTRANSLATABLE.findall(sentence))
        parts += [" ".join(_UNTRANSLATABLE.sub(" ", sentence).split()), kept + gap]
    return parts


def _room(tokens: int) -> int:
    """Returns how many tokens a sentence's translation may have: two to four times its own."""
    return min(max(2 ** (2 * tokens).bit_length(), 32), 500)


def _settings(request: Request) -> tuple[str, str, int]:
    assert isinstance(request, TranslationRequest)
    return request.source, request.target, request.beams
