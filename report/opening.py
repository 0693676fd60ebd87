"""What a reader needs first: what the corpus is, how it was scored, and what came out."""

from collections.abc import Iterator

from ..core.detections import BASELINES
from .answer import answer
from .blocks import Block, Lead, Section, Terms
from .chapter import Chapter, Row
from .share_sections import headlines


def leads_with_shares(chapter: Chapter) -> bool:
    """Where most texts have no label, the labels are there to measure."""
    corpus = chapter.corpus
    return bool(chapter["shares"]) and 2 * corpus["labelled_texts"] < corpus["scored_texts"]


def opening(chapter: Chapter) -> list[Block]:
    say, verdict, shares = chapter.say, answer(chapter), headlines(chapter)
    scores = [" ".join(how_scored(chapter)), Lead(verdict[0]), *verdict[1:]] if verdict else []
    shares = [*map(Lead, shares[:1]), *shares[1:]]
    parts = (shares, scores) if leads_with_shares(chapter) else (scores, shares)
    found = [*parts[0], *parts[1]] or [say("opening.nothing")]
    if chapter.corpus["was_measured"] and not any(row["measured_at"] for row in chapter["shares"]):
        found.append(say("opening.measured_earlier"))
    terms = ["detector"] * bool(verdict or shares) + ["f1", "macro_f1", "baseline"] * bool(verdict)
    has_intervals = verdict or any(row["share"] is not None for row in chapter["shares"])
    terms += ["interval", "significant"] * bool(has_intervals)
    explained = Terms({say(f"term.{term}"): say(f"term.{term}.is") for term in terms})
    return [" ".join(what_it_is(chapter)), *found, explained if terms else None]


def what_it_is(chapter: Chapter) -> Iterator[str]:
    say, corpus = chapter.say, chapter.corpus
    language = say.name("language", corpus["language"])
    yield say("opening.corpus", corpus=chapter.name, texts=corpus["texts"], language=language)
    if corpus["derived_from"]:
        yield say(
            "opening.grouping" if corpus["is_grouping"] else "opening.derived",
            source=corpus["derived_from"],
        )
    if corpus["is_generated"]:
        yield say("opening.generated")
    if corpus["sampled"]:
        yield say("opening.sample")
    if not corpus["emotions"]:
        yield say("opening.unlabelled")
        return
    if not corpus["scored_split"] and corpus["labelled_texts"] < corpus["texts"]:
        yield say("opening.partly", count=corpus["labelled_texts"])
    kind = "single" if corpus["single_label"] else "multi"
    yield say(f"opening.labels.{kind}", emotions=say.emotions(corpus["emotions"]))
    if corpus["label_origin"] != "unstated":
        yield say(f"opening.origin.{corpus['label_origin']}")


def how_scored(chapter: Chapter) -> Iterator[str]:
    say, corpus = chapter.say, chapter.corpus
    if split := corpus["scored_split"]:
        yield say("opening.scored.split", n=chapter.n, split=say.name("split", split))
    else:
        yield say("opening.scored.all", n=chapter.n)
    if chapter.n < corpus["labelled_texts"]:
        yield say("opening.scored.sample", labelled=corpus["labelled_texts"])
    if own := [
        r["detector"]
        for r in _described(chapter)
        if r["spec"].get("training") == "cross-validation"
    ]:
        yield say("opening.cross_validated", detectors=list(map(chapter.label, own)))
    if corpus["chosen_texts"]:
        yield say("opening.chosen", count=corpus["chosen_texts"])


def _described(chapter: Chapter) -> list[Row]:
    return [row for row in chapter["detectors"] if row["detector"] not in BASELINES]


def what_a_detector_is(chapter: Chapter, row: Row) -> str:
    say, spec = chapter.say, row["spec"]
    kind, encoders = spec["kind"], [each["model"] for each in spec.get("encoders") or ()]
    model = (spec.get("encoder") or {}).get("model") or spec.get("model")
    if row["detector"] in BASELINES:
        return say(f"detector.{row['detector']}")
    if kind == "lexicon" and spec.get("lexicon"):
        kind = "lexicon.own"
    elif kind in ("linear", "blend") and not (model or encoders):
        kind = "ngrams"
    models = [name.rstrip("/").rpartition("/")[2] for name in encoders or filter(None, [model])]
    said = (
        say(f"detector.{kind}", models=models)
        if say.knows(f"detector.{kind}")
        else say("detector.other", kind=kind)
    )
    if row["teacher"] and row["teacher"] != chapter.name and kind != "llm":
        said += " " + say("detector.trained_on", corpus=row["teacher"])
    return said + (" " + say("detector.exported") if spec.get("exported") else "")


def detectors(chapter: Chapter) -> Iterator[Section]:
    order = [row["detector"] for row in chapter.board] if chapter.detectors else []
    order += [row["detector"] for row in chapter["shares"]]
    rows = {row["detector"]: row for row in chapter["detectors"]}
    names = sorted(dict.fromkeys(order), key=lambda name: name in BASELINES)
    if lines := {name: what_a_detector_is(chapter, rows[name]) for name in names}:
        yield Section(chapter.say("detectors.title"), [Terms(lines)])
