"""A leaderboard in words and cells, for the terminal and for the Prefect UI."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..core.detections import BASELINES
from ..core.wording import format_list
from ..corpora.queries.versions import CorpusVersion, get_version
from .notes import GROUPING_NOTE, TOO_FEW, Entry, board_notes
from .queries import results
from .result import BenchmarkResult

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class Summary:
    title: str
    rows: Rows
    """The detectors that name every emotion."""
    subsets: dict[str, Rows]
    """Under its title, a table for each smaller set of emotions that a detector names."""
    notes: list[str]


def summaries(results: list[BenchmarkResult]) -> list[Summary]:
    """One for each leaderboard, which a study may have added to several times."""
    merged: dict[tuple[int, int], BenchmarkResult] = {}
    for result in results:
        first = merged.setdefault((result.version_id, result.n), replace(result, left_out={}))
        first.left_out |= result.left_out
    return [_summary(result) for result in merged.values()]


def _summary(result: BenchmarkResult) -> Summary:
    version, board = get_version(result.version_id), results.board(result.version_id, result.n)
    priced = any(entry["dollars_per_1000_texts"] is not None for entry in board)
    rows = [
        {"#": _rank(entry)} | _scores(entry) | _costs(entry, priced)
        for entry in board
        if entry["names_all_emotions"]
    ]
    notes = board_notes(board, version.single_label)
    if any(row["#"].endswith("*") for row in rows):
        notes.insert(0, "* Statistically tied with the best (paired test, Holm-corrected).")
    if version.label_origin == "model":
        notes.append(
            "These texts are model-labelled: the scores show agreement with a model, not with people."
        )
    if version.members:
        notes.append(GROUPING_NOTE)
    if not result.n:
        notes.append(
            "These texts have no labels to score. The view `predictions` holds the output."
        )
    notes += [f"Left out {name}: {why}" for name, why in result.left_out.items()]
    return Summary(_title(version, result, board), rows, _subsets(result, board, priced), notes)


def _title(version: CorpusVersion, result: BenchmarkResult, board: Sequence[Entry]) -> str:
    scored = result.n or result.sample.unlabelled
    whole = version.labelled_texts or version.scored_texts
    kind = "labelled " * (0 < version.labelled_texts < version.scored_texts)
    texts = f"{scored:,} {kind}{version.scored_split + ' ' if version.scored_split else ''}texts"
    if scored < whole:
        texts = f"a SAMPLE of {scored:,} of {whole:,} {kind}texts"
    elif version.is_sample:
        texts = f"a SAMPLE of {scored:,} {kind}texts"
    groups = f" in {board[0]['groups']:,} groups" if board else ""
    return f"{version.corpus}: {texts}{groups}"


def _subsets(result: BenchmarkResult, board: Sequence[Entry], priced: bool) -> dict[str, Rows]:
    entries = {entry["detector"]: entry for entry in board}
    narrow = (tuple(entry["named_emotions"]) for entry in board if not entry["names_all_emotions"])
    return {
        f"On {format_list(emotions, most=30)} alone": [
            _scores(row) | _costs(entries[row["detector"]], priced)
            for row in results.subset_board(result.version_id, result.n, emotions)
        ]
        for emotions in dict.fromkeys(narrow)
    }


def _rank(entry: Entry) -> str:
    return f"{entry['rank'] or '-'}{'*' if entry['tied_with_best'] and entry['rank'] > 1 else ''}"


def _scores(entry: Entry) -> dict[str, str]:
    low, high = entry["macro_f1_low"], entry["macro_f1_high"]
    return {
        "detector": entry["detector"],
        "macro-F1": _number(entry["macro_f1"]),
        "95% interval": TOO_FEW if low is None else f"{low:.3f}-{high:.3f}",
        "accuracy": _number(entry["accuracy"]),
    }


def _costs(entry: Entry, priced: bool) -> dict[str, str]:
    speed = None if entry["detector"] in BASELINES else entry["texts_per_second"]
    cells = {
        "coverage": f"{entry['coverage']:.1%}",
        "texts/s": "" if speed is None else f"{speed:,.{0 if speed >= 100 else 1}f}",
    }
    if priced:
        is_llm = entry["tokens_per_text"] is not None
        cells["$/1000"] = _number(entry["dollars_per_1000_texts"]) or "unknown" * is_llm
    return cells


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
