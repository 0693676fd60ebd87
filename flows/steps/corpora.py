"""Fetching the corpora that a run names: from the warehouse, or by ingesting them."""

from functools import partial

from ...core.corpus import Sample
from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion, corpus_lock, current_version
from ...corpora.references import spec_named, stored_corpus
from ...corpora.sources import files_at
from ...corpora.spec import CorpusSpec
from ...corpora.storing import lacks_new_labels
from ...detection.jobs.corpus import pending_by_fold, places_to_detect
from ...detection.resolution.corpus_lookup import CorpusLookup
from ...detection.resolution.resolver import Resolver
from ...models.base import DetectorSpec
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...tasks.adding import relabel
from ...tasks.corpora import ingest_corpus
from ...tasks.detection import count_requests
from ...tasks.training import train
from ...tasks.validation import validate_corpus
from ...workspace.progress import log


def stored_or_ingested(corpus: str, run: Run) -> CorpusVersion:
    """Return a corpus's current version. It is ingested if it is new, or is to be read again."""
    version = _reusable_version(corpus, run)
    return with_new_labels(version) if version else ingested(spec_named(corpus), run)


def ingested(spec: CorpusSpec, run: Run, detach_labels: bool = False) -> CorpusVersion:
    """Ingest and validate a corpus under its lock, and return the version that results."""
    with corpus_lock(spec.name):
        return validate_corpus(ingest_corpus(spec, run, detach_labels))


def with_new_labels(version: CorpusVersion) -> CorpusVersion:
    """Return the corpus's current version with the labels of all its sheets.

    Every run that uses a corpus checks this, since `add-labels` may have been killed after it
    stored the labels and before it made the new version.
    """
    if not lacks_new_labels(version):
        return version
    with corpus_lock(version.corpus):
        return validate_corpus(relabel(current_version(version.corpus) or version))


def corpus_lookup(run: Run) -> CorpusLookup:
    """Return a lookup that finds corpora by name, and ingests the new ones as part of this run."""

    def store_built_in(name: str) -> None:
        # Only validation would make it a current version, and so one of the user's corpora.
        ingest_corpus(spec_named(name), run)

    return CorpusLookup(partial(stored_or_ingested, run=run), store_built_in)


def make_resolver(run: Run) -> Resolver:
    """Return a resolver that ingests, as part of this run, any new corpus that a detector names."""
    return Resolver(run, corpus_lookup(run))


def count_llm_requests(
    specs: list[DetectorSpec],
    version: CorpusVersion,
    sample: Sample,
    run: Run,
    measures: bool = False,
) -> None:
    """Add up, for a dry run, the requests that the LLMs among these detectors would send."""
    resolver = make_resolver(run)
    places, place_column = places_to_detect(version, sample, measures)
    for spec in specs:
        if not isinstance(spec, LanguageModel):
            continue
        detector = resolver.for_corpus(spec.for_a_dry_run(), version, measures)
        for fold, text_ids in pending_by_fold(detector, version.id, places, place_column).items():
            if not detector.is_trained(fold):
                train(detector, fold, run)  # It only picks the examples for the prompt.
            count_requests(detector, fold, text_ids, run)


def _reusable_version(reference: str, run: Run) -> CorpusVersion | None:
    """Return the stored version, or None if this run has to read the corpus's files.

    A run from a form or a schedule reads the user's files again, once, as they may have changed.
    """
    stored = stored_corpus(reference)
    if not stored or not run.reads_files_again or reference in run.corpora_read:
        return stored
    if "files" not in stored.source:
        return stored
    run.corpora_read.add(reference)
    sources = spec_named(reference).files
    missing = [source.path for source in sources if source.path and not files_at(source.path)]
    if not missing:
        return stored if all(source.download for source in sources) else None
    if run.is_scheduled():
        raise UserError(
            f"{reference} is read from {missing[0]}, which is not there.\n"
            "Put it back, or ingest the corpus from its new place under the same name."
        )
    log.warning("%s is not there, so %s stays at version %d", missing[0], reference, stored.version)
    return stored
