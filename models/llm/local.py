"""Running a causal language model in this process, through transformers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from ...core.chat import Answer, IndexedAnswers, Request
from ...core.errors import UserError
from ..encoders.devices import compute_dtype, is_out_of_memory, move_to_device
from .label_scoring import LabelScorer
from .model import LanguageModel
from .sampling import SeededSampling


class Local:
    """A `Backend` that generates answers, or scores labels, a batch at a time."""

    def __init__(self, spec: LanguageModel) -> None:
        device = spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        if not self.tokenizer.chat_template:
            raise UserError(
                f"{spec.model} has no chat template. Use its instruction-tuned version."
            )
        precision = compute_dtype(spec.local_precision, device)
        if precision == torch.float16:  # Models that were trained in bfloat16 overflow in it.
            precision = "auto"
        self.model = move_to_device(
            spec.load_part(AutoModelForCausalLM, dtype=precision), device
        ).eval()
        self.context_length = getattr(
            self.model.config, "max_position_embeddings", spec.max_model_len
        )
        self.batch_size = spec.concurrency
        model_ends = self.model.generation_config.eos_token_id
        if not isinstance(model_ends, list):
            model_ends = [model_ends]
        self.end_tokens = {self.tokenizer.eos_token_id, *model_ends} - {None}
        # Its own defaults, such as a repetition penalty, would differ from what a server is sent.
        self.model.generation_config = GenerationConfig(
            eos_token_id=list(self.end_tokens), pad_token_id=self.tokenizer.eos_token_id
        )
        self.scorer = LabelScorer(self.model, self.tokenizer)
        self.prefix = self.scorer.prefix  # Scoring and generating share one cache.

    @property
    def _has_full_attention(self) -> bool:
        """Whether padding may stand inside a prompt. A sliding window would count it."""
        config = self.model.config.get_text_config()
        layer_types = getattr(config, "layer_types", None)
        if layer_types:
            return set(layer_types) == {"full_attention"}
        return config.model_type == "llama"

    def tokens(self, prompt: str, answer_start: str = "") -> list[int]:
        """Return the token ids of a prompt in the chat template, followed by `answer_start`."""
        messages = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        # The template writes its own start token, so the tokenizer must not add another.
        return self.tokenizer.encode(text + answer_start, add_special_tokens=False)

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[IndexedAnswers]:
        """Yield the answers of one batch at a time."""
        waiting = enumerate(requests)
        while batch := list(islice(waiting, self.batch_size)):
            answers = self._answer_within_memory([request for _, request in batch])
            yield [(index, answer) for (index, _), answer in zip(batch, answers, strict=True)]

    def _answer_within_memory(self, requests: Sequence[Request]) -> list[Answer]:
        """Answer a batch. If it does not fit in memory, halve it and all later batches."""
        try:
            return self._answer_batch(requests)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, since its traceback keeps the failed batch's tensors alive.
        if len(requests) == 1:
            raise UserError(f"One prompt fills the memory of {self.model.device}.")
        half = len(requests) // 2
        self.batch_size = half
        first_half = self._answer_within_memory(requests[:half])
        return first_half + self._answer_within_memory(requests[half:])

    def _answer_batch(self, requests: Sequence[Request]) -> list[Answer]:
        """Score the requests that have choices, and generate for the rest, if they fit."""
        prompts = [self.tokens(request.prompt, _answer_start(request)) for request in requests]
        answers = [Answer("", "too_long")] * len(requests)
        rows_by_choices: dict[tuple[str, ...], list[int]] = {}
        for row, request in enumerate(requests):
            if len(prompts[row]) + request.max_tokens <= self.context_length:
                rows_by_choices.setdefault(request.choices, []).append(row)
        for choices, rows in rows_by_choices.items():
            group_prompts = [prompts[row] for row in rows]
            with torch.inference_mode():
                if choices:
                    group_answers = self.scorer.answers(group_prompts, choices)
                else:
                    group_answers = self._generate(group_prompts, [requests[row] for row in rows])
            for row, answer in zip(rows, group_answers, strict=True):
                answers[row] = answer
        return answers

    def _generate(self, prompts: list[list[int]], requests: list[Request]) -> list[Answer]:
        """Generate for tokenized prompts, reusing their common prefix where the model allows it."""
        prefix_length = 0
        cache_argument = {}
        if self._has_full_attention:
            self.prefix.fit(prompts)
            prefix_length = len(self.prefix.tokens)
            if prefix_length:
                cache_argument = {"cache": self.prefix.repeated(len(prompts))}

        # The padding stands after the common prefix, so that one cache serves every prompt.
        width = max(map(len, prompts))
        padded = []
        mask = []
        for prompt in prompts:
            prefix, suffix = prompt[:prefix_length], prompt[prefix_length:]
            padding = [self.tokenizer.eos_token_id] * (width - len(prompt))
            padded.append(prefix + padding + suffix)
            mask.append([1] * len(prefix) + [0] * len(padding) + [1] * len(suffix))

        output = self.model.generate(
            input_ids=torch.tensor(padded, device=self.model.device),
            attention_mask=torch.tensor(mask, device=self.model.device),
            max_new_tokens=max(request.max_tokens for request in requests),
            do_sample=False,
            logits_processor=[SeededSampling(requests, width, self.tokenizer)],
            **cache_argument,
        )
        rows = zip(prompts, requests, output[:, width:].tolist(), strict=True)
        return [self._decode(tokens, request, len(prompt)) for prompt, request, tokens in rows]

    def _decode(self, tokens: list[int], request: Request, prompt_tokens: int) -> Answer:
        """Turn generated tokens into an answer, up to the first end token or the request's limit."""
        tokens = tokens[: request.max_tokens]
        ends = (position for position, token in enumerate(tokens) if token in self.end_tokens)
        length = next(ends, len(tokens))
        has_ended = length < len(tokens)
        return Answer(
            text=_answer_start(request) + self.tokenizer.decode(tokens[:length]),
            finish_reason="stop" if has_ended else "length",
            prompt_tokens=prompt_tokens,
            completion_tokens=length + 1 if has_ended else length,
        )


def _answer_start(request: Request) -> str:
    """Return the opening of the JSON object that a request asks for, if it asks for one.

    No grammar holds a local model to a schema, so its answer is started for it.
    """
    if not request.schema:
        return ""
    first_key = next(iter(request.schema["properties"]))
    return f'{{"{first_key}": "'
