"""The list of corpora, and the page of one corpus."""

from contextlib import suppress
from typing import Any, get_args

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...annotation.codebooks import guidelines
from ...annotation.queries.codebooks import latest_codebook
from ...annotation.queries.links import batches_of
from ...annotation.request import MAX_SHEET_ROWS
from ...annotation.sample_options import DEFAULT_OVERLAP, usual_emotions
from ...benchmarking.request import DEFAULT_DETECTORS
from ...core.codebook import Codebook
from ...core.errors import UserError
from ...core.labels import PLUTCHIK
from ...core.link_lifetime import LINK_DAYS, MAX_LINK_DAYS
from ...corpora.attributes import Period
from ...corpora.queries.attributes import attribute_names
from ...corpora.queries.versions import CorpusVersion, current_version, stored_names
from ...corpora.storing import lacks_new_labels
from ...measurement.queries import earlier_breakdowns
from ...measurement.refreshing import earlier_options
from ...workspace.files import SCHEME
from ...workspace.spec_files import read_fields
from ..rendering import render
from . import fields, prefect_api, queries, runs
from .adjudication import adjudication_page
from .downloads import DOWNLOADS
from .next_step import is_adjudication, is_unfinished, suggest_next_step

_OFFERED_DETECTORS = ("lexicon", "tfidf", "ready", "ready-tuned", "blend")
"""Those that run on any CPU and cost no money. The Prefect UI's forms take all others."""
_SUGGESTED_SIZE = 400
_LISTED_RUNS = 8


def list_corpora(_: QueryParams) -> Response:
    """Render the front page: each corpus with its next step, and the form for a new one."""
    versions = filter(None, map(current_version, stored_names()))
    corpora = [(each, suggest_next_step(each, batches_of(each.corpus))) for each in versions]
    return render("corpora", corpora=corpora)


def offered_codebook(version: CorpusVersion) -> Codebook:
    """Return the guidelines that a draw without options would have."""
    latest = latest_codebook(version.corpus)
    emotions = usual_emotions(version) or PLUTCHIK
    return guidelines(latest and latest.content, emotions, version.language)


def show_corpus(query: QueryParams) -> Response:
    """Render a corpus's page. `run` names a run whose summary is shown at the top."""
    version = fields.stored_version(query.get("name"))
    corpus = version.corpus
    shown_run = None
    with suppress(UserError):  # No run is named, or it has been deleted.
        shown_run = runs.run_values(fields.run_id(query.get("run")), follow=False)
    recent_runs = prefect_api.recent_runs(corpus)[:_LISTED_RUNS]
    last_round = queries.last_random_round(corpus)
    strata = last_round[0].strata if last_round else []
    overlap = last_round[0].overlap if last_round else None
    measured_by = earlier_breakdowns(corpus)
    return render(
        "corpus",
        **_progress_values(version),
        shown_run=shown_run,
        recent_runs=recent_runs,
        running=[run for run in recent_runs if run["state_type"] not in runs.ENDED_STATES],
        attributes=attribute_names(version),
        periods=get_args(Period),
        strata=strata,
        measured_by=[str(by) for by in measured_by if measured_by[by] is not None] or strata,
        earlier=earlier_options(measured_by),
        other_groupings=[
            str(by)
            for by, options in measured_by.items()
            if options is not None and by.attribute not in attribute_names(version)
        ],
        annotators=", ".join(draw.annotator for draw in last_round if draw.annotator),
        overlap=round(100 * (DEFAULT_OVERLAP if overlap is None else overlap)),
        size=min(_SUGGESTED_SIZE, version.texts),
        max_size=MAX_SHEET_ROWS,
        codebook=offered_codebook(version),
        detectors={
            name: read_fields("detectors", name)["description"] for name in _OFFERED_DETECTORS
        },
        default_detectors=DEFAULT_DETECTORS,
        shares=queries.overall_shares(corpus),
        leaderboard=queries.leaderboard(corpus),
        downloads=DOWNLOADS,
        link_days=LINK_DAYS,
        max_link_days=MAX_LINK_DAYS,
    )


def show_progress(query: QueryParams) -> Response:
    """Render the part of a corpus's page that changes while the annotators work."""
    return render("progress", **_progress_values(fields.stored_version(query.get("name"))))


def _progress_values(version: CorpusVersion) -> dict[str, Any]:
    corpus = version.corpus
    batches = batches_of(corpus)
    adjudications = list(filter(is_adjudication, batches))
    rates: dict[str, dict[str, Any]] = {each: {} for each in offered_codebook(version).emotions}
    for row in queries.annotator_rates(corpus):
        rates.setdefault(row.emotion, {})[row.annotator] = row
    return {
        "version": version,
        "has_new_labels": lacks_new_labels(version),
        "next_step": suggest_next_step(version, batches),
        "batches": batches,
        "without_link": [
            each for each in batches if each.link == "not created" and each.purpose != "review"
        ],
        "adjudications": adjudications,
        "open_adjudication": next(filter(is_unfinished, adjudications), None),
        "adjudication_page": adjudication_page,
        "disputes": queries.open_disputes(version).texts,
        "rates": {emotion: by_annotator for emotion, by_annotator in rates.items() if by_annotator},
        "voters": sorted({name for by_annotator in rates.values() for name in by_annotator}),
        "agreement": {row.emotion: row for row in queries.live_agreement(corpus)},
        "notes": queries.latest_notes(corpus),
        "store": SCHEME,
    }
