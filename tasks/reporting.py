"""From the warehouse to the report's folder."""

from pathlib import Path

from ..core.errors import UserError, choices
from ..core.paths import user_path
from ..db.corpora import stored_names
from ..db.report_data import corpus_frames
from ..report.exports import file_name
from ..runtime.artifacts import show_table
from ..runtime.prefect_tasks import task
from ..runtime.settings import Settings


@task("write the report")
def write_report(output: str | None, corpora: list[str] | None, texts: bool) -> Path:
    from ..report.page import write_page

    if not (stored := stored_names()):
        raise UserError("The warehouse is empty. Try `affectbench demo` first.")
    if unknown := [name for name in corpora or () if name not in stored]:
        raise UserError(f"No corpus '{unknown[0]}' is stored. {choices(unknown[0], stored)}")
    folder = user_path(output) if output else Settings().folder("reports") / "all"
    page = write_page({name: corpus_frames(name, texts) for name in corpora or stored}, folder)
    show_table("Report", [{"file": str(page)}])
    return page


def report_study(study: str, corpora: list[str]) -> Path | None:
    """The report on those of a study's corpora that are stored."""
    stored = stored_names()
    names = [name for name in dict.fromkeys(corpora) if name in stored]
    folder = Settings().folder("reports") / f"study-{file_name(study)}"
    return write_report(str(folder), names, texts=True) if names else None
