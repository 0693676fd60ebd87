from ..annotation.request import AddLabelsRequest
from ..annotation.results import AddLabelsResult
from ..core.errors import UserError
from ..core.labels import LabelOrigin
from ..corpora.queries.versions import corpus_lock, current_version
from ..corpora.spec import Layout, SourceFile, source_file
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.adding import add_sheet, agreement_on, find_sheets
from ..workspace.progress import log
from .preparing import stored_or_ingested, with_new_labels


@flow("add-labels", "add labels to {corpus}")
def add_labels(
    file: str | SourceFile,
    corpus: str,
    annotator: str | None = None,
    label_origin: LabelOrigin = "unstated",
    only_new: bool = False,
    layout: Layout | None = None,
    review: bool | None = None,
    undo_corrections: bool | None = None,
    reassign: bool = False,
) -> AddLabelsResult:
    """Takes a filled sheet back. Its labels stay with their texts in every later version.

    Args:
        file: The sheet, in any format, or a pattern such as returned/*.xlsx.
        corpus: The corpus that it was drawn from.
        annotator: Who filled it. Under one name, a later answer replaces an earlier one.
        label_origin: Whether people or a model gave the labels.
        only_new: Pass over the files that are not there, still blank, or added already.
        layout: What its cells mean, if a message asks.
        review: Whether its answers overrule the votes. By default, if it was drawn for a review.
        undo_corrections: Whether the answers of a sheet that was added before replace later corrections.
        reassign: This file was added under a wrong name or role, and those answers are to stop counting.
    """
    with recorded_run() as run:
        version, said = stored_or_ingested(corpus, run), []
        name = (annotator or "").strip() or None
        request = AddLabelsRequest(name, label_origin, only_new, review, undo_corrections, reassign)
        with corpus_lock(version.corpus):
            version = current_version(version.corpus) or version  # An ingest may have gone first.
            try:
                for sheet in find_sheets(source_file(file), version.corpus, request):
                    said += add_sheet(sheet, version, request, layout or Layout(), run)
            except UserError:
                if said:
                    log.warning("The sheets before the faulty one were added. %s", " ".join(said))
                raise
            finally:
                version = with_new_labels(version)
        state = f"{version.corpus} is at version {version.version}"
        state += (
            f", with {version.labelled_texts:,} labelled texts."
            if not version.scored_split
            else "."
        )
        added = AddLabelsResult(
            version.corpus, [*(said or ["No new sheet came back."]), state], agreement_on(version)
        )
        run.summary.add("Result", *added.said, rows=added.agreement)
        return added
