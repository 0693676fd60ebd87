"""From the warehouse to the report's folder."""

from pathlib import Path

from ..core.errors import UserError, suggest_choices
from ..core.wording import format_list
from ..corpora.queries.versions import stored_names
from ..report.checksums import EXPORTS, ReportLanguage
from ..report.exports import file_name
from ..report.queries import report_data
from ..report.saving import ReportFiles
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files
from ..workspace.progress import log
from ..workspace.settings import Settings


@task("write the report")
def write_report(
    output: str | None, corpora: list[str] | None, texts: bool, language: ReportLanguage, run: Run
) -> Path:
    from ..report.page import build_report

    if not (stored := stored_names()):
        raise UserError("The warehouse is empty. Try `affectbench demo` first.")
    if unknown := [name for name in corpora or () if name not in stored]:
        raise UserError(
            f"No corpus '{unknown[0]}' is stored. {suggest_choices(unknown[0], stored)}"
        )
    # A wrong name should not have to wait for the figures.
    target = ReportFiles.at(output or _default_folder(run))
    data = {name: report_data(name, texts) for name in corpora or stored}
    report = build_report(data, language, texts)
    page, others = target.save(report.html, report.exports)
    if others and not texts:
        log.warning(
            "%s also holds files that this report did not write, and which may quote texts: %s",
            EXPORTS,
            format_list(others),
        )
    run.summary.add_file(page)
    return page


def _default_folder(run: Run) -> str:
    """A run from a form gets a folder of its own, so that its summary's link keeps working."""
    is_from_a_form = Settings().pool and not run.is_scheduled()
    name = f"{run.started_at:%Y-%m-%d}-{str(run.id)[-8:]}" if is_from_a_form else "all"
    return f"{files.default_reports()}/{name}"


def report_study(study: str, corpora: list[str], run: Run) -> Path | None:
    """The report on those of a study's corpora that are stored."""
    stored = stored_names()
    names = [name for name in dict.fromkeys(corpora) if name in stored]
    folder = f"{files.default_reports()}/study-{file_name(study)}"
    return write_report(folder, names, texts=True, language="en", run=run) if names else None
