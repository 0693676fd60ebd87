"""Translation by a sequence-to-sequence model."""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from affectbench.core.chat import Answer, Request
from affectbench.generation.request import Translation
from affectbench.generation.translation import translate
from affectbench.models.hub import Pretrained
from affectbench.models.llm.seq2seq import Direction, Seq2Seq
from affectbench.models.registry import detector_spec
from harness import Row, texts_of, timed

_BATCH_SIZE = 32


class TimedChat:
    """A chat that times its translator alone, without the quality checks."""

    def __init__(self, translator: Seq2Seq) -> None:
        self.translator = translator
        self.seconds = 0.0

    def ask(self, requests: Sequence[Request], harmless: Request) -> list[Answer]:
        """Return the translator's answers in order."""
        batches, self.seconds = timed(lambda: list(self.translator.answers(requests, harmless)))
        answers = {index: answer for batch in batches for index, answer in batch}
        return [answers[index] for index in range(len(requests))]


class TransformersSeq2Seq(Seq2Seq):
    """Translates the same sentences, sorted by length, with transformers' `generate`."""

    def __init__(self, spec: Pretrained) -> None:
        super().__init__(spec)
        self.model = spec.load_part(AutoModelForSeq2SeqLM)
        self.tokenizer = spec.load_part(AutoTokenizer)

    def _translate_sentences(
        self, inputs: dict[str, list[str]], direction: Direction, beams: int
    ) -> dict[str, list[str]]:
        by_length = sorted(inputs, key=lambda sentence: len(inputs[sentence]))
        outputs = {}
        for start in range(0, len(by_length), _BATCH_SIZE):
            sentences = by_length[start : start + _BATCH_SIZE]
            ids = [self.tokenizer.convert_tokens_to_ids(inputs[sentence]) for sentence in sentences]
            batch = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt")
            with torch.inference_mode():
                rows = self.model.generate(**batch, max_new_tokens=2 * len(ids[-1]))
            for sentence, row in zip(sentences, rows.tolist(), strict=True):
                outputs[sentence] = self.tokenizer.convert_ids_to_tokens(row, True)
        return outputs


def translating() -> Iterator[Row]:
    """Time `t5-small` through CTranslate2 against transformers."""
    # Under any other name, the override would leave both sides with the same translator.
    assert hasattr(Seq2Seq, "_translate_sentences")
    spec = detector_spec("t5-small")
    texts = texts_of("goemotions-paper", 300)
    translation = Translation(corpus="", model=spec.name, to="de", tries=1)

    def seconds_and_accepted_share(translator: Seq2Seq) -> tuple[float, float]:
        chat = TimedChat(translator)
        attempts = translate({text: text for text in texts}, "en", translation, spec, chat)
        return chat.seconds, sum(not attempt.rejection for attempt in attempts) / len(texts)

    seconds, accepted = seconds_and_accepted_share(Seq2Seq(spec))
    their_seconds, their_accepted = seconds_and_accepted_share(TransformersSeq2Seq(spec))
    speed = f"{len(texts) / seconds:.0f} texts a second"
    yield Row(
        "Translating with `t5-small`, against transformers' `generate()`",
        their_seconds / seconds,
        2,
        f"{accepted:.1%} accepted against {their_accepted:.1%}; {speed}",
        accepted >= their_accepted - 0.02,
    )
