"""A word's semantic frames."""

from collections.abc import Iterator
from itertools import groupby

import polars as pl

from . import frame_figures
from .blocks import Block, Figure, Figures, Fold, Section, Table, table
from .chapter import LEAST_TEXTS_TO_NAME, Chapter, Row

_MOST_DRAWN = 8
LEAST_TEXTS_TO_JUDGE = 10
"""The words of one text are not drawn apart from each other, as the z-score takes them to be."""
_COUNTED = {"text": "texts", "frame": "texts_with_word"}


def semantic_frames(chapter: Chapter) -> Iterator[Section]:
    say = chapter.say
    for (word, attribute), each in groupby(
        chapter["frames"], lambda row: (row["word"], row["attribute"])
    ):
        every: list[Row] = [
            row | {"name": row["value"] if attribute else say("frames.all")} for row in each
        ]
        groups = [
            row for row in every if chapter.shows_texts or row["texts"] >= LEAST_TEXTS_TO_NAME
        ]
        drawn = sorted(groups, key=lambda row: -row["texts_with_word"])[:_MOST_DRAWN]
        blocks: list[Block] = [say("frames.about", word=word)]
        if any(row["sampled"] for row in every):
            blocks.append(say("frames.sample"))
        if hidden := len(every) - len(groups):
            blocks.append(say("hidden_groups", count=hidden, least=LEAST_TEXTS_TO_NAME))
        if left := [row["name"] for row in groups if row not in drawn]:
            blocks.append(say("frames.left_out", count=_MOST_DRAWN, groups=left))
        if few := [row["name"] for row in groups if row["texts_with_word"] < LEAST_TEXTS_TO_JUDGE]:
            blocks.append(say("frames.too_few", least=LEAST_TEXTS_TO_JUDGE, groups=few))
        blocks += [Figures(list(_flowers(chapter, drawn))), *_networks(chapter, drawn)]
        title = say(
            "frames.title.by" if attribute else "frames.title", word=word, attribute=attribute
        )
        yield Section(
            title, [*blocks, Fold(say("fold.figures"), list(_tables(chapter, groups, title)))]
        )


def _profiles(chapter: Chapter, groups: list[Row]) -> Iterator[tuple[Row, str, dict[str, float]]]:
    """The z-scores of those that rest on enough texts."""
    for scope, counted in _COUNTED.items():
        for row in groups:
            if row[counted] >= LEAST_TEXTS_TO_JUDGE:
                found = chapter.where("frame_emotions", frame_id=row["frame_id"], scope=scope)
                yield row, scope, {each["emotion"]: each["z"] for each in found}


def _flowers(chapter: Chapter, groups: list[Row]) -> Iterator[Figure]:
    say, profiles = chapter.say, list(_profiles(chapter, groups))
    reach = max([3, *(abs(z) for *_, scores in profiles for z in scores.values())]) * 1.15
    for row, scope, z_scores in profiles:
        title = say(
            f"frames.flower.{scope}",
            word=row["word"],
            group=row["name"],
            count=row[_COUNTED[scope]],
        )
        yield Figure(title, frame_figures.flower(say, z_scores, reach), small=True)


def _networks(chapter: Chapter, groups: list[Row]) -> Iterator[Block]:
    if not chapter.shows_texts:
        yield chapter.say("frames.no_networks")
        return
    say, figures = chapter.say, []
    for row in groups:
        nodes, edges = (
            chapter.where(f"frame_{part}", frame_id=row["frame_id"]) for part in ("nodes", "edges")
        )
        if edges:
            svg = frame_figures.network(say, row["word"], pl.DataFrame(nodes), pl.DataFrame(edges))
            figures.append(
                Figure(
                    say(
                        "frames.network",
                        word=row["word"],
                        group=row["name"],
                        count=row["texts_with_word"],
                    ),
                    svg,
                )
            )
    if figures:
        yield from (say("frames.networks", count=frame_figures.MOST_WORDS), Figures(figures))


def _tables(chapter: Chapter, groups: list[Row], title: str) -> Iterator[Block]:
    say, sizes = chapter.say, ("nodes", "links", "negative_link_share", "positive_link_share")
    rows = (
        [
            r["name"],
            r["texts"],
            r["texts_with_word"],
            *(
                r[name]
                if chapter.shows_texts or r["texts_with_word"] >= LEAST_TEXTS_TO_NAME
                else None
                for name in sizes
            ),
            r["used_wordnet"],
        ]
        for r in groups
    )
    yield table(
        say, title, "group texts with_word words links negative:.1% positive:.1% synonyms", rows
    )
    wheel = frame_figures.WHEEL
    if scores := [
        [r["name"], say(f"frames.scope.{scope}"), *map(z.get, wheel)]
        for r, scope, z in _profiles(chapter, groups)
    ]:
        header = [say("column.group"), say("column.words"), *say.emotions(wheel)]
        yield Table(
            say("frames.z_scores", title=title), header, ["", "", *[".1f"] * len(wheel)], scores, 2
        )
