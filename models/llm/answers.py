"""Extracting the content of an answer from around thinking blocks, code fences and prose."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from typing import Any

from ...core.chat import UNASKED, Answer

_STATUS_OF_FINISH_REASON = {
    "length": "cut_off",
    "too_long": "too_long",
    "refused": "refused",
    "failed": "failed",
    UNASKED: "missing",
}
_THINKING_TAG = r"(?:think|thinking|thought|reasoning|seed:think)"
_THINKING_START = re.compile(
    rf"<{_THINKING_TAG}>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)", re.I
)
_THINKING_END = re.compile(
    rf"</{_THINKING_TAG}>|\[/THINK\]|◁/think▷|<channel\|>|<\|channel\|>final<\|message\|>", re.I
)
_WRAPPING = re.compile(r"```[ \t]*(json|text|python)?|</?answer>|<\|(im_end|eot_id|end)\|>", re.I)
_MAX_LITERAL_END = 100_000
"""How far into a text a Python literal may reach, in characters."""


def extract_content(answer: Answer) -> tuple[str, str]:
    """Return the answer's status, and its text without thinking, code fences or end tokens.

    The text is empty unless the status is "ok", which does not yet mean that it can be parsed.
    """
    if answer.finish_reason in _STATUS_OF_FINISH_REASON:
        return _STATUS_OF_FINISH_REASON[answer.finish_reason], ""
    # Some chat templates open the thinking block themselves, so an answer may only close it.
    text = _THINKING_END.split(answer.text)[-1]
    if _THINKING_START.search(text):
        return "cut_off", ""
    return "ok", _WRAPPING.sub("", text).strip()


def ran_out_thinking(answer: Answer) -> bool:
    """Return whether the model used up its tokens before it had finished thinking."""
    if answer.finish_reason != "length":
        return False
    # A server that hides the thinking returns no text at all.
    is_empty = not answer.text.strip()
    return bool(is_empty or answer.reasoning or _THINKING_START.search(answer.text))


@dataclass(frozen=True)
class JsonMatch:
    """A JSON value that was found in a text, with the text before and after it."""

    value: Any
    before: str
    after: str


class _DuplicateKeyError(Exception):
    """An object has a key twice, and either of its values could be the one that is meant."""


def _dict_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise _DuplicateKeyError
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_dict_without_duplicates)


def find_json(text: str) -> JsonMatch | None:
    """Parse the object or list at the text's first bracket, as JSON or as a Python literal."""
    opening = re.search(r"[{\[]", text)
    if not opening:
        return None
    start = opening.start()
    try:
        value, end = _parse_at(text, start)
    except (_DuplicateKeyError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return JsonMatch(value, before=text[:start].strip(), after=text[end:].strip())


def _parse_at(text: str, start: int) -> tuple[Any, int]:
    """Return the value that opens at `start`, and the position after its end."""
    try:
        return _DECODER.raw_decode(text, start)
    except ValueError:
        closing = "}" if text[start] == "{" else "]"
        end = text.rindex(closing, start, _MAX_LITERAL_END) + 1
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text[start:end]), end
