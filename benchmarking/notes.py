"""The notes under a leaderboard, for the terminal and for the Prefect UI."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.detections import BASELINES
from ..core.wording import format_list

Entry = Mapping[Any, Any]
"""A row of the view `leaderboard_history`."""
TOO_FEW = "too few"
GROUPING_NOTE = (
    "A grouping keeps only the texts that have one of its emotions, so mistakes on the others, "
    "neutral ones included, are not counted."
)


def board_notes(board: Sequence[Entry], single_label: bool) -> list[str]:
    """Return the caveats that a reader of one leaderboard needs."""
    notes = []
    absent = _emotions_in(board, "emotions_without_positives")
    if absent:
        notes.append(f"Left out of the macro averages, as no text has them: {format_list(absent)}.")
    if any(entry["too_few"] for entry in board):
        notes.append(
            f"'{TOO_FEW}': too few groups or positives for an interval that would hold. "
            "A tie then says little."
        )
    rare = _emotions_in(board, "emotions_with_too_few")
    if rare:
        notes.append(f"Too few positives or groups to judge on their own: {format_list(rare)}.")
    for entry in board:
        notes += _detector_notes(entry, single_label)
    undeclared = [entry["detector"] for entry in board if entry["leaked_texts"] is None]
    if undeclared:
        notes.append(
            f"Training data not declared, so leaks are unknown: {format_list(undeclared)}."
        )
    return notes


def _detector_notes(entry: Entry, single_label: bool) -> list[str]:
    name = entry["detector"]
    notes = []
    if not entry["names_all_emotions"]:
        note = f"{name} has no rank: it names only {format_list(entry['named_emotions'])}."
        if single_label:
            note += " Its accuracy is over the texts of all labels."
        notes.append(note)
    elif entry["coverage"] < 0.5:
        notes.append(f"{name} has no rank: most texts have no readable answer.")
    if entry["prose_share"]:
        notes.append(f"{name}: {entry['prose_share']:.1%} of its answers were read from prose.")
    if entry["leaked_texts"] and name not in BASELINES:
        notes.append(_leak_note(entry))
    return notes


def _leak_note(entry: Entry) -> str:
    note = f"{entry['detector']} was trained on {entry['leaked_texts']:,} of these texts"
    near_duplicates = entry["leaked_texts"] - entry["exact_leaked_texts"]
    if near_duplicates:
        note += f" ({near_duplicates:,} as near-duplicates)"
    if entry["macro_f1_without_leaks"] is not None:
        note += f"; without them its macro-F1 is {entry['macro_f1_without_leaks']:.3f}"
    return f"{note}."


def _emotions_in(board: Sequence[Entry], column: str) -> list[str]:
    """Return the emotions that any entry lists in this column."""
    return sorted({emotion for entry in board for emotion in entry[column]})
