"""The wire format of OpenAI's chat completions API, with the variations of other providers."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ...core.chat import Answer, Request

_CONTEXT_OVERFLOW = re.compile(
    r"context.(length|size|window)|max(imum)?.model.len|too (long|many tokens)"
    r"|exceeds the maximum number of tokens|reduce the length|max_new_tokens\W* must be",
    re.I,
)
# Our finish reasons, each with the providers' words for it.
_FINISH_REASONS = {
    "length": re.compile(r"length|max_tokens|repetition|context_window", re.I),
    "refused": re.compile(r"filter|safety|refus|prohibited|blocklist|recitation|guardrail", re.I),
    "failed": re.compile(r"error|abort|cancel|malformed|insufficient", re.I),
}


@dataclass(frozen=True)
class Failure:
    """A request that got no answer. The fault may be its text's or the server's."""

    status: int | None
    """The HTTP status, or None if no reply came."""
    message: str
    retry_after: float | None = None
    """The seconds that the server asks us to wait."""

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed later."""
        return not self.status or not 300 <= self.status < 500 or self.status in (408, 409, 429)

    @property
    def is_bad_request(self) -> bool:
        """Whether the server objects to the request's body."""
        return self.status in (400, 413, 422)

    @property
    def is_overflow(self) -> bool:
        """Whether the prompt does not fit the model's context."""
        if self.status == 413:
            return True
        return self.is_bad_request and bool(_CONTEXT_OVERFLOW.search(self.message))

    @property
    def is_refusal(self) -> bool:
        """Whether the server rejected the request deliberately, as a content filter does."""
        return self.is_bad_request or self.status in (403, 451)


def request_body(model: str, request: Request) -> dict[str, Any]:
    """Build a body with only the fields that are needed, as each provider refuses some others."""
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
        json_schema = {"name": "answer", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    return body


def parse_reply(reply: Any, max_tokens: int) -> Answer:
    """Return the answer in a decoded reply of any shape.

    A reply without an answer gets the finish reason `failed`, and keeps the tokens that it cost.
    """
    reply = _as_dict(reply)
    prompt_tokens, completion_tokens = _token_usage(_as_dict(reply.get("usage")))
    choice = _as_dict(_first(reply.get("choices")))
    message = _as_dict(choice.get("message"))
    error = choice.get("error") or reply.get("error")
    stated_reason = str(choice.get("finish_reason") or "")
    finish_reason = _finish_reason(
        stated_reason, message, has_error=bool(error), is_at_limit=completion_tokens >= max_tokens
    )

    text, thinking = _split_content(message.get("content"))
    text = _tool_call_arguments(message) or text
    if finish_reason in ("refused", "failed"):
        cause = error or message.get("refusal") or text or stated_reason
        text = str(cause or "a reply without an answer")
    reasoning_field = _split_content(message.get("reasoning") or message.get("reasoning_content"))
    return Answer(
        text=text,
        finish_reason=finish_reason,
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        reasoning=thinking or "".join(reasoning_field) or None,
    )


def parse_error(reply: Any) -> str | None:
    """Return the error message in a decoded reply, if it has one.

    OpenRouter puts the cause beside the message, and Gemini wraps the whole error in a list.
    """
    error = _as_dict(_first(reply) or reply).get("error")
    if not error:
        return None
    details = [_as_dict(error).get(key) for key in ("message", "code", "metadata")]
    return " ".join(str(detail) for detail in details if detail) or str(error)


def _finish_reason(stated: str, message: dict[str, Any], has_error: bool, is_at_limit: bool) -> str:
    """Map a provider's finish reason to ours, or infer one from the rest of the reply."""
    if message.get("refusal"):
        return "refused"
    for finish_reason, pattern in _FINISH_REASONS.items():
        if pattern.search(stated):
            return finish_reason
    if not message or has_error:
        return "failed"
    return "length" if not stated and is_at_limit else "stop"


def _split_content(content: Any) -> tuple[str, str]:
    """Return the text and the thinking in a message's content: a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = []
    thoughts = []
    for part in filter(None, parts):
        if not isinstance(part, dict):
            texts.append(str(part))
        elif part.get("type", "text") in ("text", "output_text") and not part.get("thought"):
            texts.append(str(part["text"] or "") if "text" in part else json.dumps(part))
        else:
            inner = part.get("thinking") or part.get("reasoning") or part.get("text")
            thoughts.append(_split_content(inner)[0])
    return "".join(texts), "".join(thoughts)


def _tool_call_arguments(message: dict[str, Any]) -> str:
    """Return the arguments of a message's function calls, one call on each line."""
    calls = message.get("tool_calls")
    if not isinstance(calls, list):
        return ""
    functions = [_as_dict(_as_dict(call).get("function")) for call in calls]
    return "\n".join(_split_content(function.get("arguments"))[0] for function in functions).strip()


def _token_usage(usage: dict[str, Any]) -> tuple[int, int]:
    """Return the prompt and completion tokens. A missing or malformed count is 0."""

    def count(*names: str) -> int:
        for name in names:
            digits = str(usage.get(name)).partition(".")[0]
            if re.fullmatch(r"[0-9]{1,9}", digits):
                return int(digits)
        return 0

    prompt_tokens = count("prompt_tokens", "input_tokens")
    completion_tokens = count("completion_tokens", "output_tokens")
    # Gemini bills its thinking, and shows it only in the total.
    return prompt_tokens, max(completion_tokens, count("total_tokens") - prompt_tokens)


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None
