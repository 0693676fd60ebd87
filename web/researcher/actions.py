"""The forms of a corpus's page. Each one becomes the request of a flow, whose deployment starts."""

from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...annotation.codebooks import parse_codebook, read_codebook
from ...annotation.request import MAX_SHEET_ROWS
from ...core.errors import UserError
from ...core.flow_registry import FLOWS
from ...core.wording import slug
from ...corpora.queries.versions import CorpusVersion
from ...runs import outputs
from ...workspace.files import SCHEME
from . import queries, runs
from .corpora import offered_codebook
from .fields import filled, lines, selected, stored_version, whole_number


def _start(flow: str, **options: Any) -> Response:
    return runs.start(flow, FLOWS[flow].request_model().from_options(options))


def _draw_options(form: QueryParams, version: CorpusVersion) -> dict[str, Any]:
    options = filled(form, "size", "annotators", "purpose", "dates") | {"corpus": version.corpus}
    if options.get("purpose", "estimate") == "estimate":
        options |= {"by": selected(form, "by")} | filled(form, "weight")
    annotators = [name for name in options.get("annotators", "").split(",") if name.strip()]
    if len(annotators) > 1 and options.get("purpose") != "overlap" and form.get("overlap"):
        options["overlap"] = whole_number(form["overlap"], most=100) / 100
    codebook = read_codebook(parse_codebook(form.get("codebook", "")), version.language)
    if codebook != offered_codebook(version):  # Unchanged, it is what the flow takes by default.
        options["codebook"] = codebook
    return options


def annotate(form: QueryParams) -> Response:
    """Draw texts for the annotation page."""
    if not filled(form, "annotators"):
        raise UserError("Name the annotators, with commas between the names.")
    return _start("annotate", **_draw_options(form, stored_version(form.get("corpus"))))


def sample(form: QueryParams) -> Response:
    """Draw texts to workbooks in the store, under a name that no earlier draw had."""
    version = stored_version(form.get("corpus"))
    name = f"{slug(version.corpus)}-sheet-{queries.next_draw_id()}.xlsx"
    output = outputs.first_usable_name(SCHEME + name, lambda each: not outputs.is_taken(each))
    return _start("sample", output=output, **_draw_options(form, version))


def add_labels(form: QueryParams) -> Response:
    """Add an uploaded sheet."""
    options = filled(form, "corpus", "annotator", "label_origin", "blanks")
    if not form.get("file"):
        raise UserError("Choose the filled sheet first.")
    return _start("add-labels", file=SCHEME + form["file"], **options)


def review(form: QueryParams) -> Response:
    """Draw the texts on which the annotators disagree, for the researcher to adjudicate."""
    version = stored_version(form.get("corpus"))
    disputes = queries.open_disputes(version)
    if not disputes.texts:
        raise UserError("No disagreement is left to adjudicate.")
    # All that the annotators had, in their order, so that each key means the same.
    emotions = dict.fromkeys([*offered_codebook(version).emotions, *disputes.emotions])
    return _start(
        "annotate",
        corpus=version.corpus,
        size=min(disputes.texts, MAX_SHEET_ROWS),
        purpose="review",
        only_disputed=True,
        emotions=list(emotions),
        annotators=[form.get("reviewer", "")],
    )


def benchmark(form: QueryParams) -> Response:
    """Score the ticked detectors."""
    detectors = selected(form, "detectors")
    if not detectors:
        raise UserError("Tick at least one detector.")
    return _start("benchmark", detectors=detectors, **filled(form, "corpus"))


def measure(form: QueryParams) -> Response:
    """Estimate the shares."""
    options = filled(form, "corpus", "detector", "dates", "random_labels", "weight")
    options |= {name: lines(form, name) for name in ("event", "hypothesis", "control")}
    return _start("measure", by=selected(form, "by") + lines(form, "more_by"), **options)


def report(form: QueryParams) -> Response:
    """Write the report on one corpus."""
    corpus = stored_version(form.get("corpus")).corpus
    return _start("report", corpora=[corpus], texts="texts" in form, **filled(form, "language"))
