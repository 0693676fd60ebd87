from typing import Any

from prefect.runtime import flow_run
from pydantic.json_schema import SkipJsonSchema

from ..corpora.queries.versions import CorpusVersion
from ..corpora.references import spec_to_ingest
from ..corpora.spec import CorpusOptions, CorpusSpec
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.summarising import show_health
from .preparing import ingested


def _run_name() -> str:
    corpus = flow_run.parameters["corpus"]
    return f"ingest {flow_run.parameters.get('name') or getattr(corpus, 'name', corpus)}"


@flow("ingest", _run_name)
def ingest(
    corpus: str | SkipJsonSchema[CorpusSpec],
    name: str | None = None,
    language: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    drop_columns: list[str] = [],  # noqa: B006 - the UI shows an empty list
    more: CorpusOptions | None = None,
    detach_labels: bool = False,
) -> CorpusVersion:
    """Reads, stores and validates a corpus. The same content again changes nothing.

    Args:
        corpus: Your file, such as reviews.csv. Or a YAML spec, or a built-in or stored name.
        name: The corpus's name. The default is the file's.
        language: A language code, such as pt or en. A file needs it.
        text_column: The column with the texts, unless it is called text or texto.
        label_column: The column with the labels, unless it has a usual name or each emotion has its own.
        drop_columns: Columns that must never be stored, such as names or addresses.
        more: All other options. A message names the one that a file needs.
        detach_labels: Confirms a new version that lacks some of the texts with added labels.
    """
    with recorded_run() as run:
        given: dict[str, Any] = {"name": name, "language": language, "drop_columns": drop_columns}
        given |= {"text_column": text_column, "label_column": label_column}
        options = more.model_dump(exclude_defaults=True) if more else {}
        options |= {field: value for field, value in given.items() if value}
        if isinstance(corpus, str):
            spec = spec_to_ingest([corpus], options)
        else:
            spec = CorpusSpec.model_validate(dict(corpus) | options)
        version = ingested(spec, run, detach_labels)
        show_health(version, run)
        return version
