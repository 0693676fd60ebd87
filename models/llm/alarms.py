"""Signs in a model's first answers that the rest would be wasted."""

import re
from collections.abc import Iterable

from ...core.chat import Answer
from .answers import ran_out_thinking
from .model import LanguageModel

_ENOUGH_ANSWERS = 8


class Alarms:
    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.answers = self.cut_while_thinking = self.garbled = 0

    def see(self, answers: Iterable[Answer]) -> None:
        for answer in (
            each for each in answers if each.finish_reason in ("stop", "length", "read")
        ):
            self.answers += 1
            self.cut_while_thinking += ran_out_thinking(answer)
            self.garbled += " " not in answer.text and len(re.findall("[ĠĊ]", answer.text)) > 2

    def problem(self, is_last: bool = False) -> str | None:
        """One answer that runs on is a model's own affair. So many are the spec's."""
        if self.answers < _ENOUGH_ANSWERS and not is_last:
            return None
        name, room = self.model.model, self.model.reasoning_tokens
        if self.cut_while_thinking > self.answers * (0.5 if room else 0.25):
            return (
                f"{name} used up its tokens thinking, in {self.cut_while_thinking} of {self.answers} "
                f"answers.\nGive it room with reasoning_tokens={max(2048, 2 * room)}, or turn its "
                "thinking down, as in add_fields.reasoning_effort=none."
            )
        if self.garbled > self.answers / 2:
            return (
                f"{name} writes Ġ and Ċ for spaces and line ends, so its server has loaded the wrong "
                "tokenizer.\nMend the server, and give it a new name in the field `server`."
            )
        return None
