"""Puts the sections together into one page that needs nothing else."""

import shutil
import tempfile
from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.errors import UserError
from . import corpus_sections, score_sections
from .answer import answer
from .blocks import Figure, Frames, Section
from .canvas import styled
from .exports import TABLE_FORMATS, file_name

PAGE, EXPORTS = "report.html", "report-exports"
_SECTIONS = (
    score_sections.leaderboard,
    score_sections.fewer_emotions,
    score_sections.emotions,
    score_sections.confusion,
    score_sections.prompts,
    score_sections.fingerprints,
    score_sections.translations,
    score_sections.replication,
    corpus_sections.semantic_frames,
    score_sections.errors,
    corpus_sections.health,
    corpus_sections.provenance,
)
_MARK = '<meta name="generator" content="affectbench">'


def write_page(corpora: dict[str, Frames], folder: Path) -> Path:
    """Writes the page, and beside it each table and figure as files."""
    page = folder / PAGE
    if page.exists() and _MARK.encode() not in page.read_bytes()[:1000]:
        raise UserError(f"{page} exists and is not a report of ours. Choose another folder.")
    with styled():
        chapters = {
            name: [s for make in _SECTIONS for s in make(frames)]
            for name, frames in corpora.items()
        }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    html = environment.get_template("page.html.jinja").render(
        answers={name: said for name, frames in corpora.items() if (said := answer(frames))},
        chapters=chapters,
        day=datetime.now(UTC).date(),
        file_name=file_name,
        table_formats=TABLE_FORMATS,
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".affectbench-") as scratch:
        Path(scratch, PAGE).write_text(html, encoding="utf-8")
        _export(chapters, Path(scratch, EXPORTS))
        shutil.rmtree(folder / EXPORTS, ignore_errors=True)
        for name in (EXPORTS, PAGE):
            Path(scratch, name).replace(folder / name)
    return page.absolute()


def _export(chapters: dict[str, list[Section]], folder: Path) -> None:
    folder.mkdir()
    blocks = [
        (corpus, block)
        for corpus, sections in chapters.items()
        for s in sections
        for block in (*s.figures, *s.tables)
    ]
    for number, (corpus, block) in enumerate(blocks, 1):
        name = file_name(f"{number:03}", corpus, block.title)
        if isinstance(block, Figure):
            files = {"svg": block.svg}
        else:
            files = {suffix: write(block.cells) for suffix, (_, write) in TABLE_FORMATS.items()}
        for suffix, content in files.items():
            (folder / f"{name}.{suffix}").write_text(content, encoding="utf-8", newline="")
