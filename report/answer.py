"""The answer in plain words, with which the report opens."""

from typing import Any

from ..core.study_spec import BASELINES
from ..core.wording import TOO_FEW, leak_note
from .blocks import Frames

_CONSTANTS = ("always-absent", "always-present")


def _names(rows: list[dict[str, Any]]) -> str:
    *others, last = (row["detector"] for row in rows)
    return f"{', '.join(others)} and {last}" if others else last


def answer(frames: Frames) -> list[str]:
    board = frames["leaderboard"].to_dicts()
    real = [row for row in board if row["detector"] not in BASELINES]
    ranked = [row for row in real if row["rank"]]
    said = []
    if real and frames["corpus"]["label_origin"][0] == "model":
        said.append(
            "These texts are model-written and model-labelled, so the scores are not results."
        )
    if ranked:
        best, *rest = ranked
        sample = "a sample of " if best["sampled"] else ""
        baselines = " apart from the baselines" if best["rank"] > 1 else ""
        low, high = best["macro_f1_low"], best["macro_f1_high"]
        ends = f"{TOO_FEW} for an interval" if low is None else f"{low:.3f} to {high:.3f}"
        said.append(
            f"The best detector{baselines} is {best['detector']}, with a macro-F1 of {best['macro_f1']:.3f} "
            f"({ends}) on {sample}{best['n']:,} texts in {best['groups']:,} groups."
        )
        if tied := [
            row for row in rest if not _is_better(frames, best["detector"], row["detector"])
        ]:
            said += [f"Statistically tied with it: {_names(tied)}.", *_cheapest([best, *tied])]
        elif rest:
            said.append("It is significantly better than each of the others.")
        if best["leaked_texts"]:
            said.append(leak_note(best))
    if weak := [
        r for r in real if any(_is_better(frames, r["detector"], c) is False for c in _CONSTANTS)
    ]:
        said.append(f"Not significantly better than always giving the same answer: {_names(weak)}.")
    if real and all(row["macro_f1"] is None for row in board):
        said.append("No scored text has an emotion, so there is no macro-F1 to rank by.")
    elif apart := [row for row in real if not row["rank"]]:
        said.append(
            f"Not ranked, for naming fewer emotions or answering on fewer texts: {_names(apart)}."
        )
    return said


def _is_better(frames: Frames, a: str, b: str) -> bool | None:
    """None if the two were not scored on the same texts."""
    for test in frames["comparisons"].iter_rows(named=True):
        if (test["detector_a"], test["detector_b"], test["metric"]) == (a, b, "macro_f1"):
            return test["difference"] > 0 and test["p_value"] < 0.05
    return None


def _cost_is_known(row: dict[str, Any]) -> bool:
    """Imported predictions have no speed, and an LLM may have no price."""
    is_priced = row["tokens_per_text"] is None or row["dollars_per_1000_texts"] is not None
    return bool(row["texts_per_second"]) and is_priced


def _cheapest(rows: list[dict[str, Any]]) -> list[str]:
    """Money counts first, then machine time."""
    known = [row for row in rows if _cost_is_known(row)]
    unknown = [row for row in rows if row not in known]
    said = [f"The cost of {_names(unknown)} is unknown."] if unknown else []
    if len(known) < 2:
        return said
    row = min(known, key=lambda r: (r["dollars_per_1000_texts"] or 0, -r["texts_per_second"]))
    dollars = row["dollars_per_1000_texts"]
    price = f" and ${dollars:.2f} for 1,000" if dollars else ""
    return [
        *said,
        f"The cheapest of {'the others' if unknown else 'these'} is {row['detector']}, "
        f"at {row['texts_per_second']:,.1f} texts a second{price}.",
    ]
