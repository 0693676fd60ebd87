"""Assembling the sections into one self-contained HTML page."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from . import score_sections, study_sections
from .blocks import Block, Figure, Section, Table, exportable
from .canvas import figure_style
from .chapter import Chapter, Data
from .exports import TABLE_FORMATS, file_name
from .frame_sections import frame_sections
from .health import health_section
from .language import ReportLanguage, Words
from .methods import methods_section
from .mistakes import mistakes_section
from .opening import detectors_section, leads_with_shares, opening
from .overview import overview
from .share_sections import share_sections

_MAX_TABLE_ROWS = 400

# Each of these takes a chapter and yields its sections, or none if it has no data.
_SCORE_BUILDERS = (
    detectors_section,
    score_sections.emotion_section,
    score_sections.leaderboard_section,
    score_sections.emotion_subset_sections,
    score_sections.curves_section,
    score_sections.confusion_section,
    study_sections.prompts_section,
    study_sections.fingerprints_section,
    study_sections.translations_section,
    study_sections.replication_section,
)
_CLOSING_BUILDERS = (frame_sections, mistakes_section, health_section, methods_section)


@dataclass(frozen=True)
class Report:
    """A rendered report."""

    html: str
    exports: dict[str, str]
    """The content of each table's and figure's file, by its name."""


def build_report(corpora: dict[str, Data], language: ReportLanguage, shows_texts: bool) -> Report:
    """Render the page and its exports from each corpus's `report_data`, given by its name."""
    say = Words(language)
    chapters = [Chapter(name, data, say, shows_texts) for name, data in corpora.items()]
    with figure_style():
        sections = {chapter.name: _sections(chapter) for chapter in chapters}
    if len(chapters) > 1:
        title = say("title", count=len(chapters))
        overview_blocks = overview(chapters)
    else:
        title = say("title.one", corpus=chapters[0].name)
        overview_blocks = []
    template = _template_environment(say).get_template("page.html.jinja")
    html = template.render(
        title=title,
        overview=overview_blocks,
        openings={chapter.name: opening(chapter) for chapter in chapters},
        chapters=sections,
        day=datetime.now(UTC).date(),
        shows_texts=shows_texts,
    )
    return Report(html, _exports(say, overview_blocks, sections))


def _sections(chapter: Chapter) -> list[Section]:
    if leads_with_shares(chapter):
        builders = (share_sections, *_SCORE_BUILDERS, *_CLOSING_BUILDERS)
    else:
        builders = (*_SCORE_BUILDERS, share_sections, *_CLOSING_BUILDERS)
    return [section for build in builders for section in build(chapter)]


def _template_environment(say: Words) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.globals |= {
        "say": say,
        "file_name": file_name,
        "table_formats": TABLE_FORMATS,
        "max_rows": _MAX_TABLE_ROWS,
        "width_in_ems": _width_in_ems,
    }
    return environment


def _width_in_ems(table: Table, cells: list[list[str]]) -> float:
    """Estimate a table's width with its text wrapped, so that printing can shrink it to fit."""
    value_columns = list(zip(*cells, strict=True))[table.label_columns :]
    longest_words = [
        max((len(word) for cell in column for word in cell.split()), default=0)
        for column in value_columns
    ]
    # The labels take 9 em. A value column takes 0.62 em a character, and 1 em of padding.
    return 9 + sum(min(length, 12) * 0.62 + 1 for length in longest_words)


def _exports(
    say: Words, overview_blocks: list[Block], sections: dict[str, list[Section]]
) -> dict[str, str]:
    """Return a file for each figure and for each format of each table, numbered in page order."""
    blocks = [(say("overview.file"), block) for block in exportable(overview_blocks)]
    for corpus, corpus_sections in sections.items():
        for section in corpus_sections:
            blocks += [(corpus, block) for block in exportable(section.blocks)]
    exports = {}
    for number, (corpus, block) in enumerate(blocks, 1):
        if isinstance(block, Figure):
            stem = file_name(f"{number:03}", corpus, *block.name_parts)
            exports[f"{stem}.svg"] = block.svg
        else:
            stem = file_name(f"{number:03}", corpus, block.title)
            for suffix, (_, write) in TABLE_FORMATS.items():
                exports[f"{stem}.{suffix}"] = write(block, say)
    return exports
