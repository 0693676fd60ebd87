"""Each preset against a loopback server that does what the provider's docs say."""

import json
import time
from functools import partial

import anyio
import pytest

from affectbench.core.chat import Request
from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import UserError
from affectbench.models.base import Context
from affectbench.models.llm.runners import open_backend
from affectbench.models.registry import detector_spec
from scripted_server import reply, text_in

TASK = DetectionTask("en", ("anger", "fear", "joy"))
JSON = '{"answer": ["joy"]}'
COMMON = {"model", "messages", "temperature", "response_format", "tools", "tool_choice"}


def refusal(field, status=400, more=""):
    return status, {
        "error": {"message": f"Unsupported parameter: '{field}'. {more}", "param": field}
    }


def answer(message, finish_reason="stop", **usage):
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def thinking(body):
    """With too little room, a reasoning model shows nothing."""
    room = body.get("max_completion_tokens") or body["max_tokens"]
    return reply(JSON) if room > 500 else reply("", "length")


def openai(body):
    """Its reasoning models, which Azure serves too."""
    if "max_tokens" in body:
        return refusal("max_tokens", more="Use 'max_completion_tokens' instead.")
    return refusal("temperature") if body.get("temperature", 1) != 1 else thinking(body)


def anthropic(body):
    if "temperature" in body and "top_p" in body:
        return refusal("top_p")
    if "tools" not in body:  # It ignores response_format.
        return reply("I would rather not label this without more context.")
    call = {"function": {"name": "answer", "arguments": JSON}}
    return answer({"content": None, "tool_calls": [call]}, "tool_calls", prompt_tokens=100)


def gemini(body):
    if unknown := body.keys() - {*COMMON, "max_tokens"}:
        return 400, [{"error": {"message": f'Unknown name "{min(unknown)}": Cannot find field.'}}]
    return thinking(body)


def mistral(body):
    if unknown := body.keys() - {*COMMON, "max_tokens", "random_seed"}:
        return refusal(min(unknown), 422)
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "anger, or fear?"}]}
    return answer({"content": [thought, {"type": "text", "text": JSON}]}, prompt_tokens=100)


def openrouter(body):
    if text_in(body) == "rude":
        return 403, {"error": {"code": 403, "message": "Your input was flagged"}}
    return answer({"content": JSON, "reasoning": "fear?"}, None, prompt_tokens="100")


def ollama(body):
    has_room = body["max_tokens"] > 500 or body.get("reasoning_effort") == "none"
    message = {"content": JSON * has_room, "reasoning": "Okay, the user"}
    return answer(message, "stop" if has_room else "length", prompt_tokens=100)


def without_schemas(body):
    return (400, {"error": "This is unavailable now"}) if "response_format" in body else "joy"


@pytest.fixture
def detect(scripted, monkeypatch):
    def run(reference, script, texts=("fine", "rude"), retries=0):
        spec = detector_spec(f"{reference},url={scripted.url},retries={retries}")
        if spec.api_key_env:
            monkeypatch.setenv(spec.api_key_env, "the-providers-key")
            scripted.key = "the-providers-key"
        scripted.script = script
        with open_backend(spec) as backend:

            class Chat:
                def ask(self, requests, harmless, _):
                    found = dict(p for batch in backend.answers(requests, harmless) for p in batch)
                    return [found[index] for index in range(len(requests))]

            return spec.load(Context(TASK, None, lambda _: Chat())).detect(texts)

    return run


@pytest.mark.parametrize(
    ("reference", "provider"),
    [
        *(
            (provider.__name__, provider)
            for provider in (openai, anthropic, gemini, mistral, openrouter, ollama)
        ),
        ("azure", openai),
        ("llm,reasoning_tokens=1000", openai),
        ("llm,reasoning_tokens=1000", gemini),
        ("llm", mistral),
        ("llm,add_fields.reasoning_effort=none", ollama),
        ("llm", without_schemas),
    ],
)
def test_a_provider_answers(detect, reference, provider):
    found = detect(reference, provider)
    assert found.status == ["ok", "refused" if provider is openrouter else "ok"]
    assert found.predicted[0].tolist() == [False, False, True]
    assert found.answers[0].prompt_tokens == 100


@pytest.mark.parametrize("provider", [anthropic, gemini, mistral, ollama])
def test_a_preset_is_right_the_first_time(detect, scripted, provider):
    detect(provider.__name__, provider)
    assert len(scripted.requests) == 2


@pytest.mark.parametrize(
    ("reference", "provider", "field"),
    [
        ("openai,temperature=0.3", openai, "temperature"),
        ("llm,output=schema", without_schemas, "unavailable"),
    ],
)
def test_what_the_user_asked_for_does_not_give_way(detect, reference, provider, field):
    with pytest.raises(UserError, match=f"refuses every request.*{field}.*\n.*drop_fields"):
        detect(reference, provider)


def test_the_body_has_only_what_is_needed_and_what_the_spec_says(detect, scripted):
    detect("llm,prompt=basic,output=text", lambda body: "joy", ["fine"])
    assert scripted.requests.pop().keys() == {"model", "messages", "max_tokens", "temperature"}
    changes = "add_fields.top_k=5,add_fields.extra.think=false,rename_fields.seed=s,drop_fields=temperature"
    detect(f"llm,{changes}", lambda body: "joy", ["fine"])
    (body,) = scripted.requests
    assert (body["top_k"], body["extra"], "s" in body) == (5, {"think": False}, True)
    assert (
        not {"seed", "temperature"} & body.keys()
        and body["response_format"]["json_schema"]["strict"]
    )


@pytest.mark.parametrize(
    "listing", [(200, [{"id": "x"}]), (200, {"data": None}), (200, "?"), (500, {})]
)
def test_the_list_of_models_is_no_gate(detect, scripted, listing):
    scripted.listing = lambda: listing
    assert detect("llm", lambda body: "joy").status == ["ok", "ok"]


def test_vllm_is_not_asked_for_more_than_its_context(detect, scripted):
    scripted.listing = lambda: (200, {"data": [{"id": "default", "max_model_len": 1000}]})
    detect("llm,max_tokens=5000", lambda body: "joy")
    assert all(500 < body["max_tokens"] < 1000 for body in scripted.requests)


def test_nothing_of_openais_reaches_another_server(detect, scripted, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: for-openai")
    detect("llm", lambda body: "joy")
    assert scripted.headers and "for-openai" not in json.dumps(scripted.headers)


def test_hidden_thinking_is_counted(detect):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 400}
    found = detect("llm", lambda body: answer({"content": "joy"}, "end_turn", **usage))
    assert (found.status[0], found.answers[0].completion_tokens) == ("ok", 390)


def test_a_model_that_cannot_be_forced_to_call_a_tool_is_asked_to(detect, scripted):
    def newest(body):
        refusal = {"error": {"message": "Forced tool use is not supported for this model"}}
        return (400, refusal) if "tool_choice" in body else "joy"

    assert detect("anthropic", newest).status == ["ok", "ok"]
    assert "tools" in scripted.requests[-1]


@pytest.mark.parametrize("hint", [{}, {"details": [{"retryDelay": "59s"}]}])
def test_a_limit_for_each_minute_is_waited_out(detect, scripted, monkeypatch, hint):
    """A minute passes in a quarter of a second here."""
    monkeypatch.setattr(anyio, "sleep", partial(lambda sleep, s: sleep(s / 240), anyio.sleep))
    answered, scripted.pause = [], {}

    def limited(body):
        if sum(time.monotonic() - at < 0.25 for at in answered) >= 10:
            return 429, [{"error": {"message": "Quota exceeded"} | hint}]
        answered.append(time.monotonic())
        return JSON

    assert detect("llm", limited, list(map(str, range(60))), retries=5).status == ["ok"] * 60


@pytest.mark.parametrize(
    ("key", "expected"), [("anything", "I can't feel anything"), ("sk-4fj2k9x", "I can't feel ***")]
)
def test_only_a_real_key_is_taken_out_of_an_answer(scripted, key, expected):
    scripted.script, request = lambda body: f"I can't feel {key}", Request("Hello", 9, 0, 0)
    with open_backend(detector_spec(scripted.detector), key) as backend:
        assert next(backend.answers([request], request))[0][1].text == expected
