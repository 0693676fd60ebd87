from pathlib import Path

from ..jobs.runs import recorded_run
from ..runtime.prefect_runs import flow
from ..tasks.reporting import write_report


@flow("report", "report")
def report(output: str | None = None, corpora: list[str] | None = None, texts: bool = True) -> Path:
    """Writes one self-contained HTML page from the warehouse, and returns its path.

    Args:
        output: The folder to write to. The default is in the workspace.
        corpora: The corpora to report on. The default is all of them.
        texts: Show example texts. Turn it off for corpora that may not be shared.
    """
    with recorded_run() as run:
        return write_report(output, corpora, texts, run)
