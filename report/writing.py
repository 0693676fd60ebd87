"""Writing a report: from the warehouse to a page and its exports."""

from pathlib import Path

from ..core.errors import UserError, suggest_choices
from ..core.wording import format_list
from ..corpora.queries.versions import stored_names
from ..workspace import files
from ..workspace.progress import log
from .checksums import EXPORTS
from .exports import file_name
from .language import ReportLanguage
from .queries import report_data
from .saving import ReportFiles


def save_report(
    output: str, corpora: list[str] | None, shows_texts: bool, language: ReportLanguage
) -> Path:
    """Build and save a report, and return the path of its page.

    Args:
        output: A folder, or a name that ends in .html for the page alone.
        corpora: The names of the corpora to cover. None means all.
        shows_texts: Whether the report may quote texts and name small groups.
        language: The language of its sentences and numbers.
    """
    from .page import build_report  # Matplotlib is slow to import.

    stored = stored_names()
    if not stored:
        raise UserError("The warehouse is empty. Try `affectbench demo` first.")
    for name in corpora or ():
        if name not in stored:
            raise UserError(f"No corpus '{name}' is stored. {suggest_choices(name, stored)}")
    # Checked first, so that a user does not wait for the figures to learn of a wrong path.
    target = ReportFiles.at(output)
    data = {name: report_data(name, shows_texts) for name in corpora or stored}
    report = build_report(data, language, shows_texts)
    page, foreign_files = target.save(report.html, report.exports)
    if foreign_files and not shows_texts:
        log.warning(
            "%s also holds files that this report did not write, and which may quote texts: %s",
            EXPORTS,
            format_list(foreign_files),
        )
    return page


def study_folder(study: str) -> str:
    """Return the folder for the report of the study with this name."""
    return f"{files.default_reports_folder()}/study-{file_name(study)}"


def stored_among(corpora: list[str]) -> list[str]:
    """Return those of these corpus names that are in the warehouse, each once."""
    stored = stored_names()
    return [name for name in dict.fromkeys(corpora) if name in stored]
