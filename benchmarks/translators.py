"""Translation by a sequence-to-sequence model."""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from affectbench.core.chat import Answer, Request
from affectbench.generation.request import Translation
from affectbench.generation.translation import translate
from affectbench.models.llm.seq2seq import Seq2Seq
from affectbench.models.registry import detector_spec
from harness import Row, texts_of, timed

_BATCH = 32


class Timed:
    """A chat that times its translator, and not the gates."""

    def __init__(self, translator: object) -> None:
        self.translator, self.seconds = translator, 0.0

    def ask(self, requests: Sequence[Request], harmless: Request) -> list[Answer]:
        batches, self.seconds = timed(lambda: list(self.translator.answers(requests, harmless)))
        found = dict(each for batch in batches for each in batch)
        return [found[at] for at in range(len(requests))]


class WithGenerate(Seq2Seq):
    """The same sentences, sorted by length, through transformers."""

    def __init__(self, spec: object) -> None:
        super().__init__(spec)
        self.model, self.tokenizer = map(spec.load_part, (AutoModelForSeq2SeqLM, AutoTokenizer))

    def _decoded(self, tokens: dict[str, list[str]], *_: object) -> dict[str, list[str]]:
        ordered, written = sorted(tokens, key=lambda sentence: len(tokens[sentence])), {}
        for start in range(0, len(ordered), _BATCH):
            sentences = ordered[start : start + _BATCH]
            ids = [self.tokenizer.convert_tokens_to_ids(tokens[each]) for each in sentences]
            batch = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt")
            with torch.inference_mode():
                rows = self.model.generate(**batch, max_new_tokens=2 * len(ids[-1]))
            for sentence, row in zip(sentences, rows.tolist(), strict=True):
                written[sentence] = self.tokenizer.convert_ids_to_tokens(row, True)
        return written


def translating() -> Iterator[Row]:
    spec, texts = detector_spec("t5-small"), texts_of("goemotions-paper", 300)
    asked, sides = Translation(corpus="", model=spec.name, to="de", tries=1), []
    for chat in (Timed(Seq2Seq(spec)), Timed(WithGenerate(spec))):
        attempts = translate({text: text for text in texts}, "en", asked, spec, chat)
        sides.append((chat.seconds, sum(not each.rejection for each in attempts) / len(texts)))
    (seconds, accepted), (their_seconds, theirs) = sides
    said = (
        f"{accepted:.1%} accepted against {theirs:.1%}; {len(texts) / seconds:.0f} texts a second"
    )
    name = "Translating with `t5-small`, against transformers' `generate()`"
    yield Row(name, their_seconds / seconds, 2, said, accepted >= theirs - 0.02)
