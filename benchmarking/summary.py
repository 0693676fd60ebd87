"""Leaderboards and score changes as tables and notes, for the terminal and for the Prefect UI."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ..core.detections import BASELINES
from ..core.wording import MODEL_LABELS_NOTE, count_of, format_list
from ..corpora.queries.versions import CorpusVersion, get_version
from .notes import GROUPING_NOTE, TOO_FEW, Entry, board_notes
from .queries.changes import latest_changes
from .queries.results import leaderboard, subset_leaderboard
from .result import BenchmarkResult

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class LeaderboardSummary:
    """One leaderboard, with its cells formatted for display."""

    title: str
    rows: Rows
    """The detectors that can predict every emotion."""
    subsets: dict[str, Rows]
    """By title, a table for each smaller set of emotions that some detector is limited to."""
    notes: list[str]


def summarise_leaderboards(results: list[BenchmarkResult]) -> list[LeaderboardSummary]:
    """Summarise each leaderboard once, even if a study has added to it several times."""
    merged: dict[tuple[int, int], BenchmarkResult] = {}
    for result in results:
        first = merged.setdefault((result.version_id, result.n), replace(result, left_out={}))
        first.left_out |= result.left_out
    return [_summarise(result) for result in merged.values()]


def changes_since(version_id: int, start: datetime) -> list[dict[str, Any]]:
    """Tabulate how each result published since `start` differs from its detector's previous one."""
    rows = []
    for change in latest_changes(version_id):
        if change["detector"] in BASELINES or change["published_at"] < start:
            continue
        has_interval = change["low"] is not None
        interval = f"{change['low']:.3f} to {change['high']:.3f}" if has_interval else TOO_FEW
        rows.append(
            {
                "detector": change["detector"],
                "before": change["previous_macro_f1"],
                "on version": change["previous_version"],
                "now": change["macro_f1"],
                "difference": change["difference"],
                "95% interval": interval,
                "significant drop": "yes" if change["significant_drop"] else "no",
            }
        )
    return rows


def _summarise(result: BenchmarkResult) -> LeaderboardSummary:
    version = get_version(result.version_id)
    board = leaderboard(result.version_id, result.n)
    show_prices = any(entry["dollars_per_1000_texts"] is not None for entry in board)
    rows = [
        {"#": _rank_cell(entry)} | _score_cells(entry) | _cost_cells(entry, show_prices)
        for entry in board
        if entry["names_all_emotions"]
    ]
    notes = board_notes(board, version.single_label)
    if any(row["#"].endswith("*") for row in rows):
        notes.insert(0, "* Statistically tied with the best (paired test, Holm-corrected).")
    if version.label_origin == "model":
        notes.append(MODEL_LABELS_NOTE)
    if version.members:
        notes.append(GROUPING_NOTE)
    if not result.n:
        notes.append(
            "These texts have no labels to score. The view `predictions` holds the output."
        )
    notes += [f"Left out {name}: {reason}" for name, reason in result.left_out.items()]
    return LeaderboardSummary(
        title=_title(version, result, board),
        rows=rows,
        subsets=_subset_tables(result, board, show_prices),
        notes=notes,
    )


def _title(version: CorpusVersion, result: BenchmarkResult, board: Sequence[Entry]) -> str:
    """Say which texts were scored, as in "tweets: 500 test texts in 480 groups"."""
    scored = result.n or result.sample.unlabelled
    available = version.labelled_texts or version.scored_texts
    labelled = "labelled " if 0 < version.labelled_texts < version.scored_texts else ""
    if scored < available:
        texts = f"a SAMPLE of {scored:,} of {available:,} {labelled}texts"
    elif version.is_sample:
        texts = f"a SAMPLE of {count_of(scored, f'{labelled}text')}"
    else:
        split = f"{version.scored_split} " if version.scored_split else ""
        texts = count_of(scored, f"{labelled}{split}text")
    groups = f" in {count_of(board[0]['groups'], 'group')}" if board else ""
    return f"{version.corpus}: {texts}{groups}"


def _subset_tables(
    result: BenchmarkResult, board: Sequence[Entry], show_prices: bool
) -> dict[str, Rows]:
    entries = {entry["detector"]: entry for entry in board}
    subsets = [tuple(entry["named_emotions"]) for entry in board if not entry["names_all_emotions"]]
    return {
        f"On {format_list(emotions, 30)} alone": [
            _score_cells(row) | _cost_cells(entries[row["detector"]], show_prices)
            for row in subset_leaderboard(result.version_id, result.n, emotions)
        ]
        for emotions in dict.fromkeys(subsets)
    }


def _rank_cell(entry: Entry) -> str:
    if not entry["rank"]:
        return "-"
    is_tied_runner_up = entry["tied_with_best"] and entry["rank"] > 1
    return f"{entry['rank']}*" if is_tied_runner_up else str(entry["rank"])


def _score_cells(entry: Entry) -> dict[str, str]:
    low, high = entry["macro_f1_low"], entry["macro_f1_high"]
    return {
        "detector": entry["detector"],
        "macro-F1": _format_number(entry["macro_f1"]),
        "95% interval": TOO_FEW if low is None else f"{low:.3f}-{high:.3f}",
        "accuracy": _format_number(entry["accuracy"]),
    }


def _cost_cells(entry: Entry, show_prices: bool) -> dict[str, str]:
    cells = {"coverage": f"{entry['coverage']:.1%}", "texts/s": ""}
    speed = entry["texts_per_second"]
    if speed is not None and entry["detector"] not in BASELINES:
        cells["texts/s"] = f"{speed:,.0f}" if speed >= 100 else f"{speed:,.1f}"
    if show_prices:
        price = entry["dollars_per_1000_texts"]
        is_unpriced_llm = price is None and entry["tokens_per_text"] is not None
        cells["$/1000"] = "unknown" if is_unpriced_llm else _format_number(price)
    return cells


def _format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
