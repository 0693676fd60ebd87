"""Fetching the corpora that a run names: from the warehouse, or by ingesting them."""

from functools import partial

from ...core.errors import UserError
from ...corpora.building.hub_datasets import with_hub_metadata
from ...corpora.building.sources import files_at
from ...corpora.queries.versions import CorpusVersion, corpus_lock, current_version
from ...corpora.references import spec_for_reference, stored_corpus
from ...corpora.spec import CorpusSpec
from ...corpora.storing import lacks_new_labels
from ...detection.resolution.corpus_lookup import CorpusLookup
from ...detection.resolution.resolver import Resolver
from ...runs.run import Run
from ...tasks.adding import apply_added_labels
from ...tasks.corpora import ingest_corpus
from ...tasks.validation import validate_corpus
from ...workspace.addresses import is_address
from ...workspace.commercial_use import check_commercial_use
from ...workspace.progress import log


def find_or_ingest(corpus: str, run: Run) -> CorpusVersion:
    """Return a corpus's current version. It is ingested if it is new, or is to be read again."""
    version = _reusable_version(corpus, run)
    if not version:
        return ingest_and_validate(spec_for_reference(corpus), run)
    check_commercial_use(version.corpus, [version.terms])
    return apply_new_labels(version)


def ingest_and_validate(spec: CorpusSpec, run: Run, detach_labels: bool = False) -> CorpusVersion:
    """Ingest and validate a corpus under its lock, and return the version that results."""
    spec = with_hub_metadata(spec)
    check_commercial_use(spec.name, [spec.terms])
    with corpus_lock(spec.name):
        return validate_corpus(ingest_corpus(spec, run, detach_labels), was_read=True)


def apply_new_labels(version: CorpusVersion) -> CorpusVersion:
    """Return the corpus's current version with the labels of all its sheets.

    Every run that uses a corpus checks this, since `add-labels` may have been killed after it
    stored the labels and before it made the new version.
    """
    if not lacks_new_labels(version):
        return version
    with corpus_lock(version.corpus):
        return validate_corpus(apply_added_labels(current_version(version.corpus) or version))


def corpus_lookup(run: Run) -> CorpusLookup:
    """Return a lookup that finds corpora by name, and ingests the new ones as part of this run."""

    def store_built_in(name: str) -> None:
        # Only validation would make it a current version, and so one of the user's corpora.
        ingest_corpus(spec_for_reference(name), run)

    return CorpusLookup(partial(find_or_ingest, run=run), store_built_in)


def make_resolver(run: Run) -> Resolver:
    """Return a resolver that ingests, as part of this run, any new corpus that a detector names."""
    return Resolver(run, corpus_lookup(run))


def _reusable_version(reference: str, run: Run) -> CorpusVersion | None:
    """Return the stored version, or None if this run has to read the corpus's files.

    A run from a form or a schedule reads the user's files again, once, as they may have changed.
    """
    stored = stored_corpus(reference)
    if not stored or not run.reads_files_again or reference in run.corpora_read:
        return stored
    if not stored.can_be_read_again:
        return stored
    run.corpora_read.add(reference)
    if "query" in stored.source:
        return None
    sources = spec_for_reference(reference).files
    paths = [source.path for source in sources if source.path]
    # Reading reports an address that has no file, and looking first would download it twice.
    missing = [path for path in paths if not is_address(path) and not files_at(path)]
    if not missing:
        return stored if all(source.download for source in sources) else None
    if run.is_scheduled():
        raise UserError(
            f"{reference} is read from {missing[0]}, which is not there.\n"
            "Put it back, or ingest the corpus from its new place under the same name."
        )
    log.warning("%s is not there, so %s stays at version %d", missing[0], reference, stored.version)
    return stored
