from prefect import flow
from prefect.runtime import flow_run

from ..core.corpus_spec import CorpusSpec
from ..db.corpora import Version
from ..jobs.runs import recorded_run
from ..runtime.spec_files import corpus_spec
from ..tasks.corpora import ingest_corpus
from ..tasks.validation import validate_corpus


def _run_name() -> str:
    corpus = flow_run.parameters["corpus"]
    return f"ingest {getattr(corpus, 'name', corpus)}"


@flow(name="ingest", flow_run_name=_run_name)
def ingest(corpus: str | CorpusSpec = "demo") -> Version:
    """Reads, stores and validates a corpus. The same content again changes nothing.

    Args:
        corpus: A catalog name, or the path of a YAML spec.
    """
    with recorded_run():
        spec = corpus_spec(corpus) if isinstance(corpus, str) else corpus
        return validate_corpus(ingest_corpus(spec))
