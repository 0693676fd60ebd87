"""From the warehouse to the report's folder."""

from pathlib import Path

from ..core.errors import UserError, choices
from ..core.reports import EXPORTS, PAGE, ReportLanguage
from ..core.wording import listed
from ..db.connection import exclusive
from ..db.corpora import stored_names
from ..db.report_data import report_data
from ..jobs.runs import Run
from ..report.exports import file_name
from ..runtime import files
from ..runtime.prefect_runs import task
from ..runtime.progress import log


@task("write the report")
def write_report(
    output: str | None, corpora: list[str] | None, texts: bool, language: ReportLanguage, run: Run
) -> Path:
    from ..report.page import build_report
    from ..report.saving import page_at, save

    if not (stored := stored_names()):
        raise UserError("The warehouse is empty. Try `affectbench demo` first.")
    if unknown := [name for name in corpora or () if name not in stored]:
        raise UserError(f"No corpus '{unknown[0]}' is stored. {choices(unknown[0], stored)}")
    output = output or f"{files.default_reports()}/all"
    target = files.destination(output)
    for reference in (output, f"{output}/{PAGE}"):
        files.fetch_if_there(reference)
    page_at(target)  # A wrong name should not have to wait for the figures.
    data = {name: report_data(name, texts) for name in corpora or stored}
    report = build_report(data, language, texts)
    with exclusive(f"write {target.resolve()}"), files.output(output) as written:
        before = {*files.local_folder(f"{output}/{EXPORTS}").glob("*")}
        own, others = save(report, target)
        written += own
        files.forget_remotely(output, before - {*own, *others})
    if others and not texts:
        log.warning(
            "%s also holds files that this report did not write, and which may quote texts: %s",
            EXPORTS,
            listed([path.name for path in others]),
        )
    run.summary.add_file(own[0])
    return own[0].absolute()


def report_study(study: str, corpora: list[str], run: Run) -> Path | None:
    """The report on those of a study's corpora that are stored."""
    stored = stored_names()
    names = [name for name in dict.fromkeys(corpora) if name in stored]
    folder = f"{files.default_reports()}/study-{file_name(study)}"
    return write_report(folder, names, texts=True, language="en", run=run) if names else None
