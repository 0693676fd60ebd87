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

from ...core.chat import Answer, IndexedAnswers, Request, TranslationRequest
from ...core.errors import UserError, first_line
from ...corpora.languages import language_name
from ..hub import Pretrained
from .conversion import convert_once

_TEXTS_PER_ROUND = 512
_TOKENS_PER_BATCH = 1024
_MAX_SENTENCE_TOKENS = 400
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
    """How a model is told the source and target languages."""

    instruction: str = ""
    """Text that goes before each sentence."""
    source_token: str | None = None
    """The token that starts the input."""
    target_token: str | None = None
    """The token that starts the translation."""


def _find_direction(
    spec: Pretrained, config: Any, tokenizer: Any, source: str, target: str
) -> Direction:
    """Return how to ask the model for a pair of languages. Raise `UserError` if it lacks the pair."""
    refusal = f"{spec.model} does not translate from '{source}' to '{target}'."
    if config.model_type == "t5":
        return _t5_direction(config, source, target, refusal)
    if config.model_type == "m2m_100":  # NLLB has this type too.
        direction = _m2m_direction(tokenizer, source, target)
    elif config.model_type == "marian":
        direction = _marian_direction(tokenizer, source, target)
    else:
        raise UserError(f"{spec.model} is not a Marian, NLLB, M2M-100 or T5 model.")
    if not direction:
        raise UserError(refusal)
    return direction


def _t5_direction(config: Any, source: str, target: str, refusal: str) -> Direction:
    """Return T5's instruction: from its list of tasks or, if it has none, in the usual words."""
    tasks = getattr(config, "task_specific_params", None)
    if not tasks:
        return Direction(f"translate {language_name(source)} to {language_name(target)}: ")
    task = f"translation_{source}_to_{target}"
    if task not in tasks:
        pairs = [
            name.removeprefix("translation_").replace("_", " ") for name in tasks if "_to_" in name
        ]
        raise UserError(f"{refusal} It knows: {', '.join(pairs)}.")
    return Direction(tasks[task]["prefix"])


def _m2m_direction(tokenizer: Any, source: str, target: str) -> Direction | None:
    """Return the language tokens of NLLB (por_Latn) or M2M-100 (__pt__), if it has both."""
    vocabulary = tokenizer.get_vocab()

    def language_token(code: str) -> str | None:
        tag = _language_tag(code)
        candidates = (f"{tag.to_alpha3()}_{tag.script}", f"__{tag.language}__")
        return next((token for token in candidates if token in vocabulary), None)

    source_token = language_token(source)
    target_token = language_token(target)
    if not source_token or not target_token:
        return None
    return Direction(source_token=source_token, target_token=target_token)


def _marian_direction(tokenizer: Any, source: str, target: str) -> Direction | None:
    """Return a Marian model's direction, with a code such as >>pob<< if it has several targets."""
    # It names one language for each side, or a family such as roa.
    for declared, wanted in ((tokenizer.source_lang, source), (tokenizer.target_lang, target)):
        if declared and len(declared) == 2 and declared != _language_tag(wanted).language:
            return None
    vocabulary = tokenizer.get_vocab()
    if not any(token.startswith(">>") and token.endswith("<<") for token in vocabulary):
        return Direction()
    brazilian_codes = ["pob", "pt_BR", "pt_br"] if target == "pt" else []
    for code in [*brazilian_codes, _language_tag(target).to_alpha3(), target]:
        if f">>{code}<<" in vocabulary:
            return Direction(f">>{code}<< ")
    return None


def _language_tag(code: str) -> Any:
    """Return a language code as a tag with its most likely script."""
    import langcodes

    return langcodes.Language.get(code).maximize()


def _convert(spec: Pretrained, folder: Path) -> None:
    """Write the model to a folder in CTranslate2's format, with 8-bit weights."""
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

        config = spec.load_part(AutoConfig)
        self.tokenizer = spec.load_part(AutoTokenizer)
        self.direction = cache(partial(_find_direction, spec, config, self.tokenizer))
        folder = convert_once(spec, "ctranslate2", "int8", partial(_convert, spec))
        self.translator = ctranslate2.Translator(
            str(folder), compute_type="auto", inter_threads=torch.get_num_threads(), intra_threads=1
        )

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[IndexedAnswers]:
        """Yield the translations a round at a time. In a round, sentences are batched by length."""
        for _, group in groupby(enumerate(requests), lambda pair: _settings(pair[1])):
            while this_round := list(islice(group, _TEXTS_PER_ROUND)):
                indices, round_requests = zip(*this_round, strict=True)
                yield list(zip(indices, self._translate_texts(round_requests), strict=True))

    def _translate_texts(self, requests: Sequence[Request]) -> list[Answer]:
        """Translate requests with the same settings. A repeated sentence is translated once."""
        source, target, beams = _settings(requests[0])
        direction = self.direction(source, target)
        texts = [_split_segments(request.prompt) for request in requests]
        inputs: dict[str, list[str]] = {}
        for segments in texts:
            for sentence, _ in segments:
                if sentence not in inputs and _LETTER.search(sentence):
                    inputs[sentence] = self._tokenize(sentence, direction)
        fitting = {
            sentence: tokens
            for sentence, tokens in inputs.items()
            if len(tokens) <= _MAX_SENTENCE_TOKENS
        }
        outputs = self._translate_sentences(fitting, direction, beams)
        return [self._assemble(segments, inputs, outputs) for segments in texts]

    def _tokenize(self, sentence: str, direction: Direction) -> list[str]:
        if direction.source_token:
            pieces = self.tokenizer.tokenize(sentence)
            return [direction.source_token, *pieces, self.tokenizer.eos_token]
        ids = self.tokenizer.encode(direction.instruction + sentence)
        return self.tokenizer.convert_ids_to_tokens(ids)

    def _translate_sentences(
        self, inputs: dict[str, list[str]], direction: Direction, beams: int
    ) -> dict[str, list[str]]:
        """Return the tokens of each sentence's translation, given the tokens of each sentence."""
        target_prefix = [direction.target_token] if direction.target_token else []
        by_length = sorted(inputs, key=lambda sentence: len(inputs[sentence]))
        results = []
        # A sentence that repeats itself must not run on for as long as the longest one may.
        for limit, group in groupby(by_length, lambda sentence: _output_limit(inputs[sentence])):
            batch = [inputs[sentence] for sentence in group]
            results += self.translator.translate_batch(
                batch,
                [target_prefix] * len(batch) if target_prefix else None,
                max_batch_size=_TOKENS_PER_BATCH,
                batch_type="tokens",
                beam_size=beams,
                max_decoding_length=limit + len(target_prefix) + 1,
                disable_unk=True,
                asynchronous=True,
            )
        hypotheses = (pending.result().hypotheses[0][len(target_prefix) :] for pending in results)
        return dict(zip(by_length, hypotheses, strict=True))

    def _assemble(
        self,
        segments: list[tuple[str, str]],
        inputs: dict[str, list[str]],
        outputs: dict[str, list[str]],
    ) -> Answer:
        """Join one text's translated sentences, and the parts that were kept, into its answer."""
        sentences = [sentence for sentence, _ in segments if sentence in inputs]
        if any(sentence not in outputs for sentence in sentences):
            return Answer("", "too_long")
        pieces = []
        for sentence, verbatim in segments:
            if sentence in outputs:
                sentence = self.tokenizer.convert_tokens_to_string(outputs[sentence]).strip()
            pieces += [sentence, verbatim]
        is_cut_off = any(
            len(outputs[sentence]) > _output_limit(inputs[sentence]) for sentence in sentences
        )
        return Answer(
            text=re.sub(r" +(?=\s)", "", "".join(pieces)).strip(),
            finish_reason="length" if is_cut_off else "stop",
            prompt_tokens=sum(len(inputs[sentence]) for sentence in sentences),
            completion_tokens=sum(len(outputs[sentence]) for sentence in sentences),
        )


def _split_segments(text: str) -> list[tuple[str, str]]:
    """Split a text into pairs: a sentence to translate, and what follows it verbatim.

    Emojis, emoticons and links move to the end of their sentence, unless they open it.
    """
    pieces = _BETWEEN_SENTENCES.split(text)
    separators = [*pieces[1::2], ""]
    segments = []
    for sentence, separator in zip(pieces[::2], separators, strict=True):
        while opening := _UNTRANSLATABLE.match(sentence):
            segments.append(("", f"{opening[0]} "))
            sentence = sentence[opening.end() :].lstrip()
        untranslatable = "".join(f" {piece}" for piece in _UNTRANSLATABLE.findall(sentence))
        words = _UNTRANSLATABLE.sub(" ", sentence).split()
        segments.append((" ".join(words), untranslatable + separator))
    return segments


def _output_limit(input_tokens: list[str]) -> int:
    """Return how many tokens a sentence's translation may have: two to four times its own."""
    power_of_two = 2 ** (2 * len(input_tokens)).bit_length()
    return min(max(power_of_two, 32), 500)


def _settings(request: Request) -> tuple[str, str, int]:
    """Return what the requests of a round must share: both languages and the beam size."""
    assert isinstance(request, TranslationRequest)
    return request.source, request.target, request.beams
