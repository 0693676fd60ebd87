"""Puts the sections together into one page that needs nothing else."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from . import frame_sections, opening, score_sections, share_sections, study_sections
from .blocks import Figure, Section, Table, exportable
from .canvas import styled
from .chapter import Chapter, Data
from .checksums import ReportLanguage
from .exports import TABLE_FORMATS, file_name
from .health import health
from .language import Words
from .methods import methods
from .mistakes import errors
from .overview import overview

_MOST_ROWS = 400
_SCORES = (
    score_sections.emotion_grid,
    score_sections.leaderboard,
    score_sections.fewer_emotions,
    score_sections.curves,
    score_sections.confusion,
    study_sections.prompts,
    study_sections.fingerprints,
    study_sections.translations,
    study_sections.replication,
)


@dataclass(frozen=True)
class Report:
    html: str
    exports: dict[str, str]
    """Each table and figure, by the name of its file."""


def _sections(chapter: Chapter) -> list[Section]:
    scores, shares = (opening.detectors, *_SCORES), (share_sections.shares,)
    first = (*shares, *scores) if opening.leads_with_shares(chapter) else (*scores, *shares)
    makers = (*first, frame_sections.semantic_frames, errors, health, methods)
    return [section for make in makers for section in make(chapter)]


def _ems(table: Table, cells: list[list[str]]) -> float:
    """About how wide it is with its texts wrapped, by which the print shrinks it to fit."""
    figures = list(zip(*cells, strict=True))[table.labels :]
    longest = (
        max(len(word) for cell in column for word in cell.split() or [""]) for column in figures
    )
    return 9 + sum(min(length, 12) * 0.62 + 1 for length in longest)


def build_report(corpora: dict[str, Data], language: ReportLanguage, shows_texts: bool) -> Report:
    say = Words(language)
    chapters = [Chapter(name, data, say, shows_texts) for name, data in corpora.items()]
    with styled():
        sections = {chapter.name: _sections(chapter) for chapter in chapters}
    across = overview(chapters) if len(chapters) > 1 else []
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.globals |= {"say": say, "file_name": file_name, "table_formats": TABLE_FORMATS}
    environment.globals |= {"most_rows": _MOST_ROWS, "ems": _ems}
    html = environment.get_template("page.html.jinja").render(
        title=say("title.one", corpus=chapters[0].name)
        if not across
        else say("title", count=len(chapters)),
        overview=across,
        openings={chapter.name: opening.opening(chapter) for chapter in chapters},
        chapters=sections,
        day=datetime.now(UTC).date(),
        shows_texts=shows_texts,
    )
    blocks = [(say("overview.file"), each) for each in exportable(across)]
    blocks += [
        (name, each) for name, own in sections.items() for s in own for each in exportable(s.blocks)
    ]
    exports = {}
    for number, (corpus, block) in enumerate(blocks, 1):
        if isinstance(block, Figure):
            exports[f"{file_name(f'{number:03}', corpus, *block.name_parts)}.svg"] = block.svg
        else:
            name = file_name(f"{number:03}", corpus, block.title)
            exports |= {
                f"{name}.{suffix}": write(block, say)
                for suffix, (_, write) in TABLE_FORMATS.items()
            }
    return Report(html, exports)
