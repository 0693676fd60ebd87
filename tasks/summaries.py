"""A leaderboard in words and cells, for the terminal and for the Prefect UI."""

from dataclasses import dataclass, replace

from ..core.study_spec import BASELINES
from ..db import results
from ..db.corpora import get_version
from .artifacts import show_table
from .benchmarking import Result


@dataclass(frozen=True)
class Summary:
    title: str
    rows: list[dict[str, str]]
    notes: list[str]


def summaries(results: list[Result]) -> list[Summary]:
    """One for each leaderboard, which a study may have added to several times."""
    merged: dict[tuple[int, int], Result] = {}
    for result in results:
        first = merged.setdefault((result.version_id, result.n), replace(result, left_out={}))
        first.left_out |= result.left_out
    return [_summary(result) for result in merged.values()]


def _summary(result: Result) -> Summary:
    version, board = get_version(result.version_id), results.board(result.version_id, result.n)
    texts = f"{result.n:,} {version.scored_split + ' ' if version.scored_split else ''}texts"
    if result.n < version.scored_texts:
        texts = f"a SAMPLE of {result.n:,} of {version.scored_texts:,} texts"
    elif version.is_sample:
        texts = f"a SAMPLE of {result.n:,} texts"
    rows, notes = [], []
    for entry in board:
        tied = entry.tied_with_best and entry.rank > 1
        row = {
            "#": f"{entry.rank or '-'}{'*' if tied else ''}",
            "detector": entry.detector,
            "macro-F1": f"{entry.macro_f1:.3f}",
            "95% interval": f"{entry.macro_f1_low:.3f}-{entry.macro_f1_high:.3f}",
            "accuracy": "" if entry.accuracy is None else f"{entry.accuracy:.3f}",
            "coverage": f"{entry.coverage:.1%}",
            "texts/s": "" if entry.detector in BASELINES else _speed(entry.texts_per_second),
        }
        if any(each.dollars_per_1000_texts is not None for each in board):
            cost = entry.dollars_per_1000_texts
            row["$/1000"] = "" if cost is None else f"{cost:.3f}"
        rows.append(row)
        if not entry.names_all_emotions:
            notes.append(
                f"{entry.detector} has no rank: it names only {', '.join(entry.emotions)}."
            )
        if entry.leaked_texts and entry.detector not in BASELINES:
            rest = entry.macro_f1_without_leaks
            notes.append(
                f"{entry.detector} was trained on {entry.leaked_texts:,} of these texts"
                + ("." if rest is None else f"; without them its macro-F1 is {rest:.3f}.")
            )
    if any(row["#"].endswith("*") for row in rows):
        notes.insert(0, "* Statistically tied with the best (paired bootstrap, Holm-corrected).")
    if version.label_origin == "model":
        notes.append(
            "These texts are model-written and model-labelled: the scores are not results."
        )
    if not version.emotions:
        notes.append("This corpus has no labels to score. The view `predictions` holds the output.")
    notes += [f"Left out {name}: {why}" for name, why in result.left_out.items()]
    return Summary(f"{version.corpus}: {texts}", rows, notes)


def _speed(texts_per_second: float | None) -> str:
    if texts_per_second is None:
        return ""
    return f"{texts_per_second:,.{0 if texts_per_second >= 100 else 1}f}"


def show_leaderboards(results: list[Result]) -> None:
    for summary in summaries(results):
        show_table("\n\n".join([f"Leaderboard of {summary.title}", *summary.notes]), summary.rows)
