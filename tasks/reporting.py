"""From the warehouse to the report's folder."""

from pathlib import Path

from ..core.errors import UserError, choices
from ..db.corpora import stored_names
from ..db.report_data import corpus_frames
from ..jobs.runs import Run
from ..report.exports import file_name
from ..runtime import files
from ..runtime.prefect_runs import task


@task("write the report")
def write_report(output: str | None, corpora: list[str] | None, texts: bool, run: Run) -> Path:
    from ..report.page import EXPORTS, write_page

    if not (stored := stored_names()):
        raise UserError("The warehouse is empty. Try `affectbench demo` first.")
    if unknown := [name for name in corpora or () if name not in stored]:
        raise UserError(f"No corpus '{unknown[0]}' is stored. {choices(unknown[0], stored)}")
    output = output or f"{files.default_reports()}/all"
    with files.output(output) as written:
        frames = {name: corpus_frames(name, texts) for name in corpora or stored}
        page = write_page(frames, files.destination(output))
        written += [page, *page.with_name(EXPORTS).iterdir()]
    run.summary.add_file(page)
    return page


def report_study(study: str, corpora: list[str], run: Run) -> Path | None:
    """The report on those of a study's corpora that are stored."""
    stored = stored_names()
    names = [name for name in dict.fromkeys(corpora) if name in stored]
    folder = f"{files.default_reports()}/study-{file_name(study)}"
    return write_report(folder, names, texts=True, run=run) if names else None
