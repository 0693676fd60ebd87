"""The flow `add-labels`."""

from ..annotation.request import AddLabelsRequest
from ..annotation.results import AddLabelsResult
from ..core.errors import UserError
from ..corpora.queries.versions import corpus_lock, current_version
from ..corpora.spec import Layout, source_file
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.adding import add_sheet, agreement_on, find_sheets
from ..workspace.progress import log
from .steps.corpora import stored_or_ingested, with_new_labels


@flow("add-labels", "add labels to {corpus}")
def add_labels(request: AddLabelsRequest, run: Run) -> AddLabelsResult:
    """Store the labels of filled sheets. They stay with their texts in every later version."""
    version = stored_or_ingested(request.corpus, run)
    annotator = (request.annotator or "").strip() or None
    request = request.model_copy(update={"annotator": annotator})
    messages = []
    with corpus_lock(version.corpus):
        version = current_version(version.corpus) or version  # An ingest may have gone first.
        try:
            for sheet in find_sheets(source_file(request.file), version.corpus, request):
                messages += add_sheet(sheet, version, request, request.layout or Layout(), run)
        except UserError:
            if messages:
                log.warning("The sheets before the faulty one were added. %s", " ".join(messages))
            raise
        finally:
            version = with_new_labels(version)

    state = f"{version.corpus} is at version {version.version}"
    if not version.scored_split:
        state += f", with {version.labelled_texts:,} labelled texts"
    messages = [*(messages or ["No new sheet came back."]), f"{state}."]
    result = AddLabelsResult(version.corpus, messages, agreement_on(version))
    run.summary.add("Result", *result.said, rows=result.agreement)
    return result
