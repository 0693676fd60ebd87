"""A methods paragraph to paste, and where the figures come from."""

from collections.abc import Iterator
from importlib.metadata import version

from ..core.detections import BASELINES
from .answer import leaks
from .blocks import Fold, Quotable, Section, table
from .chapter import Chapter
from .opening import how_scored, what_a_detector_is, what_it_is
from .share_sections import measurements

_REFERENCES = {
    "Angelopoulos": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Cameron": "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). Robust inference with multiway "
    "clustering. Journal of Business & Economic Statistics, 29(2), 238–249.",
    "Holm": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6(2), 65–70.",
    "Korn": "Korn, E. L., & Graubard, B. I. (1998). Confidence intervals for proportions with small "
    "expected number of positive counts estimated from survey data. Survey Methodology, 24(2), 193–201.",
    "Mohammad": "Mohammad, S. M., & Turney, P. D. (2013). Crowdsourcing a word–emotion association "
    "lexicon. Computational Intelligence, 29(3), 436–465.",
    "Newcombe": "Newcombe, R. G. (1998). Interval estimation for the difference between independent "
    "proportions: Comparison of eleven methods. Statistics in Medicine, 17(8), 873–890.",
    "Rao": "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway contingency tables "
    "with cell proportions estimated from survey data. The Annals of Statistics, 12(1), 46–60.",
    "Rubin": "Rubin, D. B. (1981). The Bayesian bootstrap. The Annals of Statistics, 9(1), 130–134.",
    "Semeraro": "Semeraro, A., Vilella, S., Improta, R., De Duro, E. S., Mohammad, S. M., Ruffo, G., & "
    "Stella, M. (2025). EmoAtlas: An emotional network analyzer of texts that merges psychological "
    "lexicons, artificial intelligence, and network science. Behavior Research Methods, 57, 77.",
}


def methods(chapter: Chapter) -> Iterator[Section]:
    say, corpus = chapter.say, chapter.corpus
    done = " ".join(_what_was_done(chapter))
    credit = [
        say(f"methods.{name}", text=corpus[name].rstrip("."))
        for name in ("credit", "terms")
        if corpus[name]
    ]
    paragraph = " ".join([*what_it_is(chapter), *credit[: bool(corpus["credit"])], done])
    cited = [reference for author, reference in _REFERENCES.items() if author in done]
    rows = (
        [r["detector"], r["identity"], r["day"], r["software"], r["cores"], r["gpu"]]
        for r in chapter["detectors"]
    )
    blocks = [
        Quotable("\n\n".join([paragraph, "\n".join(cited)]).strip()),
        *credit[bool(corpus["credit"]) :],
        Fold(
            say("methods.provenance", version=corpus["version"]),
            [
                say("methods.identity"),
                table(say, say("methods.runs"), "detector identity day software cores gpu", rows),
            ],
        )
        if chapter["detectors"]
        else None,
    ]
    yield Section(say("methods.title"), blocks)


def _what_was_done(chapter: Chapter) -> Iterator[str]:
    say, column = chapter.say, chapter.corpus["group_column"]
    yield say("methods.software", version=version("affectbench"))
    if chapter.detectors:
        described = {
            row["detector"]: what_a_detector_is(chapter, row) for row in chapter["detectors"]
        }
        own = (
            (row["detector"], described[row["detector"]].rstrip(".")) for row in chapter.detectors
        )
        yield say(
            "methods.detectors",
            detectors=[
                f"{chapter.label(name)} ({line[0].lower()}{line[1:]})" for name, line in own
            ],
        )
        yield from how_scored(chapter)
        yield say("methods.scores")
        for row in chapter.detectors:
            yield from leaks(chapter, row)
    found = [row for rows in measurements(chapter) for row in rows]
    known = [row for row in found if row["share"] is not None]
    if estimated := [row for row in known if row["labelled"] < row["texts"]]:
        sizes = {row["labelled"] for row in found if row["labelled"] and not row["attribute"]}
        sizes = sizes or {max(row["labelled"] for row in found)}
        yield say(
            "methods.shares.declared"
            if any(row["random_labels"] for row in estimated)
            else "methods.shares",
            labelled=say("methods.range", least=min(sizes), most=max(sizes))
            if len(sizes) > 1
            else max(sizes),
            detectors=sorted({row["detector"] for row in estimated}),
        )
    elif found:
        yield say(
            "methods.counted" if known else "methods.uncorrected", detector=found[0]["detector"]
        )
    if known:
        yield say("methods.share_intervals")
    for view in ("share_omnibus_tests", "share_differences", "share_trends"):
        if any(row["p_value"] is not None for row in chapter[view]):
            yield say(f"methods.{view}")
    if chapter["annotator_shares"]:
        yield say("methods.annotators")
    if column and known:
        yield say("methods.two_way", column=column)
    if chapter.detectors or (known and not column):
        yield say("methods.groups.column" if column else "methods.groups", column=column)
    specs = [row["spec"] for row in chapter["detectors"] if row["detector"] not in BASELINES]
    uses_emoatlas = chapter["frames"] or any(spec["kind"] == "emoatlas" for spec in specs)
    if uses_emoatlas or any(
        spec["kind"] == "lexicon" and not spec.get("lexicon") for spec in specs
    ):
        yield say("methods.nrc")
    if uses_emoatlas:
        yield say("methods.emoatlas")
