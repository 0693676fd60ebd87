"""The body of a chat request, and the answer in a reply."""

import re
from dataclasses import dataclass
from typing import Any

from ...core.chat import Answer, Request
from .answers import split_parts

_OVERFLOW = re.compile(
    r"context.(length|size|window)|max(imum)?.model.len|too (long|many tokens)"
    r"|exceeds the maximum number of tokens|reduce the length|max_new_tokens\W* must be",
    re.I,
)
_FINISHES = {
    "length": re.compile(r"length|max_tokens|repetition|context_window", re.I),
    "refused": re.compile(r"filter|safety|refus|prohibited|blocklist|recitation|guardrail", re.I),
    "failed": re.compile(r"error|abort|cancel|malformed|insufficient", re.I),
}


@dataclass(frozen=True)
class Failure:
    """A request that got no answer. The fault may be its text's or the server's."""

    status: int | None
    """Of HTTP. None if no reply came."""
    message: str
    pause: float | None = None
    """The seconds that the server asks to be left alone."""

    @property
    def may_pass(self) -> bool:
        return not self.status or not 300 <= self.status < 500 or self.status in (408, 409, 429)

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 413, 422)

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or (self.is_bad_request and bool(_OVERFLOW.search(self.message)))

    @property
    def is_refusal(self) -> bool:
        return self.is_bad_request or self.status in (403, 451)


def request_body(model: str, request: Request) -> dict[str, Any]:
    """Only what the request needs, since each provider refuses some of the other fields."""
    body: dict[str, Any] = {
        "model": model,
        "messages": [{"role": "user", "content": request.prompt}],
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
    }
    if request.temperature:
        body["seed"] = request.seed
    if request.schema and request.as_function:
        function = {"name": "answer", "parameters": request.schema}
        body["tools"] = [{"type": "function", "function": function}]
        body["tool_choice"] = {"type": "function", "function": {"name": "answer"}}
    elif request.schema:
        shape = {"name": "answer", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    return body


def answer_in(reply: Any, max_tokens: int) -> Answer:
    """A reply without an answer has the finish reason `failed`, and still the tokens that it cost."""
    reply = _record(reply)
    prompt_tokens, completion_tokens = _usage(_record(reply.get("usage")))
    choice = _record(_first(reply.get("choices")))
    message, said = _record(choice.get("message")), str(choice.get("finish_reason") or "")
    finish = next((name for name, words in _FINISHES.items() if words.search(said)), None)
    if message.get("refusal"):
        finish = "refused"
    elif not finish and (not message or choice.get("error") or reply.get("error")):
        finish = "failed"
    elif not finish:
        finish = "length" if not said and completion_tokens >= max_tokens else "stop"
    calls = message.get("tool_calls")
    functions = (
        [_record(_record(call).get("function")) for call in calls]
        if isinstance(calls, list)
        else []
    )
    text, thinking = split_parts(message.get("content"))
    text = "\n".join(split_parts(each.get("arguments"))[0] for each in functions).strip() or text
    if finish in ("refused", "failed"):
        error = choice.get("error") or reply.get("error") or message.get("refusal")
        text = str(error or text or said or "a reply without an answer")
    beside = split_parts(message.get("reasoning") or message.get("reasoning_content"))
    reasoning = thinking or "".join(beside) or None
    return Answer(text, finish, prompt_tokens, completion_tokens, reasoning)


def error_in(reply: Any) -> str | None:
    """OpenRouter puts the cause beside the message, and Gemini the whole error in a list."""
    error = _record(_first(reply) or reply).get("error")
    details = [_record(error).get(key) for key in ("message", "code", "metadata")]
    return " ".join(str(each) for each in details if each) or (str(error) if error else None)


def _usage(usage: dict[str, Any]) -> tuple[int, int]:
    def count(*names: str) -> int:
        counts = (str(usage.get(name)).partition(".")[0] for name in names)
        return next((int(each) for each in counts if re.fullmatch(r"[0-9]{1,9}", each)), 0)

    prompt = count("prompt_tokens", "input_tokens")
    # Gemini bills its thinking, and shows it only in the total.
    return prompt, max(count("completion_tokens", "output_tokens"), count("total_tokens") - prompt)


def _record(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None
