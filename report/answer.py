"""The verdict on the detectors. Each sentence names whom it is about, so none depends on another."""

from collections.abc import Iterator

from ..core.detections import BASELINES
from .chapter import Chapter, Row
from .language import Estimate

_SLIGHT = 0.01


def answer(chapter: Chapter) -> list[str]:
    say, detectors = chapter.say, chapter.detectors
    if not detectors:
        return []
    if all(row["macro_f1"] is None for row in chapter.board):
        return [say("answer.no_emotions")]
    ranked = [row for row in detectors if row["rank"]]
    weak = _names([row for row in detectors if chapter.beats_baselines(row["detector"]) is False])
    all_are_weak = bool(weak) and {*weak} >= {*_names(ranked or detectors)}
    said = []
    if all_are_weak:
        said.append(
            say("answer.none_beats" if len(weak) == len(detectors) else "answer.none_ranked_beats")
        )
    if ranked:
        said += _on_the_best(chapter, ranked, weak, all_are_weak)
    if weak and not all_are_weak:
        said.append(say("answer.weak", detectors=weak))
    for row in detectors:
        if not row["rank"]:
            said += [_unranked(chapter, row), *leaks(chapter, row)]
            if not ranked and (baseline := row["baseline_macro_f1"]) is not None:
                said.append(say("answer.own_baseline", detector=row["detector"], score=baseline))
    return said


def _names(rows: list[Row]) -> list[str]:
    return [row["detector"] for row in rows]


def _on_the_best(
    chapter: Chapter, ranked: list[Row], weak: list[str], all_are_weak: bool
) -> Iterator[str]:
    say, (best, *rest) = chapter.say, ranked
    name = best["detector"]
    level = [row["detector"] for row in rest if row["rank"] == best["rank"]]
    key = "only" if not rest else "level" if level else "highest" if name in weak else "best"
    score = Estimate.of(best, "macro_f1")
    yield say(f"answer.{key}", detector=chapter.label(name), score=score, others=level)
    yield from leaks(chapter, best)
    if rest and _leaks_matter(best, rest[0]["macro_f1"]):
        yield say("answer.lead_in_doubt", detector=name)
    baselines = [row for row in chapter.board if row["detector"] in BASELINES and row["rank"]]
    for row in [*baselines[:1], *([] if all_are_weak or level else rest[:1])]:
        if test := chapter.comparison(name, row["detector"]):
            sign = -1 if test["difference"] < 0 else 1
            kind = "next" if row in rest else "below" if sign < 0 else "above"
            gap = Estimate(test["difference"], test["low"], test["high"]).times(sign)
            other = {"other": row["detector"], "score": row["macro_f1"]}
            yield say(f"answer.gap.{kind}", detector=name, gap=gap, p=test["p_value"], **other)
    if name in weak:
        return
    verdicts = [chapter.is_better(name, row["detector"]) for row in rest]
    if tied := [row for row, is_better in zip(rest, verdicts, strict=True) if is_better is False]:
        yield say("answer.tied", detector=name, detectors=_names(tied))
        for row in tied:
            yield from leaks(chapter, row)
        sound = [
            row
            for row in tied
            if row["detector"] not in weak and not _leaks_matter(row, row["macro_f1"] - _SLIGHT)
        ]
        yield from _cheapest(chapter, [best, *sound])
    elif rest and all(verdicts):
        yield say("answer.beats_all", detector=name)


def _leaks_matter(row: Row, score: float) -> bool:
    """Whether it falls below this score without its leaked texts."""
    return bool(row["leaked_texts"]) and (row["macro_f1_without_leaks"] or 0) < score


def leaks(chapter: Chapter, row: Row) -> Iterator[str]:
    if row["leaked_texts"] != 0:
        leaked, rest = row["leaked_texts"], row["macro_f1_without_leaks"]
        key = "unknown" if leaked is None else "all" if rest is None else "some"
        yield chapter.say(f"answer.leaks.{key}", detector=row["detector"], count=leaked, score=rest)


def _cheapest(chapter: Chapter, rows: list[Row]) -> Iterator[str]:
    """Money counts first, then machine time. An import has no speed, and an LLM may have no price."""
    if len(rows) < 2:
        return
    unpriced = [
        r for r in rows if r["tokens_per_text"] is not None and r["dollars_per_1000_texts"] is None
    ]
    if unknown := [row for row in rows if not row["texts_per_second"] or row in unpriced]:
        yield chapter.say("answer.cost_unknown", detectors=_names(unknown))
        return
    row = min(rows, key=lambda r: (r["dollars_per_1000_texts"] or 0, -r["texts_per_second"]))
    yield chapter.say(
        "answer.cheapest.paid" if row["dollars_per_1000_texts"] else "answer.cheapest",
        detectors=_names(rows),
        detector=row["detector"],
        speed=row["texts_per_second"],
        dollars=row["dollars_per_1000_texts"],
    )


def _unranked(chapter: Chapter, row: Row) -> str:
    if not row["names_all_emotions"]:
        why = "emotions"
    else:
        why = (
            "sample" if row["n"] < chapter.n else "coverage" if row["coverage"] < 0.5 else "labels"
        )
    return chapter.say(
        f"answer.unranked.{why}",
        detector=chapter.label(row["detector"]),
        emotions=chapter.say.emotions(row["named_emotions"]),
        coverage=row["coverage"],
        score=Estimate.of(row, "macro_f1"),
    )
