"""The section with a methods paragraph to cite, and with the provenance of the figures."""

from collections.abc import Iterator
from importlib.metadata import version

from ..core.codebook import question_in
from ..core.detections import BASELINES
from .blocks import Collapsible, Quotable, Section, table
from .chapter import Chapter, Row
from .opening import describe_corpus, describe_detector, describe_scoring
from .share_sections import measurements
from .share_sentences import ShareTests, hypothesis_tests
from .verdict import leak_warning

# A reference is listed if the paragraph mentions its first author.
_REFERENCES = {
    "Angelopoulos": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Cameron": "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business & Economic Statistics, 29(2), 238–249.",
    "Egami": "Egami, N., Hinck, M., Stewart, B. M., & Wei, H. (2023). Using imperfect surrogates for "
    "downstream inference: Design-based supervised learning for social science applications of large "
    "language models. Advances in Neural Information Processing Systems, 36.",
    "Holm": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70.",
    "Korn": "Korn, E. L., & Graubard, B. I. (1998). Confidence intervals for proportions with small "
    "expected number of positive counts estimated from survey data. Survey Methodology, 24(2), 193–201.",
    "Mohammad": "Mohammad, S. M., & Turney, P. D. (2013). Crowdsourcing a word–emotion association "
    "lexicon. Computational Intelligence, 29(3), 436–465.",
    "Monroe": "Monroe, B. L., Colaresi, M. P., & Quinn, K. M. (2008). Fightin' words: Lexical feature "
    "selection and evaluation for identifying the content of political conflict. Political Analysis, "
    "16(4), 372–403.",
    "Newcombe": "Newcombe, R. G. (1998). Interval estimation for the difference between independent "
    "proportions: Comparison of eleven methods. Statistics in Medicine, 17(8), 873–890.",
    "Rao": "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway contingency tables "
    "with cell proportions estimated from survey data. The Annals of Statistics, 12(1), 46–60.",
    "Rubin": "Rubin, D. B. (1981). The Bayesian bootstrap. The Annals of Statistics, 9(1), 130–134.",
    "Semeraro": "Semeraro, A., Vilella, S., Improta, R., De Duro, E. S., Mohammad, S. M., Ruffo, G., & "
    "Stella, M. (2025). EmoAtlas: An emotional network analyzer of texts that merges psychological "
    "lexicons, artificial intelligence, and network science. Behavior Research Methods, 57, 77.",
    "Wagner": "Wagner, A. K., Soumerai, S. B., Zhang, F., & Ross-Degnan, D. (2002). Segmented "
    "regression analysis of interrupted time series studies in medication use research. Journal of "
    "Clinical Pharmacy and Therapeutics, 27(4), 299–309.",
}


def methods_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section with the methods paragraph, the corpus's terms, and the detectors' runs."""
    say = chapter.say
    corpus = chapter.corpus
    procedure = " ".join(_procedure(chapter))
    sentences = list(describe_corpus(chapter))
    if corpus["credit"]:
        sentences.append(say("methods.credit", text=corpus["credit"].rstrip(".")))
    paragraph = " ".join([*sentences, *_describe_codebook(chapter), procedure])
    references = "\n".join(
        reference for author, reference in _REFERENCES.items() if author in procedure
    )
    terms = say("methods.terms", text=corpus["terms"].rstrip(".")) if corpus["terms"] else None
    blocks = [Quotable(f"{paragraph}\n\n{references}".strip()), terms, _provenance(chapter)]
    yield Section(say("methods.title"), blocks)


def _describe_codebook(chapter: Chapter) -> Iterator[str]:
    """Yield what the annotators were asked, and the emotions for which that changed."""
    say = chapter.say
    rows = chapter["definitions"]
    for question in dict.fromkeys(row["question"] for row in rows if row["question"]):
        asked = [row for row in rows if row["question"] == question]
        categories = []
        for row in asked:
            name, definition = say.emotion(row["emotion"]), row["definition"]
            categories.append(f"{name} (“{definition.rstrip('.')}”)" if definition else name)
        yield say(
            "methods.codebook",
            question=question_in(question, say.language),
            categories=list(dict.fromkeys(categories)),
            versions=[str(n) for n in sorted({n for row in asked for n in row["versions"]})],
        )
    mixed = sorted({row["emotion"] for row in rows if row["definitions"] > 1})
    if mixed:
        yield say("methods.codebook.mixed", emotions=say.emotions(mixed))


def _provenance(chapter: Chapter) -> Collapsible | None:
    """Tabulate each detector's identity, and when and on what it ran."""
    say = chapter.say
    columns = ("detector", "identity", "day", "software", "cores", "gpu")
    rows = [[row[column] for column in columns] for row in chapter["detectors"]]
    if not rows:
        return None
    runs = table(say, say("methods.runs"), " ".join(columns), rows)
    title = say("methods.provenance", version=chapter.corpus["version"])
    return Collapsible(title, [say("methods.identity"), runs])


def _procedure(chapter: Chapter) -> Iterator[str]:
    """Yield sentences on the methods that were in fact used on this corpus."""
    say = chapter.say
    yield say("methods.software", version=version("affectbench"))
    if chapter.detectors:
        yield from _benchmark_methods(chapter)
    shares = [row for measurement in measurements(chapter) for row in measurement]
    yield from _share_methods(chapter, shares)

    group_column = chapter.corpus["group_column"]
    has_shares = any(row["share"] is not None for row in shares)
    if group_column and has_shares:
        yield say("methods.two_way", column=group_column)
    if chapter.detectors or (has_shares and not group_column):
        yield say(
            "methods.groups.column" if group_column else "methods.groups", column=group_column
        )
    yield from _lexicon_credits(chapter)


def _benchmark_methods(chapter: Chapter) -> Iterator[str]:
    rows = {row["detector"]: row for row in chapter["detectors"]}
    described = []
    for entry in chapter.detectors:
        name = entry["detector"]
        description = describe_detector(chapter, rows[name]).rstrip(".")
        described.append(f"{chapter.label(name)} ({description[0].lower()}{description[1:]})")
    yield chapter.say("methods.detectors", detectors=described)
    yield from describe_scoring(chapter)
    yield chapter.say("methods.scores")
    for entry in chapter.detectors:
        yield from leak_warning(chapter, entry)


def _share_methods(chapter: Chapter, shares: list[Row]) -> Iterator[str]:
    say = chapter.say
    known = [row for row in shares if row["share"] is not None]
    estimated = [row for row in known if row["labelled"] < row["texts"]]
    if estimated:
        is_declared_random = any(row["random_labels"] for row in estimated)
        yield say(
            "methods.shares.declared" if is_declared_random else "methods.shares",
            labelled=_sample_size(chapter, shares),
            detectors=sorted({row["detector"] for row in estimated}),
        )
    elif shares:
        key = "methods.counted" if known else "methods.uncorrected"
        yield say(key, detector=shares[0]["detector"])
    if known:
        yield say("methods.share_intervals")
    for view in ("share_omnibus_tests", "share_differences", "share_trends", "share_events"):
        if any(row["p_value"] is not None for row in chapter[view]):
            yield say(f"methods.{view}")
    weights = sorted({row["weight"] for row in known if row["weight"]})
    if weights:
        yield say("methods.weights", weights=weights)
    controls = [row["term"] for row in chapter["share_coefficients"] if row["is_control"]]
    if controls:
        yield say("methods.controls", controls=list(dict.fromkeys(controls)))
    yield from _correction_methods(chapter)
    if chapter["annotator_shares"]:
        yield say("methods.annotators")
    if chapter.shows_texts and chapter["distinctive_terms"]:
        yield say("methods.words")


def _correction_methods(chapter: Chapter) -> Iterator[str]:
    """Yield which tests Holm's correction covered, with the hypotheses if there are any."""
    say = chapter.say
    tests = ShareTests(
        omnibus=chapter["share_omnibus_tests"],
        trends=chapter["share_trends"],
        differences=chapter["share_differences"],
        events=chapter["share_events"],
    )
    # The hypotheses may come from several runs, so each one states the size of its own family.
    hypotheses = {
        say(
            "methods.hypothesis.untested" if test["p_value"] is None else "methods.hypothesis",
            phrase=phrase,
            count=test["hypotheses_in_run"],
        )
        for phrase, test in hypothesis_tests(say, tests)
    }
    if hypotheses:
        yield say("methods.hypotheses", hypotheses="; ".join(sorted(hypotheses)))
    elif any(
        test["p_value"] is not None for test in [*tests.omnibus, *tests.trends, *tests.events]
    ):
        yield say("methods.holm")
    looks = max((test["looks"] for test in tests.all() if test["p_value"] is not None), default=1)
    if looks > 1:
        yield say("methods.looks", looks=looks)


def _sample_size(chapter: Chapter, shares: list[Row]) -> int | str:
    """Return the number of labelled texts, or its range if it differs between the emotions."""
    sizes = {row["labelled"] for row in shares if row["labelled"] and not row["attribute"]}
    if len(sizes) > 1:
        return chapter.say("methods.range", least=min(sizes), most=max(sizes))
    return max(sizes or [row["labelled"] for row in shares])


def _lexicon_credits(chapter: Chapter) -> Iterator[str]:
    """Yield the citations of the NRC lexicon and of EmoAtlas, if they were used."""
    specs = [row["spec"] for row in chapter["detectors"] if row["detector"] not in BASELINES]
    uses_emoatlas = chapter["frames"] or any(spec["kind"] == "emoatlas" for spec in specs)
    uses_nrc = any(spec["kind"] == "lexicon" and not spec.get("lexicon") for spec in specs)
    if uses_emoatlas or uses_nrc:
        yield chapter.say("methods.nrc")
    if uses_emoatlas:
        yield chapter.say("methods.emoatlas")
