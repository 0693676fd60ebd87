from prefect import flow

from ..core.corpus_spec import CorpusSpec, corpus_spec
from ..tasks.corpora import Version, ingest_corpus
from ..tasks.runs import recorded_run


@flow(name="ingest")
def ingest(corpus: str | CorpusSpec = "demo") -> Version:
    """Reads, stores and validates a corpus. The same content again changes nothing.

    Args:
        corpus: A catalog name, or the path of a YAML spec.
    """
    with recorded_run():
        return ingest_corpus(corpus_spec(corpus) if isinstance(corpus, str) else corpus)
