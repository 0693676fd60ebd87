"""Finding a survey's open-ended question, and clearing the votes of rejected crowd work."""

import re
from collections.abc import Sequence

import polars as pl

from ...core.errors import UserError
from ...core.options import option
from ..table import NO_ANSWER, Table
from .recognising import Record
from .spec import ExportFormat
from .values import Getter

_MIN_WORDS_IN_A_SENTENCE = 2
_MIN_SHARE_OF_SENTENCES = 0.25


def find_open_question(
    name: str, questions: list[str], records: Sequence[Record], get_id: Getter
) -> str:
    """Return the one question that people answered in their own words, or refuse if it is unclear.

    Args:
        name: The file's name in messages.
        questions: The columns that may hold the texts.
        records: The file's first records.
        get_id: Returns the id of a record's response or task.
    """
    candidates = questions
    for criterion in (_are_not_names, _include_sentences, _are_varied):
        if len(candidates) == 1:
            break
        passing = [
            question for question in candidates if criterion(_answers(question, records, get_id))
        ]
        candidates = passing or candidates
    if len(candidates) != 1:
        choices = ", ".join(f"'{question[:200]}'" for question in candidates[:40]) or "it has none"
        raise UserError(
            f"{name}: say which question holds the texts, with {option('text_column')}: {choices}."
        )
    return candidates[0]


def _answers(question: str, records: Sequence[Record], get_id: Getter) -> list[str]:
    """Return the non-blank answers. Equal ones from workers who got the same task count once."""
    distinct = {
        (get_id(record) or index, record[question])
        for index, record in enumerate(records)
        if isinstance(record[question], str) and record[question].strip()
    }
    return [answer for _, answer in distinct]


def _are_not_names(answers: list[str]) -> bool:
    """Return whether at most half of the answers both start and end with a capitalised word."""
    names = sum(words[0].istitle() and words[-1].istitle() for words in map(str.split, answers))
    return 2 * names <= len(answers)


def _include_sentences(answers: list[str]) -> bool:
    sentences = sum(len(answer.split()) >= _MIN_WORDS_IN_A_SENTENCE for answer in answers)
    return sentences > _MIN_SHARE_OF_SENTENCES * len(answers)


def _are_varied(answers: list[str]) -> bool:
    return 2 * len(set(answers)) > len(answers)


def clear_rejected_votes(
    table: Table, format_: ExportFormat, text_columns: Sequence[str], answer_copies: Sequence[str]
) -> tuple[Table, int]:
    """Clear the answers in rejected rows. The texts of their tasks stay in the corpus.

    Args:
        table: The rows.
        format_: Says which rows are rejected, and which columns hold answers.
        text_columns: The columns with the texts. One that is itself an answer is cleared too.
        answer_copies: The added columns that hold a copy of an answer.

    Returns:
        The changed table, and the number of rejected rows.
    """
    is_rejected = pl.Series([False] * len(table.frame))
    for column in set(format_.rejected) & set(table.columns):
        pattern = format_.rejected[column]
        cells = table.frame[column].fill_null("")
        rejecting = [cell for cell in cells.unique() if re.fullmatch(pattern, cell, re.DOTALL)]
        is_rejected |= cells.is_in(rejecting)
    cleared = [
        table.frame[column].set(is_rejected, None if column in text_columns else NO_ANSWER)
        for column in table.columns
        if re.match(str(format_.answers), column) or column in answer_copies
    ]
    return table.with_columns(*cleared), int(is_rejected.sum())
