"""What might make a corpus's figures mislead. The rest is folded away."""

import re
from collections.abc import Iterator

from .answer import leaks
from .blocks import Block, Fold, Section, table
from .chapter import Chapter, Row
from .language import Words, entries

_MANY_COPIES, _LARGE_GROUP, _WEAK_AGREEMENT, _LEAST_TEXTS_IN_A_LARGE_GROUP = 0.01, 0.05, 0.667, 5
_ENOUGH_COVERAGE, _ENOUGH_TEXTS = 0.99, 100


def health(chapter: Chapter) -> Iterator[Section]:
    say, passed = chapter.say, sum(row["success"] for row in chapter["validations"])
    concerns = [
        *_about_results(chapter),
        *_about_texts(chapter),
        *_about_labels(chapter),
        *_about_runs(chapter),
    ]
    rest = Fold(say("health.fold", count=passed), list(_tables(chapter)))
    yield Section(say("health.title"), [*(concerns or [say("health.fine")]), rest])


def _about_results(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    for row in chapter.detectors:
        yield from leaks(chapter, row)
        if row["coverage"] < _ENOUGH_COVERAGE:
            yield say("health.coverage", detector=row["detector"], share=1 - row["coverage"])
    if chapter.detectors and chapter.n < _ENOUGH_TEXTS:
        yield say("health.few_texts", n=chapter.n)
    if rare := sorted(
        {
            e
            for row in chapter.detectors
            if row["n"] == chapter.n
            for e in row["emotions_with_too_few"]
        }
    ):
        yield say("grid.emotions_with_too_few", emotions=say.emotions(rare))
    if any(row["random_labels"] for row in chapter["shares"]):
        yield say("shares.declared")


def _about_texts(chapter: Chapter) -> Iterator[str]:
    say, (facts,) = chapter.say, chapter["corpus_health"]
    if (copies := facts["duplicates"] + facts["near_duplicates"]) > _MANY_COPIES * facts["texts"]:
        yield say("health.copies", count=copies, share=copies / facts["texts"])
    if (largest := facts["largest_group"]) >= max(
        _LARGE_GROUP * facts["texts"], _LEAST_TEXTS_IN_A_LARGE_GROUP
    ):
        yield say("health.large_group", share=largest / facts["texts"])
    for row in chapter.where("split_overlap", split_b=chapter.corpus["scored_split"]):
        splits = {name: say.name("split", row[name]) for name in ("split_a", "split_b")}
        yield say(
            "health.overlap" if row["texts"] else "health.shared_groups",
            count=row["texts"] or row["groups"],
            **splits,
        )


def _about_labels(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    if conflicts := chapter["corpus_health"][0]["conflicting_texts"]:
        yield say("health.conflicts", count=conflicts)
    alphas = {r["emotion"]: r["krippendorff_alpha"] for r in chapter["annotator_agreement"]}
    if weak := sorted(
        e for e, alpha in alphas.items() if alpha is not None and alpha < _WEAK_AGREEMENT
    ):
        yield say("health.agreement", emotions=say.emotions(weak), least=_WEAK_AGREEMENT)
    if lacking := [
        r["emotion"] for r in chapter["label_balance"] if r["present"] and not r["absent"]
    ]:
        yield say("health.no_negatives", emotions=say.emotions(lacking))


def _about_runs(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    if rejected := chapter["rejections"]:
        reasons = [
            f"{say.name('rejection', r['reason'])} ({say.format_field(r['answers'], '')})"
            for r in rejected
        ]
        yield say("health.rejections", reasons=reasons)
    for row in chapter["held_back"]:
        failed = [
            _check(say, r)
            for r in chapter.where("validations", detector=row["detector"], success=False)
        ]
        key = "rejected" if row["status"] == "rejected" and failed else "unfinished"
        yield say(f"health.{key}", detector=row["detector"], checks=failed)


def _check(say: Words, row: Row) -> str:
    """The warehouse has them in English."""
    for key, (english, _) in entries().items():
        pattern = (
            re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(english))
            if key.startswith("check.")
            else None
        )
        if pattern and (found := re.fullmatch(pattern, row["expectation"])):
            return say(
                key,
                **{
                    k: int(v) if v.isdecimal() else say.emotion(v)
                    for k, v in found.groupdict().items()
                },
            )
    return row["expectation"]


def _tables(chapter: Chapter) -> Iterator[Block]:
    say, (facts,) = chapter.say, chapter["corpus_health"]
    counted = (
        "texts",
        "duplicates",
        "near_duplicates",
        "groups",
        "largest_group",
        "min_words",
        "median_words",
        "max_words",
    )
    yield table(
        say,
        say("health.texts"),
        "what count",
        ([say(f"count.{name}"), facts[name]] for name in counted),
    )
    agreement = {row["emotion"]: row for row in chapter["annotator_agreement"]}
    rows = (
        [
            *(say.emotion(r["emotion"]), r["present"], r["absent"], r["not_annotated"], r["share"]),
            *(
                agreement.get(r["emotion"], {}).get(name)
                for name in ("annotator_f1", "krippendorff_alpha")
            ),
        ]
        for r in chapter["label_balance"]
    )
    yield table(
        say,
        say("health.labels"),
        "emotion present absent unannotated of_labels:.1% annotator_f1 alpha",
        rows,
    )
    checks: dict[str, list[bool]] = {}
    for row in chapter["validations"]:
        checks.setdefault(_check(say, row), []).append(row["success"])
    tallies = ([check, sum(own), len(own) - sum(own)] for check, own in checks.items())
    yield table(say, say("health.checks"), "check passed failed", tallies)
