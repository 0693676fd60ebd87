"""What surveys and crowd work need: the column with the open answers, and rejected work."""

import re
from collections.abc import Sequence

import polars as pl

from ...core.errors import UserError
from ..table import NO_ANSWER, Table
from .recognising import Record
from .spec import ExportFormat
from .values import Getter

_LEAST_WORDS, _LEAST_SHARE_OF_SENTENCES = 2, 0.25


def open_question(name: str, questions: list[str], records: Sequence[Record], id_of: Getter) -> str:
    """Returns the one question that most people answered in words of their own, names aside."""

    def answers(question: str) -> list[str]:
        # Crowd workers who got the same task give one answer between them.
        given = {
            (id_of(r) or at, r[question]) for at, r in enumerate(records) if _is_text(r[question])
        }
        return [answer for _, answer in given]

    def has_sentences(question: str) -> bool:
        long = [len(answer.split()) >= _LEAST_WORDS for answer in answers(question)]
        return sum(long) > _LEAST_SHARE_OF_SENTENCES * len(long)

    def varies(question: str) -> bool:
        return 2 * len(set(answers(question))) > len(answers(question))

    def holds_no_names(question: str) -> bool:
        ends = [(words[0], words[-1]) for words in map(str.split, answers(question))]
        return 2 * sum(first.istitle() and last.istitle() for first, last in ends) <= len(ends)

    left = questions
    for test in (holds_no_names, has_sentences, varies):
        left = left if len(left) == 1 else list(filter(test, left)) or left
    if len(left) != 1:
        shown = ", ".join(f"'{question[:200]}'" for question in left[:40]) or "it has none"
        raise UserError(f"{name}: say which question holds the texts, with --text-column: {shown}.")
    return left[0]


def _is_text(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell.strip())


def without_rejected_votes(
    table: Table, format_: ExportFormat, texts: Sequence[str], copies: Sequence[str]
) -> tuple[Table, int]:
    """Empties the answers of rejected rows, and counts those. Their tasks' texts stay in the corpus.

    Args:
        table: The rows.
        format_: It says which rows are rejected, and which columns hold answers.
        texts: The columns with the texts. One that is an answer itself is lost with the rest.
        copies: The added columns that hold a copy of an answer.
    """
    rejected = pl.Series([False] * len(table.frame))
    for column in set(format_.rejected) & set(table.columns):
        pattern, cells = format_.rejected[column], table.frame[column].fill_null("")
        marks = [cell for cell in cells.unique() if re.fullmatch(pattern, cell, re.DOTALL)]
        rejected |= cells.is_in(marks)
    answers = [c for c in table.columns if re.match(str(format_.answers), c) or c in copies]
    emptied = (table.frame[c].set(rejected, None if c in texts else NO_ANSWER) for c in answers)
    return table.with_columns(*emptied), int(rejected.sum())
