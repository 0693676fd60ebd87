"""The section on what might make a corpus's figures misleading."""

import re
from collections.abc import Iterator

from .blocks import Collapsible, Section, Table, table
from .chapter import Chapter
from .language import Words, entries
from .verdict import leak_warning

# The section warns of figures beyond these limits.
_MAX_DUPLICATE_SHARE = 0.01
_LARGE_GROUP_SHARE = 0.05
_MIN_TEXTS_IN_A_LARGE_GROUP = 5
_MIN_ALPHA = 0.667  # Krippendorff's lowest value for tentative conclusions.
_MIN_COVERAGE = 0.99
_MIN_SCORED_TEXTS = 100

_TEXT_STATISTICS = (
    "texts",
    "duplicates",
    "near_duplicates",
    "groups",
    "largest_group",
    "min_words",
    "median_words",
    "max_words",
)


def health_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section with the warnings about a corpus, and its routine figures collapsed."""
    say = chapter.say
    warnings = [
        *_result_warnings(chapter),
        *_text_warnings(chapter),
        *_label_warnings(chapter),
        *_run_warnings(chapter),
    ]
    passed = sum(row["success"] for row in chapter["validations"])
    tables = [_text_table(chapter), _label_table(chapter), _check_table(chapter)]
    details = Collapsible(say("health.collapsed", count=passed), tables)
    yield Section(say("health.title"), [*(warnings or [say("health.fine")]), details])


def _result_warnings(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    for row in chapter.detectors:
        yield from leak_warning(chapter, row)
        if row["coverage"] < _MIN_COVERAGE:
            yield say("health.coverage", detector=row["detector"], share=1 - row["coverage"])
    if chapter.detectors and chapter.n < _MIN_SCORED_TEXTS:
        yield say("health.few_texts", n=chapter.n)
    on_most_texts = [row for row in chapter.detectors if row["n"] == chapter.n]
    rare = sorted({emotion for row in on_most_texts for emotion in row["emotions_with_too_few"]})
    if rare:
        yield say("grid.emotions_with_too_few", emotions=say.emotions(rare))
    if any(row["random_labels"] for row in chapter["shares"]):
        yield say("shares.declared")


def _text_warnings(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    (facts,) = chapter["corpus_health"]
    texts = facts["texts"]
    copies = facts["duplicates"] + facts["near_duplicates"]
    if copies > _MAX_DUPLICATE_SHARE * texts:
        yield say("health.copies", count=copies, share=copies / texts)
    if facts["largest_group"] >= max(_LARGE_GROUP_SHARE * texts, _MIN_TEXTS_IN_A_LARGE_GROUP):
        yield say("health.large_group", share=facts["largest_group"] / texts)
    for row in chapter.where("split_overlap", split_b=chapter.corpus["scored_split"]):
        yield say(
            "health.overlap" if row["texts"] else "health.shared_groups",
            count=row["texts"] or row["groups"],
            split_a=say.name("split", row["split_a"]),
            split_b=say.name("split", row["split_b"]),
        )


def _label_warnings(chapter: Chapter) -> Iterator[str]:
    say = chapter.say
    (facts,) = chapter["corpus_health"]
    if facts["conflicting_texts"]:
        yield say("health.conflicts", count=facts["conflicting_texts"])
    alphas = {row["emotion"]: row["krippendorff_alpha"] for row in chapter["annotator_agreement"]}
    unreliable = sorted(
        emotion for emotion, alpha in alphas.items() if alpha is not None and alpha < _MIN_ALPHA
    )
    if unreliable:
        yield say("health.agreement", emotions=say.emotions(unreliable), least=_MIN_ALPHA)
    never_absent = [
        row["emotion"] for row in chapter["label_balance"] if row["present"] and not row["absent"]
    ]
    if never_absent:
        yield say("health.no_negatives", emotions=say.emotions(never_absent))


def _run_warnings(chapter: Chapter) -> Iterator[str]:
    """Yield the generated texts that were rejected, and the detectors that were not published."""
    say = chapter.say
    reasons = [
        f"{say.name('rejection', row['reason'])} ({say.format_field(row['answers'], '')})"
        for row in chapter["rejections"]
    ]
    if reasons:
        yield say("health.rejections", reasons=reasons)
    for row in chapter["held_back"]:
        failed = chapter.where("validations", detector=row["detector"], success=False)
        rules = [_translate_rule(say, check["expectation"]) for check in failed]
        key = "health.rejected" if row["status"] == "rejected" and rules else "health.unfinished"
        yield say(key, detector=row["detector"], checks=rules)


def _translate_rule(say: Words, rule: str) -> str:
    """Translate a validation rule, which is stored in English, by the `check.` entry that it fits."""
    for key, (english, _) in entries().items():
        if not key.startswith("check."):
            continue
        # Each `{field}` of the English template becomes a named group.
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(english))
        match = re.fullmatch(pattern, rule)
        if match:
            values = {
                field: int(value) if value.isdecimal() else say.emotion(value)
                for field, value in match.groupdict().items()
            }
            return say(key, **values)
    return rule


def _text_table(chapter: Chapter) -> Table | None:
    say = chapter.say
    (facts,) = chapter["corpus_health"]
    rows = [[say(f"count.{name}"), facts[name]] for name in _TEXT_STATISTICS]
    return table(say, say("health.texts"), "what count", rows)


def _label_table(chapter: Chapter) -> Table | None:
    say = chapter.say
    agreement_by_emotion = {row["emotion"]: row for row in chapter["annotator_agreement"]}
    rows = []
    for balance in chapter["label_balance"]:
        agreement = agreement_by_emotion.get(balance["emotion"], {})
        rows.append(
            [
                say.emotion(balance["emotion"]),
                balance["present"],
                balance["absent"],
                balance["not_annotated"],
                balance["share"],
                agreement.get("annotator_f1"),
                agreement.get("krippendorff_alpha"),
            ]
        )
    columns = "emotion present absent unannotated of_labels:.1% annotator_f1 alpha"
    return table(say, say("health.labels"), columns, rows)


def _check_table(chapter: Chapter) -> Table | None:
    say = chapter.say
    results_by_rule: dict[str, list[bool]] = {}
    for check in chapter["validations"]:
        rule = _translate_rule(say, check["expectation"])
        results_by_rule.setdefault(rule, []).append(check["success"])
    rows = [
        [rule, results.count(True), results.count(False)]
        for rule, results in results_by_rule.items()
    ]
    return table(say, say("health.checks"), "check passed failed", rows)
