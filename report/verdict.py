"""The sentences that say which detector to use, and how far to trust that.

Each sentence names the detectors that it is about, so that none depends on the one before it.
"""

from collections.abc import Iterator

from ..core.detections import BASELINES
from .chapter import Chapter, Row, is_unpriced_llm
from .language import Estimate

_NEGLIGIBLE_DROP = 0.01  # In macro-F1, when the leaked texts are left out.


def verdict(chapter: Chapter) -> list[str]:
    """Return the sentences about a corpus's detectors, the most important first."""
    say = chapter.say
    detectors = chapter.detectors
    if not detectors:
        return []
    if all(row["macro_f1"] is None for row in chapter.board):
        return [say("verdict.no_emotions")]
    ranked = [row for row in detectors if row["rank"]]
    # A weak detector was tested against the baselines, and is not significantly better.
    weak = [name for name in _names(detectors) if chapter.beats_baselines(name) is False]
    all_are_weak = set(weak) >= set(_names(ranked or detectors))

    sentences = []
    if all_are_weak:
        key = "verdict.none_beats" if len(weak) == len(detectors) else "verdict.none_ranked_beats"
        sentences.append(say(key))
    if ranked:
        sentences += _about_the_best(chapter, ranked, weak, all_are_weak)
    if weak and not all_are_weak:
        sentences.append(say("verdict.weak", detectors=weak))
    for row in detectors:
        if row["rank"]:
            continue
        sentences.append(_why_unranked(chapter, row))
        sentences += leak_warning(chapter, row)
        baseline = row["baseline_macro_f1"]
        if not ranked and baseline is not None:
            sentences.append(say("verdict.own_baseline", detector=row["detector"], score=baseline))
    return sentences


def leak_warning(chapter: Chapter, row: Row) -> Iterator[str]:
    """Yield a sentence if a detector was trained on scored texts, or if that is unknown."""
    leaked = row["leaked_texts"]
    if leaked == 0:
        return
    score = row["macro_f1_without_leaks"]
    if leaked is None:
        key = "verdict.leaks.unknown"
    elif score is None:
        key = "verdict.leaks.all"
    else:
        key = "verdict.leaks.some"
    yield chapter.say(key, detector=row["detector"], count=leaked, score=score)


def _names(rows: list[Row]) -> list[str]:
    return [row["detector"] for row in rows]


def _about_the_best(
    chapter: Chapter, ranked: list[Row], weak: list[str], all_are_weak: bool
) -> Iterator[str]:
    """Yield the top detector's score, its leaks, its leads, and the detectors that tie with it."""
    say = chapter.say
    best, *others = ranked
    name = best["detector"]
    equally_ranked = [row["detector"] for row in others if row["rank"] == best["rank"]]
    if not others:
        key = "verdict.only"
    elif equally_ranked:
        key = "verdict.level"
    elif name in weak:
        key = "verdict.highest"
    else:
        key = "verdict.best"
    score = Estimate.of(best, "macro_f1")
    yield say(key, detector=chapter.label(name), score=score, others=equally_ranked)

    yield from leak_warning(chapter, best)
    if others and _falls_below_without_leaks(best, others[0]["macro_f1"]):
        yield say("verdict.lead_in_doubt", detector=name)

    baselines = [row for row in chapter.board if row["detector"] in BASELINES and row["rank"]]
    if baselines:
        yield from _gap(chapter, name, baselines[0])
    if others and not all_are_weak and not equally_ranked:
        yield from _gap(chapter, name, others[0])
    if name not in weak:
        yield from _ties(chapter, best, others, weak)


def _gap(chapter: Chapter, name: str, other: Row) -> Iterator[str]:
    """Yield how far the top detector lies from a baseline or the runner-up, if that was tested."""
    test = chapter.comparison(name, other["detector"])
    if not test:
        return
    is_behind = test["difference"] < 0
    if other["detector"] not in BASELINES:
        key = "verdict.gap.next"
    elif is_behind:
        key = "verdict.gap.below"
    else:
        key = "verdict.gap.above"
    gap = Estimate(test["difference"], test["low"], test["high"]).times(-1 if is_behind else 1)
    yield chapter.say(
        key,
        detector=name,
        gap=gap,
        p=test["p_value"],
        other=other["detector"],
        score=other["macro_f1"],
    )


def _ties(chapter: Chapter, best: Row, others: list[Row], weak: list[str]) -> Iterator[str]:
    """Yield which detectors tie with the best and which of those is cheapest, or that none ties."""
    name = best["detector"]
    wins = [chapter.is_better(name, row["detector"]) for row in others]
    tied = [row for row, is_win in zip(others, wins, strict=True) if is_win is False]
    if not tied:
        if others and all(wins):
            yield chapter.say("verdict.beats_all", detector=name)
        return
    yield chapter.say("verdict.tied", detector=name, detectors=_names(tied))
    for row in tied:
        yield from leak_warning(chapter, row)
    trustworthy = [
        row
        for row in tied
        if row["detector"] not in weak
        and not _falls_below_without_leaks(row, row["macro_f1"] - _NEGLIGIBLE_DROP)
    ]
    if trustworthy:
        yield _cheapest(chapter, [best, *trustworthy])


def _falls_below_without_leaks(row: Row, score: float) -> bool:
    return bool(row["leaked_texts"]) and (row["macro_f1_without_leaks"] or 0) < score


def _cheapest(chapter: Chapter, rows: list[Row]) -> str:
    """Name the detector with the lowest price and then the highest speed, if all costs are known.

    Imported predictions have no speed, and an LLM may have no price.
    """
    unknown = [row for row in rows if not row["texts_per_second"] or is_unpriced_llm(row)]
    if unknown:
        return chapter.say("verdict.cost_unknown", detectors=_names(unknown))
    cheapest = min(
        rows, key=lambda row: (row["dollars_per_1000_texts"] or 0, -row["texts_per_second"])
    )
    return chapter.say(
        "verdict.cheapest.paid" if cheapest["dollars_per_1000_texts"] else "verdict.cheapest",
        detectors=_names(rows),
        detector=cheapest["detector"],
        speed=cheapest["texts_per_second"],
        dollars=cheapest["dollars_per_1000_texts"],
    )


def _why_unranked(chapter: Chapter, row: Row) -> str:
    if not row["names_all_emotions"]:
        reason = "emotions"
    elif row["n"] < chapter.n:
        reason = "sample"
    elif row["coverage"] < 0.5:
        reason = "coverage"
    else:
        reason = "labels"
    return chapter.say(
        f"verdict.unranked.{reason}",
        detector=chapter.label(row["detector"]),
        emotions=chapter.say.emotions(row["named_emotions"]),
        coverage=row["coverage"],
        score=Estimate.of(row, "macro_f1"),
    )
