"""The detectors' most confident errors."""

from collections.abc import Iterator

from .blocks import Fold, Mistake, Mistakes, Section, table
from .chapter import Chapter, Row


def errors(chapter: Chapter) -> Iterator[Section]:
    say, names = chapter.say, {row["detector"] for row in chapter.detectors}
    counts = [
        (
            chapter.label(row["detector"]),
            say.emotion(row["emotion"]),
            round(row["fp"]),
            round(row["fn"]),
        )
        for row in chapter["emotion_metrics"]
        if row["detector"] in names
    ]
    if not (total := sum(fp + fn for *_, fp, fn in counts)):
        return
    totals = Fold(
        say("errors.counts"),
        [table(say, say("errors.counts"), "detector emotion fp fn", sorted(counts), 2)],
    )
    if not chapter.shows_texts:
        yield Section(say("errors.title"), [say("errors.no_texts", total=total), totals])
        return
    listed = [_mistake(chapter, row) for row in chapter["errors"]]
    about = [say("errors.about", total=total, count=len(listed))]
    if chapter.n > chapter.corpus["looked_at"]:
        about.append(say("errors.sample", count=chapter.corpus["looked_at"]))
    each = [(detector, emotion, fp + fn) for detector, emotion, fp, fn in counts]
    yield Section(say("errors.title"), [" ".join(about), Mistakes(listed, each), totals])


def _mistake(chapter: Chapter, row: Row) -> Mistake:
    say = chapter.say
    detector, emotion = chapter.label(row["detector"]), say.emotion(row["emotion"])
    gold, predicted = (
        say.emotions(row[name]) or say("no_emotion") for name in ("gold_labels", "predicted_labels")
    )
    score = (
        say.name("status", row["status"])
        if row["score"] is None
        else say("errors.score", score=row["score"])
    )
    about = [
        say(
            f"errors.{'found' if row['predicted'] else 'missed'}",
            detector=detector,
            emotion=emotion,
            id=row["item_id"],
            score=score,
        ),
        say("errors.labels", gold=gold, predicted=predicted),
    ]
    if row["evidence"]:
        about.append(say("errors.evidence", evidence=_cut(chapter, row, "evidence")))
    return Mistake(detector, emotion, " ".join(about), _cut(chapter, row, "text"))


def _cut(chapter: Chapter, row: Row, name: str) -> str:
    rest = row[f"{name}_length"] - len(row[name])
    return chapter.say("errors.cut", text=row[name], count=rest) if rest else row[name]
