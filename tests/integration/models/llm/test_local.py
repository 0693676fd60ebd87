import weakref
from dataclasses import replace

import pytest
import torch

from affectbench.core.chat import Request
from affectbench.models.llm.local import Local
from affectbench.models.llm.sampling import gumbel
from affectbench.models.registry import detector_spec

PROMPTS = [
    f"Name the emotion of this text: {text}" for text in ("I won!", "My dog died last night.", "")
]


@pytest.fixture(scope="module")
def local():
    return Local(detector_spec("smollm-135m"))


def ask(local, requests):
    return [answer for batch in local.answers(requests, requests[0]) for _, answer in batch]


@pytest.mark.parametrize("choices", [("joy", "disappointment", "disapproval"), ("1", "10", "2")])
def test_label_scoring_equals_a_plain_forward_pass(local, choices):
    requests = [Request(prompt, 8, 0, 0, choices=choices) for prompt in PROMPTS]
    end = [local.tokenizer.eos_token_id] if "10" in choices else []
    for request, together in zip(requests, ask(local, requests), strict=True):
        prompt, sums = local.tokens(request.prompt), []
        for choice in choices:
            label = local.tokenizer.encode(choice) + end
            with torch.inference_mode():
                logits = local.model(torch.tensor([prompt + label])).logits[0, len(prompt) - 1 : -1]
            sums.append(logits.log_softmax(1)[range(len(label)), label].sum())
        expected = pytest.approx(torch.stack(sums).softmax(0).tolist(), rel=1e-2, abs=1e-5)
        assert together.likelihoods == expected
        assert ask(local, [request])[0].likelihoods == expected


def test_sampling_depends_on_the_seed_and_not_on_the_batch(local):
    requests = [Request(prompt, 6 + n, 1.0, n) for n, prompt in enumerate(PROMPTS)]
    together = ask(local, requests)
    assert together == [ask(local, [request])[0] for request in requests]
    assert together != ask(local, [replace(request, seed=99) for request in requests])


def test_the_start_token_is_added_once(local, monkeypatch):
    monkeypatch.setattr(local.tokenizer, "add_bos_token", True)
    start = local.tokenizer.bos_token_id
    assert local.tokenizer.encode("x")[0] == start
    assert local.tokens("x")[0] == start != local.tokens("x")[1]


def test_a_prompt_past_the_context_is_marked(local):
    assert ask(local, [Request("word " * 9000, 8, 0, 0)])[0].finish_reason == "too_long"


def test_the_noise_samples_each_token_as_often_as_it_is_likely():
    keys = torch.randint(2**32, (40_000, 2), generator=torch.Generator().manual_seed(0))
    chances = torch.tensor([0.5, 0.25, 0.15, 0.07, 0.02, 0.01])
    chosen = (chances.log() + gumbel(keys, 6)).argmax(dim=1)
    assert (chosen.bincount() / len(keys)).tolist() == pytest.approx(chances.tolist(), abs=0.006)


def test_generating_after_a_cached_start_equals_generating_alone(local):
    requests = [Request(prompt, 12, 0, 0) for prompt in PROMPTS]
    for request, answer in zip(requests, ask(local, requests), strict=True):
        prompt = torch.tensor([local.tokens(request.prompt)])
        plain = local.model.generate(prompt, max_new_tokens=12, do_sample=False)[
            0, prompt.shape[1] :
        ]
        assert answer.text == local.tokenizer.decode(plain, skip_special_tokens=True)
    assert len(local.scorer.prefix.tokens) > 20


def test_a_failed_batch_frees_its_memory_before_its_halves_run(local, monkeypatch):
    alive, real = weakref.WeakSet(), local._generate

    def with_room_for_two(prompts, requests):
        tensors = [torch.zeros(1) for _ in prompts]
        alive.update(tensors)
        if len(alive) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(prompts, requests)

    monkeypatch.setattr(local, "_generate", with_room_for_two)
    monkeypatch.setattr(local, "batch_size", 4)
    assert len(ask(local, [Request(PROMPTS[0], 1, 0, seed) for seed in range(4)])) == 4
