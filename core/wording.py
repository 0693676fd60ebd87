"""Sentences about scores that the terminal, the Prefect UI and the report share."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from .study_spec import BASELINES

Entry = Mapping[Any, Any]
TOO_FEW = "too few"
COUNTING_NOTE = (
    "Counting these labels is not a measurement: it is biased. `affectbench measure` corrects that."
)
GROUPING_NOTE = (
    "A grouping keeps only the texts that have one of its emotions, so mistakes on the others, "
    "neutral ones included, are not counted."
)


def listed(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def slug(name: str) -> str:
    """Replaces the characters that do not belong in a file name with hyphens."""
    return re.sub(r"[^\w-]+", "-", name)


def add_labels_command(sheet: str, corpus: str, annotator: str | None) -> str:
    """The command that takes a sheet back. Label Studio's labels are in its export, not its tasks."""
    file = "EXPORT.json" if sheet.lower().endswith(".json") else shlex.quote(sheet)
    whose = f" --annotator {shlex.quote(annotator)}" if annotator else ""
    return f"`affectbench add-labels {file} --corpus {shlex.quote(corpus)}{whose}`"


def without_negatives(emotions: Sequence[str]) -> str:
    return (
        f"No scored text is labelled as lacking {listed(emotions)}, so always saying yes is perfect.\n"
        "If an empty cell means absent, read it again with --blanks absent; else leave that emotion out."
    )


def board_notes(board: Sequence[Entry], single_label: bool) -> list[str]:
    """What a reader has to know about the rows of one leaderboard."""
    notes = []
    if absent := _in_any(board, "emotions_without_positives"):
        notes.append(f"Left out of the macro averages, as no text has them: {listed(absent)}.")
    if any(entry["too_few"] for entry in board):
        notes.append(
            f"'{TOO_FEW}': too few groups or positives for an interval that would hold. "
            "A tie then says little."
        )
    if few := _in_any(board, "emotions_with_too_few"):
        notes.append(f"Too few positives or groups to judge on their own: {listed(few)}.")
    for entry in board:
        name = entry["detector"]
        if not entry["names_all_emotions"]:
            others = " Its accuracy is over the texts of all labels." * single_label
            named = listed(entry["named_emotions"])
            notes.append(f"{name} has no rank: it names only {named}.{others}")
        elif entry["coverage"] < 0.5:
            notes.append(f"{name} has no rank: most texts have no readable answer.")
        if entry["prose_share"]:
            notes.append(f"{name}: {entry['prose_share']:.1%} of its answers were read from prose.")
        if entry["leaked_texts"] and name not in BASELINES:
            notes.append(leak_note(entry))
    if unknown := [entry["detector"] for entry in board if entry["leaked_texts"] is None]:
        notes.append(f"Training data not declared, so leaks are unknown: {listed(unknown)}.")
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


def byte_size(count: int) -> str:
    unit, size = next(
        (u, s) for u, s in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)) if count >= s or u == "kB"
    )
    return f"{count / size:,.1f} {unit}"
