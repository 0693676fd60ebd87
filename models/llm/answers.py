"""Getting at the content of an answer, past thinking and code fences."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from typing import Any

from ...core.chat import UNASKED, Answer

_FAILURES = {
    "length": "cut_off",
    "too_long": "too_long",
    "refused": "refused",
    "failed": "failed",
    UNASKED: "missing",
}
_THINKING = r"(?:think|thinking|thought|reasoning|seed:think)"
_OPENS = re.compile(rf"<{_THINKING}>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)", re.I)
_CLOSES = re.compile(
    rf"</{_THINKING}>|\[/THINK\]|◁/think▷|<channel\|>|<\|channel\|>final<\|message\|>", re.I
)
_WRAPPING = re.compile(r"```[ \t]*(json|text|python)?|</?answer>|<\|(im_end|eot_id|end)\|>", re.I)


def content(answer: Answer) -> tuple[str, str]:
    """The status so far, and the text after any thinking."""
    if answer.finish_reason in _FAILURES:
        return _FAILURES[answer.finish_reason], ""
    text = answer.text
    if text.startswith("[{'") and (found := json_in(text)) and _are_parts(found.value):
        text = split_parts(found.value)[
            0
        ]  # Schema 0001 stored a list of parts as Python prints it.
    # Some chat templates open the block themselves, so an answer may only close it.
    text = _CLOSES.split(text)[-1]
    return ("cut_off", "") if _OPENS.search(text) else ("ok", _WRAPPING.sub("", text).strip())


def ran_out_thinking(answer: Answer) -> bool:
    """Servers that hide the thinking return nothing at all."""
    if answer.finish_reason != "length":
        return False
    return bool(not answer.text.strip() or answer.reasoning or _OPENS.search(answer.text))


def _are_parts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(p, dict) and "type" in p for p in value)


def split_parts(parts: Any) -> tuple[str, str]:
    """The text and the thinking in a message's content."""
    if not isinstance(parts, list):
        parts = [parts]
    said, thought = [], []
    for part in filter(None, parts):
        if not isinstance(part, dict):
            said.append(str(part))
        elif part.get("type", "text") in ("text", "output_text") and not part.get("thought"):
            said.append(str(part["text"] or "") if "text" in part else json.dumps(part))
        else:
            inner = part.get("thinking") or part.get("reasoning") or part.get("text")
            thought.append(split_parts(inner)[0])
    return "".join(said), "".join(thought)


@dataclass(frozen=True)
class Json:
    value: Any
    before: str
    after: str


class _RepeatedKey(Exception):
    """Either of its values could be the one that is meant."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return dict(pairs)


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)


def json_in(text: str) -> Json | None:
    """The first object or list that the text holds, as JSON or as Python writes it."""
    if not (opening := re.search(r"[{\[]", text)):
        return None
    start = opening.start()
    try:
        try:
            value, end = _DECODER.raw_decode(text, start)
        except ValueError:
            end = text.rindex("}" if opening[0] == "{" else "]", start, 100_000) + 1
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text[start:end])
    except (_RepeatedKey, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return Json(value, text[:start].strip(), text[end:].strip())
