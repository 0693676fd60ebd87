"""The flow `add-labels`. Its steps are described in `annotation/__init__.py`."""

from ..annotation.request import AddLabelsRequest
from ..annotation.results import AddLabelsResult
from ..annotation.sheets.history import AnnotationHistory
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion, corpus_lock, current_version
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.adding import add_sheet, find_sheets, summarise_agreement
from ..workspace.progress import log
from .steps.corpora import apply_new_labels, find_or_ingest


@flow("add-labels", "add labels to {corpus}")
def add_labels(request: AddLabelsRequest, run: Run) -> AddLabelsResult:
    """Store the labels of filled sheets. They stay with their texts in every later version."""
    version = find_or_ingest(request.corpus, run)
    annotator = (request.annotator or "").strip() or None
    request = request.model_copy(update={"annotator": annotator})
    with corpus_lock(version.corpus):
        version = current_version(version.corpus) or version  # An ingest may have gone first.
        try:
            messages = _add_sheets(request, version, run)
        finally:
            # Each sheet commits alone, so those before a faulty one must reach the corpus too.
            version = apply_new_labels(version)

    messages.append(_describe_version(version))
    result = AddLabelsResult(version.corpus, messages, summarise_agreement(version))
    run.summary.add("Result", *result.messages, rows=result.agreement)
    run.summary.add_next_step("Measure the emotions", version.corpus)
    return result


def _add_sheets(request: AddLabelsRequest, version: CorpusVersion, run: Run) -> list[str]:
    """Add each of the request's files in turn, and return the sentences on all of them."""
    stored = AnnotationHistory(version.corpus)
    messages = []
    try:
        for sheet in find_sheets(request, stored):
            messages += add_sheet(sheet, version, request, stored, run)
    except UserError:
        if messages:
            log.warning("The sheets before the faulty one were added. %s", " ".join(messages))
        raise
    return messages or ["No new sheet came back."]


def _describe_version(version: CorpusVersion) -> str:
    state = f"{version.corpus} is at version {version.version}"
    if not version.scored_split:
        state += f", with {version.labelled_texts:,} labelled texts"
    return f"{state}."
