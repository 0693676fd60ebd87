"""The task that puts a corpus into the warehouse."""

import logging
from contextlib import AbstractContextManager, nullcontext

from ..core.wording import count_of, format_list
from ..corpora import ingestion
from ..corpora.queries.versions import CorpusVersion, current_version
from ..corpora.spec import CorpusSpec
from ..db.external import ExternalDatabase
from ..runs.decorators import task
from ..runs.run import Run
from ..runs.secrets import read_secret

_HEADING = "What was read"


@task("ingest {spec.name}")
def ingest_corpus(spec: CorpusSpec, run: Run, detach_labels: bool = False) -> CorpusVersion:
    """Read a corpus's files or query, and store them as a version.

    A version that lacks texts with added labels is refused without `detach_labels`, unless an
    unchanged query gave it.
    """

    def on_detaching(detached_message: str) -> None:
        # A scheduled run cannot confirm, since nobody has seen the count. But a table's rows change
        # and go every day, which must not stop a job.
        is_routine = bool(current and current.has_query(spec.query))
        is_confirmed = is_routine or (detach_labels and not run.is_scheduled())
        ingestion.confirm_detaching(detached_message, is_confirmed)

    spec = ingestion.with_absolute_paths(spec)
    source = "its query" if spec.query else format_list([file.label for file in spec.files])
    run.summary.add(_HEADING, f"{spec.name}, from {source}")
    current = current_version(spec.name)
    with _open_database(spec) as database, run.summary.capture_log(_HEADING, logging.INFO):
        version = ingestion.ingest_source(spec, current, run.id, on_detaching, database)
    run.corpora_read.add(spec.name)

    state = "unchanged, at" if current and current.id == version.id else "now at"
    texts = count_of(version.texts, "text")
    run.summary.add(_HEADING, f"It is {state} version {version.version}, with {texts}.")
    ingestion.warn_of_columns_in_history(spec)
    return version


def _open_database(spec: CorpusSpec) -> AbstractContextManager[ExternalDatabase | None]:
    if not spec.query:
        return nullcontext()
    return ExternalDatabase(*read_secret(spec.database_env, spec.database_secret))
