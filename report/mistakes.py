"""The section on the detectors' most confident errors."""

from collections.abc import Iterator

from .blocks import Collapsible, Mistake, Mistakes, Section, table
from .chapter import Chapter, Row


def mistakes_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section with the counts of errors and, if texts may be shown, with examples."""
    say = chapter.say
    names = {row["detector"] for row in chapter.detectors}
    counts = []
    for row in chapter["emotion_metrics"]:
        if row["detector"] in names:
            detector = chapter.label(row["detector"])
            counts.append(
                (detector, say.emotion(row["emotion"]), round(row["fp"]), round(row["fn"]))
            )
    total = sum(fp + fn for _, _, fp, fn in counts)
    if not total:
        return
    title = say("errors.counts")
    count_table = table(say, title, "detector emotion fp fn", sorted(counts), label_columns=2)
    details = Collapsible(title, [count_table])
    if not chapter.shows_texts:
        yield Section(say("errors.title"), [say("errors.no_texts", total=total), details])
        return
    examples = [_mistake(chapter, row) for row in chapter["errors"]]
    about = say("errors.about", total=total, count=len(examples))
    if chapter.n > chapter.corpus["max_sampled_texts"]:
        about += " " + say("errors.sample", count=chapter.corpus["max_sampled_texts"])
    totals = [(detector, emotion, fp + fn) for detector, emotion, fp, fn in counts]
    yield Section(say("errors.title"), [about, Mistakes(examples, totals), details])


def _mistake(chapter: Chapter, row: Row) -> Mistake:
    say = chapter.say
    detector = chapter.label(row["detector"])
    emotion = say.emotion(row["emotion"])
    if row["score"] is None:
        score = say.name("status", row["status"])
    else:
        score = say("errors.score", score=row["score"])
    key = "errors.found" if row["predicted"] else "errors.missed"
    gold = say.emotions(row["gold_labels"]) or say("no_emotion")
    predicted = say.emotions(row["predicted_labels"]) or say("no_emotion")
    sentences = [
        say(key, detector=detector, emotion=emotion, id=row["item_id"], score=score),
        say("errors.labels", gold=gold, predicted=predicted),
    ]
    if row["evidence"]:
        sentences.append(say("errors.evidence", evidence=_excerpt(chapter, row, "evidence")))
    return Mistake(detector, emotion, " ".join(sentences), _excerpt(chapter, row, "text"))


def _excerpt(chapter: Chapter, row: Row, column: str) -> str:
    """Return a column's text, with a note of how many characters the query cut off, if any."""
    omitted = row[f"{column}_length"] - len(row[column])
    return chapter.say("errors.cut", text=row[column], count=omitted) if omitted else row[column]
