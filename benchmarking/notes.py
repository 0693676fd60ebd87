"""Notes on a leaderboard that the terminal, the Prefect UI and the report share."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.detections import BASELINES
from ..core.wording import format_list

Entry = Mapping[Any, Any]
TOO_FEW = "too few"
GROUPING_NOTE = (
    "A grouping keeps only the texts that have one of its emotions, so mistakes on the others, "
    "neutral ones included, are not counted."
)


def board_notes(board: Sequence[Entry], single_label: bool) -> list[str]:
    """What a reader has to know about the rows of one leaderboard."""
    notes = []
    if absent := _in_any(board, "emotions_without_positives"):
        notes.append(f"Left out of the macro averages, as no text has them: {format_list(absent)}.")
    if any(entry["too_few"] for entry in board):
        notes.append(
            f"'{TOO_FEW}': too few groups or positives for an interval that would hold. "
            "A tie then says little."
        )
    if few := _in_any(board, "emotions_with_too_few"):
        notes.append(f"Too few positives or groups to judge on their own: {format_list(few)}.")
    for entry in board:
        name = entry["detector"]
        if not entry["names_all_emotions"]:
            others = " Its accuracy is over the texts of all labels." * single_label
            named = format_list(entry["named_emotions"])
            notes.append(f"{name} has no rank: it names only {named}.{others}")
        elif entry["coverage"] < 0.5:
            notes.append(f"{name} has no rank: most texts have no readable answer.")
        if entry["prose_share"]:
            notes.append(f"{name}: {entry['prose_share']:.1%} of its answers were read from prose.")
        if entry["leaked_texts"] and name not in BASELINES:
            notes.append(leak_note(entry))
    if unknown := [entry["detector"] for entry in board if entry["leaked_texts"] is None]:
        notes.append(f"Training data not declared, so leaks are unknown: {format_list(unknown)}.")
    return notes


def leak_note(entry: Entry) -> str:
    leaked, rest = entry["leaked_texts"], entry["macro_f1_without_leaks"]
    near = leaked - entry["exact_leaked_texts"]
    return (
        f"{entry['detector']} was trained on {leaked:,} of these texts"
        + (f" ({near:,} as near-duplicates)" if near else "")
        + ("." if rest is None else f"; without them its macro-F1 is {rest:.3f}.")
    )


def _in_any(board: Sequence[Entry], column: str) -> list[str]:
    return sorted({emotion for entry in board for emotion in entry[column]})
