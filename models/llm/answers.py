"""Getting at the content of an answer, past reasoning, code fences and JSON."""

import ast
import json
import re
from typing import Any

from ...core.chat import Answer

_FAILURES = {"length": "cut_off", "too_long": "too_long", "refused": "unreadable"}
_THINKING = r"(?:think|thinking|reasoning)"


def content(answer: Answer) -> tuple[str, str]:
    """The status so far (ok, cut_off, too_long or unreadable), and the text after any reasoning."""
    if answer.finish_reason in _FAILURES:
        return _FAILURES[answer.finish_reason], ""
    # Some chat templates open the block themselves, so an answer may only close it.
    text = re.split(rf"</{_THINKING}>|\[/THINK\]", answer.text, flags=re.I)[-1]
    if re.search(rf"<{_THINKING}>|\[THINK\]", text, re.I):
        return "cut_off", ""
    return "ok", re.sub(r"```[ \t]*(json|text|python)?", "", text, flags=re.I).strip()


def json_in(text: str) -> Any:
    """The object or list that the text holds, as JSON or as Python writes it. Else None."""
    if not (match := re.search(r"\{.*\}|\[.*\]", text[:100_000], re.DOTALL)):
        return None
    try:
        return json.loads(match[0], strict=False)
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(match[0])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
