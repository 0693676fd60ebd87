"""The flow `ingest`, which reads a corpus's files or query into the warehouse."""

from prefect.runtime import flow_run

from ..corpora.queries.versions import CorpusVersion
from ..corpora.references import spec_to_ingest
from ..corpora.request import IngestRequest
from ..corpora.spec import CorpusSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.summaries import show_health
from .steps.corpora import ingest_and_validate


def _run_name() -> str:
    corpus = flow_run.parameters.get("corpus")
    return f"ingest {flow_run.parameters.get('name') or getattr(corpus, 'name', corpus)}"


@flow("ingest", _run_name)
def ingest(request: IngestRequest, run: Run) -> CorpusVersion:
    """Read, store and validate a corpus. The same content again changes nothing."""
    if isinstance(request.corpus, CorpusSpec):
        spec = CorpusSpec.model_validate(dict(request.corpus) | request.spec_fields())
    else:
        spec = spec_to_ingest([request.corpus] if request.corpus else [], request.spec_fields())
    version = ingest_and_validate(spec, run, request.detach_labels)
    show_health(version, run)
    next_step = "Benchmark detectors" if version.emotions else "Draw texts to label"
    run.summary.add_next_step(next_step, version.corpus)
    return version
