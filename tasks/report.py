"""The task that writes the HTML report."""

from pathlib import Path

from ..report.language import ReportLanguage
from ..report.writing import save_report, stored_among, study_folder
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files
from ..workspace.settings import Settings


@task("write the report")
def write_report(
    output: str | None, corpora: list[str] | None, texts: bool, language: ReportLanguage, run: Run
) -> Path:
    """Write the report, link it in the run's summary, and return the path of its page."""
    page = save_report(output or _default_folder(run), corpora, texts, language)
    run.summary.add_file(page)
    return page


def _default_folder(run: Run) -> str:
    """Return the folder for a report whose user named none.

    A run from a form gets a folder of its own, so that the link in its summary keeps working.
    """
    is_from_a_form = Settings().pool and not run.is_scheduled()
    name = f"{run.started_at:%Y-%m-%d}-{str(run.id)[-8:]}" if is_from_a_form else "all"
    return f"{files.default_reports_folder()}/{name}"


def report_study(study: str, corpora: list[str], run: Run) -> Path | None:
    """Write the report on those of a study's corpora that are stored, if there are any."""
    names = stored_among(corpora)
    if not names:
        return None
    return write_report(study_folder(study), names, texts=True, language="en", run=run)
