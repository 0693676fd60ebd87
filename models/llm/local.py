"""A model in this process, through transformers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from ...core.chat import Answer, Arrivals, Request
from ...core.errors import UserError
from ..encoders.devices import is_out_of_memory, placed, working_type
from .label_scoring import LabelScorer
from .model import LanguageModel
from .sampling import SeededSampling


class Local:
    def __init__(self, spec: LanguageModel) -> None:
        device = spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        if not self.tokenizer.chat_template:
            raise UserError(
                f"{spec.model} has no chat template. Use its instruction-tuned version."
            )
        precision = working_type(spec.own_precision, device)
        if precision == torch.float16:  # Models that were trained in bfloat16 overflow in it.
            precision = "auto"
        self.model = placed(spec.load_part(AutoModelForCausalLM, dtype=precision), device).eval()
        self.context = getattr(self.model.config, "max_position_embeddings", spec.max_model_len)
        self.batch_size = spec.concurrency
        ends = self.model.generation_config.eos_token_id
        self.ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {
            None
        }
        # Its own defaults, such as a repetition penalty, would differ from what a server is sent.
        self.model.generation_config = GenerationConfig(
            eos_token_id=list(self.ends), pad_token_id=self.tokenizer.eos_token_id
        )
        self.scorer = LabelScorer(self.model, self.tokenizer)
        self.prefix = self.scorer.prefix  # Scoring and generating share one cache.

    @property
    def _attends_to_everything(self) -> bool:
        """Whether padding may stand inside a prompt. A sliding window would count it."""
        config = self.model.config.get_text_config()
        if kinds := getattr(config, "layer_types", None):
            return set(kinds) == {"full_attention"}
        return config.model_type == "llama"

    def tokens(self, prompt: str, answer_start: str = "") -> list[int]:
        """The template writes its own start token, so the tokenizer must not add another."""
        messages = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        return self.tokenizer.encode(text + answer_start, add_special_tokens=False)

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[Arrivals]:
        waiting = enumerate(requests)
        while batch := list(islice(waiting, self.batch_size)):
            found = self._within_memory([request for _, request in batch])
            yield [(index, answer) for (index, _), answer in zip(batch, found, strict=True)]

    def _within_memory(self, requests: Sequence[Request]) -> list[Answer]:
        """Answers a batch, in halves if it does not fit."""
        try:
            return self._answered(requests)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, since its traceback keeps the failed batch's tensors alive.
        if len(requests) == 1:
            raise UserError(f"One prompt fills the memory of {self.model.device}.")
        half = self.batch_size = len(requests) // 2
        return self._within_memory(requests[:half]) + self._within_memory(requests[half:])

    def _answered(self, requests: Sequence[Request]) -> list[Answer]:
        prompts = [self.tokens(request.prompt, _answer_start(request)) for request in requests]
        answers = [Answer("", "too_long")] * len(requests)
        fitting = [
            i for i, r in enumerate(requests) if len(prompts[i]) + r.max_tokens <= self.context
        ]
        for options in {requests[i].choices for i in fitting}:
            rows = [i for i in fitting if requests[i].choices == options]
            chosen = [prompts[i] for i in rows]
            with torch.inference_mode():
                found = (
                    self.scorer.answers(chosen, options)
                    if options
                    else self._generated(chosen, [requests[i] for i in rows])
                )
            for row, answer in zip(rows, found, strict=True):
                answers[row] = answer
        return answers

    def _generated(self, prompts: list[list[int]], requests: list[Request]) -> list[Answer]:
        width, device, end = max(map(len, prompts)), self.model.device, self.tokenizer.eos_token_id
        shared, cached = 0, {}
        if self._attends_to_everything:
            self.prefix.fit(prompts)
            if shared := len(self.prefix.tokens):
                cached = {"cache": self.prefix.repeated(len(prompts))}
        # The padding stands after the shared start, so that one cache serves every prompt.
        padded = [p[:shared] + [end] * (width - len(p)) + p[shared:] for p in prompts]
        mask = [[1] * shared + [0] * (width - len(p)) + [1] * (len(p) - shared) for p in prompts]
        output = self.model.generate(
            input_ids=torch.tensor(padded, device=device),
            attention_mask=torch.tensor(mask, device=device),
            max_new_tokens=max(request.max_tokens for request in requests),
            do_sample=False,
            logits_processor=[SeededSampling(requests, width, self.tokenizer)],
            **cached,
        )
        answers = []
        for prompt, request, row in zip(prompts, requests, output[:, width:].tolist(), strict=True):
            row = row[: request.max_tokens]
            length = next((at for at, token in enumerate(row) if token in self.ends), len(row))
            text = _answer_start(request) + self.tokenizer.decode(row[:length])
            ended = length < len(row)
            answers.append(Answer(text, "stop" if ended else "length", len(prompt), length + ended))
        return answers


def _answer_start(request: Request) -> str:
    """No grammar holds a local model to a schema, so it is handed the opening of the object."""
    return f'{{"{next(iter(request.schema["properties"]))}": "' if request.schema else ""
