"""The start of a chapter: what the corpus and the detectors are, and the main findings."""

from collections.abc import Iterator

from ..core.detections import BASELINES
from .blocks import Block, Lead, Section, Terms
from .chapter import Chapter, Row
from .share_sections import headlines
from .verdict import verdict


def leads_with_shares(chapter: Chapter) -> bool:
    """Return whether the shares come before the scores.

    They do if most texts are unlabelled, since the labels were then made in order to measure.
    """
    corpus = chapter.corpus
    return bool(chapter["shares"]) and 2 * corpus["labelled_texts"] < corpus["scored_texts"]


def opening(chapter: Chapter) -> list[Block]:
    """Return the blocks above a chapter's sections: the corpus, the findings and a glossary."""
    say = chapter.say
    scores = _lead_with_first(verdict(chapter))
    if scores:
        scores.insert(0, " ".join(describe_scoring(chapter)))
    shares = _lead_with_first(headlines(chapter))
    findings = shares + scores if leads_with_shares(chapter) else scores + shares
    if not findings:
        findings.append(say("opening.nothing"))
    if chapter.corpus["was_measured"] and not any(row["measured_at"] for row in chapter["shares"]):
        findings.append(say("opening.measured_earlier"))
    if chapter.corpus["texts_with_later_answers"]:
        count = chapter.corpus["texts_with_later_answers"]
        findings.insert(0, Lead(say("opening.later_answers", count=count)))
    glossary = _glossary(chapter, has_scores=bool(scores), has_shares=bool(shares))
    return [" ".join(describe_corpus(chapter)), *findings, glossary]


def _lead_with_first(sentences: list[str]) -> list[Block]:
    return [Lead(sentences[0]), *sentences[1:]] if sentences else []


def _glossary(chapter: Chapter, has_scores: bool, has_shares: bool) -> Terms | None:
    """Define the technical terms that the findings use."""
    say = chapter.say
    terms = []
    if has_scores or has_shares:
        terms.append("detector")
    if has_scores:
        terms += ["f1", "macro_f1", "baseline"]
    if has_scores or any(row["share"] is not None for row in chapter["shares"]):
        terms += ["interval", "significant"]
    if not terms:
        return None
    return Terms({say(f"term.{term}"): say(f"term.{term}.is") for term in terms})


def describe_corpus(chapter: Chapter) -> Iterator[str]:
    """Yield sentences on the corpus's size, language, origin and labels."""
    say = chapter.say
    corpus = chapter.corpus
    language = say.name("language", corpus["language"])
    yield say("opening.corpus", corpus=chapter.name, texts=corpus["texts"], language=language)
    if corpus["derived_from"]:
        key = "opening.grouping" if corpus["is_grouping"] else "opening.derived"
        yield say(key, source=corpus["derived_from"])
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


def describe_scoring(chapter: Chapter) -> Iterator[str]:
    """Yield sentences on which texts were scored, and which detectors were cross-validated."""
    say = chapter.say
    corpus = chapter.corpus
    if corpus["scored_split"]:
        split = say.name("split", corpus["scored_split"])
        yield say("opening.scored.split", n=chapter.n, split=split)
    else:
        yield say("opening.scored.all", n=chapter.n)
    if chapter.n < corpus["labelled_texts"]:
        yield say("opening.scored.sample", labelled=corpus["labelled_texts"])
    cross_validated = [
        chapter.label(row["detector"])
        for row in chapter["detectors"]
        if row["detector"] not in BASELINES and row["spec"].get("training") == "cross-validation"
    ]
    if cross_validated:
        yield say("opening.cross_validated", detectors=cross_validated)
    if corpus["chosen_texts"]:
        yield say("opening.chosen", count=corpus["chosen_texts"])


def describe_detector(chapter: Chapter, row: Row) -> str:
    """Say how a detector works and what it was trained on, from its row of `chapter["detectors"]`."""
    say = chapter.say
    if row["detector"] in BASELINES:
        return say(f"detector.{row['detector']}")
    spec = row["spec"]
    models = _model_names(spec)
    kind = spec["kind"]
    if kind == "lexicon" and spec.get("lexicon"):
        kind = "lexicon.own"
    elif kind in ("linear", "blend") and not models:
        kind = "ngrams"
    if say.has_entry(f"detector.{kind}"):
        sentences = [say(f"detector.{kind}", models=models)]
    else:
        sentences = [say("detector.other", kind=kind)]
    training_corpus = row["training_corpus"]
    if training_corpus and training_corpus != chapter.name and kind != "llm":
        sentences.append(say("detector.trained_on", corpus=training_corpus))
    if spec.get("exported"):
        sentences.append(say("detector.exported"))
    return " ".join(sentences)


def _model_names(spec: Row) -> list[str]:
    """Return the pretrained models in a stored spec, without their owners or folders."""
    references = [encoder["model"] for encoder in spec.get("encoders") or ()]
    model = (spec.get("encoder") or {}).get("model") or spec.get("model")
    if model and not references:
        references = [model]
    return [reference.rstrip("/").rpartition("/")[2] for reference in references]


def detectors_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section that describes each detector in the chapter, with the baselines last."""
    used = [row["detector"] for row in chapter.board] if chapter.detectors else []
    used += [row["detector"] for row in chapter["shares"]]
    names = sorted(dict.fromkeys(used), key=lambda name: name in BASELINES)
    if not names:
        return
    rows = {row["detector"]: row for row in chapter["detectors"]}
    descriptions = {name: describe_detector(chapter, rows[name]) for name in names}
    yield Section(chapter.say("detectors.title"), [Terms(descriptions)])
