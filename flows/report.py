from pathlib import Path

from ..report.checksums import ReportLanguage
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.reporting import write_report


@flow("report", "report")
def report(
    output: str | None = None,
    corpora: list[str] | None = None,
    texts: bool = True,
    language: ReportLanguage = "en",
) -> Path:
    """Writes one self-contained HTML page from the warehouse, and returns its path.

    Args:
        output: A folder, or a name that ends in .html. The default is in the workspace.
        corpora: The corpora to report on. The default is all of them.
        texts: Show example texts and their words. Turn it off for corpora that may not be shared.
        language: The page's language: English or Brazilian Portuguese.
    """
    with recorded_run() as run:
        return write_report(output, corpora, texts, language, run)
