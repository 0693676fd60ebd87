"""Detecting from a model's first answers that it is misconfigured, before more is spent on it."""

import re
from collections.abc import Iterable

from ...core.chat import Answer
from ...core.wording import count_of
from .answers import ran_out_thinking
from .model import LanguageModel

_MIN_ANSWERS = 8


class Alarms:
    """Counts the answers that ran out of tokens while thinking, and those that are garbled."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.answers = 0
        self.cut_while_thinking = 0
        self.garbled = 0

    def see(self, answers: Iterable[Answer]) -> None:
        """Add answers to the counts. Refusals and failures are left out."""
        for answer in answers:
            if answer.finish_reason in ("stop", "length", "read"):
                self.answers += 1
                self.cut_while_thinking += ran_out_thinking(answer)
                self.garbled += _is_garbled(answer.text)

    def problem(self, is_last: bool = False) -> str | None:
        """Return a message for the user if so many answers are bad that the setup is at fault.

        Args:
            is_last: Whether no more answers will come, so that even a few are judged.
        """
        if self.answers < _MIN_ANSWERS and not is_last:
            return None
        name = self.model.model
        reasoning_tokens = self.model.reasoning_tokens
        max_share_cut = 0.5 if reasoning_tokens else 0.25
        if self.cut_while_thinking > self.answers * max_share_cut:
            return (
                f"{name} used up its tokens thinking, in {self.cut_while_thinking} of "
                f"{count_of(self.answers, 'answer')}.\n"
                f"Give it room with reasoning_tokens={max(2048, 2 * reasoning_tokens)}, or turn its "
                "thinking down, as in add_fields.reasoning_effort=none."
            )
        if self.garbled > self.answers / 2:
            return (
                f"{name} writes Ġ and Ċ for spaces and line ends, so its server has loaded the wrong "
                "tokenizer.\nMend the server, and give it a new name in the field `server`."
            )
        return None


def _is_garbled(text: str) -> bool:
    """Return whether a text has byte-level BPE's symbols in place of spaces and line ends."""
    return " " not in text and len(re.findall("[ĠĊ]", text)) > 2
