"""A model in this process, through transformers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from ...core.chat import Answer, Arrivals, Request
from ...core.errors import UserError
from ..encoders.batching import is_out_of_memory
from .label_scoring import LabelScorer
from .model import LanguageModel


class Local:
    def __init__(self, spec: LanguageModel) -> None:
        device = spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        if not self.tokenizer.chat_template:
            raise UserError(
                f"{spec.model} has no chat template. Use its instruction-tuned version."
            )
        # Most checkpoints are in bfloat16, which is several times slower on most CPUs.
        precision = "float32" if device.type == "cpu" else "auto"
        self.model = spec.load_part(AutoModelForCausalLM, dtype=precision).to(device).eval()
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
            found = self._answered([request for _, request in batch])
            yield [(index, answer) for (index, _), answer in zip(batch, found, strict=True)]

    def _answered(self, requests: Sequence[Request]) -> list[Answer]:
        prompts = [self.tokens(request.prompt, _answer_start(request)) for request in requests]
        answers = [Answer("", "too_long")] * len(requests)
        fitting = [
            i for i, r in enumerate(requests) if len(prompts[i]) + r.max_tokens <= self.context
        ]
        for options in {requests[i].choices for i in fitting}:
            rows = [i for i in fitting if requests[i].choices == options]
            chosen = [prompts[i] for i in rows]
            try:
                with torch.inference_mode():
                    found = (
                        self.scorer.answers(chosen, options)
                        if options
                        else self._generated(chosen, [requests[i] for i in rows])
                    )
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(requests) == 1:
                    raise
                half = self.batch_size = len(requests) // 2
                return self._answered(requests[:half]) + self._answered(requests[half:])
            for row, answer in zip(rows, found, strict=True):
                answers[row] = answer
        return answers

    def _generated(self, prompts: list[list[int]], requests: list[Request]) -> list[Answer]:
        width, device, end = max(map(len, prompts)), self.model.device, self.tokenizer.eos_token_id
        output = self.model.generate(
            input_ids=torch.tensor([[end] * (width - len(p)) + p for p in prompts], device=device),
            attention_mask=torch.tensor(
                [[0] * (width - len(p)) + [1] * len(p) for p in prompts], device=device
            ),
            max_new_tokens=max(request.max_tokens for request in requests),
            do_sample=False,
            logits_processor=[_SeededSampling(requests, width, self.tokenizer)],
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


class _SeededSampling:
    """Samples each row with its own generator (the Gumbel trick), so batching changes nothing."""

    def __init__(self, requests: list[Request], prompt_width: int, tokenizer: Any) -> None:
        self.requests, self.prompt_width, self.tokenizer = requests, prompt_width, tokenizer
        self.generators = [torch.Generator().manual_seed(request.seed) for request in requests]

    def __call__(self, input_ids: Any, scores: torch.Tensor) -> torch.Tensor:
        each = zip(
            input_ids[:, self.prompt_width :], scores, self.requests, self.generators, strict=True
        )
        for written, row, request, generator in each:
            closed = request.schema and re.search(
                r'(?<!\\)"\s*\}', self.tokenizer.decode(written[-4:])
            )
            if closed or len(written) >= request.max_tokens:
                row[self.tokenizer.eos_token_id] = torch.inf
            elif request.temperature:
                noise = torch.rand(len(row), generator=generator).to(row.device)
                row -= request.temperature * (-noise.log()).log()
        return scores
