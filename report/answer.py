"""The answer in plain words, with which the report opens."""

from typing import Any

from ..core.study_spec import BASELINES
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
        said.append(
            f"The best detector{baselines} is {best['detector']}, with a macro-F1 of {best['macro_f1']:.3f} "
            f"({best['macro_f1_low']:.3f} to {best['macro_f1_high']:.3f}) on {sample}{best['n']:,} texts."
        )
        if tied := [
            row for row in rest if not _is_better(frames, best["detector"], row["detector"])
        ]:
            said += [f"Statistically tied with it: {_names(tied)}.", *_cheapest([best, *tied])]
        elif rest:
            said.append("It is significantly better than each of the others.")
        if best["leaked_texts"]:
            clean = best["macro_f1_without_leaks"]
            without = "" if clean is None else f" Without those, its macro-F1 is {clean:.3f}."
            said.append(f"It was trained on {best['leaked_texts']:,} of these texts.{without}")
    if weak := [
        r for r in real if any(_is_better(frames, r["detector"], c) is False for c in _CONSTANTS)
    ]:
        said.append(f"No better than always giving the same answer: {_names(weak)}.")
    if apart := [row for row in real if not row["rank"]]:
        said.append(
            f"Not ranked, for naming fewer emotions or being scored on fewer texts: {_names(apart)}."
        )
    return said


def _is_better(frames: Frames, a: str, b: str) -> bool | None:
    """None if the two were not scored on the same texts."""
    for test in frames["comparisons"].iter_rows(named=True):
        if (test["detector_a"], test["detector_b"], test["metric"]) == (a, b, "macro_f1"):
            return test["difference"] > 0 and test["p_value"] < 0.05
    return None


def _cheapest(rows: list[dict[str, Any]]) -> list[str]:
    """Money counts first, then machine time. Imported predictions have neither."""
    if not (measured := [row for row in rows if row["texts_per_second"]]):
        return []
    row = min(measured, key=lambda r: (r["dollars_per_1000_texts"] or 0, -r["texts_per_second"]))
    price = (
        f" and ${row['dollars_per_1000_texts']:.2f} for 1,000"
        if row["dollars_per_1000_texts"]
        else ""
    )
    return [
        f"The cheapest of these is {row['detector']}, "
        f"at {row['texts_per_second']:,.1f} texts a second{price}."
    ]
