"""The sections on a word's semantic frames."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import polars as pl

from . import frame_figures
from .blocks import Block, Collapsible, Figure, Figures, Section, Table, table
from .chapter import MIN_TEXTS_TO_NAME, Chapter, Row

_MAX_GROUPS_DRAWN = 8
_MIN_TEXTS_FOR_Z_SCORES = 10
"""A z-score assumes that words are independent, which those of a few texts are not."""
_TEXT_COUNT_COLUMNS = {"text": "texts", "frame": "texts_with_word"}
"""For each scope of a profile, the column that counts the texts that it rests on."""


class _Profile(NamedTuple):
    """The emotions' z-scores in a group's whole texts, or in the word's frame there."""

    group: Row
    scope: str
    z_scores: dict[str, float]


def frame_sections(chapter: Chapter) -> Iterator[Section]:
    """Yield a section for each word, and for each attribute that its frames were split by."""
    say = chapter.say
    by_word = groupby(chapter["frames"], lambda row: (row["word"], row["attribute"]))
    for (word, attribute), frames in by_word:
        all_groups: list[Row] = [
            row | {"name": row["value"] if attribute else say("frames.all")} for row in frames
        ]
        groups = [
            row for row in all_groups if chapter.shows_texts or row["texts"] >= MIN_TEXTS_TO_NAME
        ]
        drawn = sorted(groups, key=lambda row: -row["texts_with_word"])[:_MAX_GROUPS_DRAWN]
        title_key = "frames.title.by" if attribute else "frames.title"
        title = say(title_key, word=word, attribute=attribute)
        tables = [_size_table(chapter, groups, title), _z_score_table(chapter, groups, title)]
        blocks = [
            say("frames.about", word=word),
            *_caveats(chapter, all_groups, groups, drawn),
            Figures(list(_flowers(chapter, drawn))),
            *_networks(chapter, drawn),
            Collapsible(say("collapsed.figures"), tables),
        ]
        yield Section(title, blocks)


def _caveats(
    chapter: Chapter, all_groups: list[Row], groups: list[Row], drawn: list[Row]
) -> Iterator[str]:
    """Yield which groups are sampled, hidden, not drawn, or too small to judge."""
    say = chapter.say
    if any(row["sampled"] for row in all_groups):
        yield say("frames.sample")
    hidden = len(all_groups) - len(groups)
    if hidden:
        yield say("hidden_groups", count=hidden, least=MIN_TEXTS_TO_NAME)
    not_drawn = [row["name"] for row in groups if row not in drawn]
    if not_drawn:
        yield say("frames.left_out", count=_MAX_GROUPS_DRAWN, groups=not_drawn)
    small = [row["name"] for row in groups if row["texts_with_word"] < _MIN_TEXTS_FOR_Z_SCORES]
    if small:
        yield say("frames.too_few", least=_MIN_TEXTS_FOR_Z_SCORES, groups=small)


def _profiles(chapter: Chapter, groups: list[Row]) -> list[_Profile]:
    """Return the groups' profiles that rest on enough texts."""
    profiles = []
    for scope, count_column in _TEXT_COUNT_COLUMNS.items():
        for group in groups:
            if group[count_column] >= _MIN_TEXTS_FOR_Z_SCORES:
                rows = chapter.where("frame_emotions", frame_id=group["frame_id"], scope=scope)
                profiles.append(_Profile(group, scope, {row["emotion"]: row["z"] for row in rows}))
    return profiles


def _flowers(chapter: Chapter, groups: list[Row]) -> Iterator[Figure]:
    """Yield a flower for each profile, all on one scale."""
    say = chapter.say
    profiles = _profiles(chapter, groups)
    magnitudes = [abs(z) for profile in profiles for z in profile.z_scores.values()]
    z_limit = max([3, *magnitudes]) * 1.15
    for group, scope, z_scores in profiles:
        texts = group[_TEXT_COUNT_COLUMNS[scope]]
        title = say(f"frames.flower.{scope}", word=group["word"], group=group["name"], count=texts)
        yield Figure(title, frame_figures.flower(say, z_scores, z_limit), small=True)


def _networks(chapter: Chapter, groups: list[Row]) -> list[Block]:
    """Draw each group's network, unless the report may not show words from the texts."""
    say = chapter.say
    if not chapter.shows_texts:
        return [say("frames.no_networks")]
    figures = []
    for group in groups:
        nodes = chapter.where("frame_nodes", frame_id=group["frame_id"])
        edges = chapter.where("frame_edges", frame_id=group["frame_id"])
        if not edges:
            continue
        word = group["word"]
        title = say(
            "frames.network", word=word, group=group["name"], count=group["texts_with_word"]
        )
        svg = frame_figures.network(say, word, pl.DataFrame(nodes), pl.DataFrame(edges))
        figures.append(Figure(title, svg))
    if not figures:
        return []
    return [say("frames.networks", count=frame_figures.MAX_WORDS), Figures(figures)]


def _size_table(chapter: Chapter, groups: list[Row], title: str) -> Table | None:
    """Tabulate each group's numbers of texts, words and links."""
    network_columns = ("nodes", "links", "negative_link_share", "positive_link_share")
    rows = []
    for group in groups:
        may_show = chapter.shows_texts or group["texts_with_word"] >= MIN_TEXTS_TO_NAME
        network = [group[column] if may_show else None for column in network_columns]
        texts = [group["texts"], group["texts_with_word"]]
        rows.append([group["name"], *texts, *network, group["used_wordnet"]])
    columns = "group texts with_word words links negative:.1% positive:.1% synonyms"
    return table(chapter.say, title, columns, rows)


def _z_score_table(chapter: Chapter, groups: list[Row], title: str) -> Table | None:
    say = chapter.say
    wheel = frame_figures.WHEEL
    rows = [
        [group["name"], say(f"frames.scope.{scope}"), *map(z_scores.get, wheel)]
        for group, scope, z_scores in _profiles(chapter, groups)
    ]
    if not rows:
        return None
    return Table(
        title=say("frames.z_scores", title=title),
        header=[say("column.group"), say("column.words"), *say.emotions(wheel)],
        formats=["", "", *[".1f"] * len(wheel)],
        rows=rows,
        label_columns=2,
    )
