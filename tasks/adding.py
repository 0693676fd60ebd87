"""The tasks of `add-labels`."""

from ..annotation import adding
from ..annotation.request import AddLabelsRequest
from ..annotation.sheets.history import AnnotationHistory
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import SourceFile
from ..corpora.storing import store_with_new_labels
from ..runs.decorators import task
from ..runs.run import Run, current_run_id


@task("find the sheets of {stored.corpus}")
def find_sheets(request: AddLabelsRequest, stored: AnnotationHistory) -> list[SourceFile]:
    """Return the files to add, in the order in which they were saved."""
    return adding.find_sheets(request, stored)


@task("read {source.label}")
def add_sheet(
    source: SourceFile,
    version: CorpusVersion,
    request: AddLabelsRequest,
    stored: AnnotationHistory,
    run: Run,
) -> list[str]:
    """Store all of a sheet's votes or none, and return sentences on what it held."""
    return adding.add_sheet(source, version, request, stored, run.id)


@task("label {version.corpus}")
def apply_added_labels(version: CorpusVersion) -> CorpusVersion:
    """Store a version of the corpus that has the labels of all its sheets."""
    return store_with_new_labels(version, current_run_id())


@task("show the agreement on {version.corpus}")
def summarise_agreement(version: CorpusVersion) -> list[dict[str, object]]:
    """Return the annotators' agreement on each emotion, as the rows of a table."""
    return adding.agreement_table(version.corpus)
