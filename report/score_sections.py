"""The sections on detectors' scores. Each yields nothing when it has no data."""

from collections.abc import Iterator
from typing import Any

from ..core.detections import BASELINES
from . import charts
from .blocks import Block, Figure, Figures, Fold, Section, Terms, grid, table
from .canvas import PALETTE
from .chapter import Chapter, Row
from .language import Estimate, Unknown

_MOST_OPEN_CURVES, _MOST_CURVES = 6, 60


def emotion_grid(chapter: Chapter) -> Iterator[Section]:
    if not chapter.detectors:
        return
    say, scores = (
        chapter.say,
        {(r["emotion"], r["detector"]): r for r in chapter["emotion_metrics"]},
    )
    board = [
        *chapter.detectors,
        *(row for row in chapter.board if row["detector"] == "always-present"),
    ]
    emotions = sorted({emotion for emotion, _ in scores}, key=say.emotion)
    f1 = {
        (e, r["detector"]): scores.get((e, r["detector"]), {}).get("f1")
        for e in emotions
        for r in board
    }
    cells = {(say.emotion(e), chapter.label(d)): value for (e, d), value in f1.items()}
    shown = grid(say("grid.table"), say("column.emotion"), cells)
    for at, emotion in enumerate(emotions):
        alike = {
            n: f1[emotion, r["detector"]] for n, r in enumerate(board, 1) if r["n"] == chapter.n
        }
        if highest := max(filter(None, alike.values()), default=0):
            shown.marked.update((at, column) for column, value in alike.items() if value == highest)
    metrics = ("f1", "precision", "recall", "accuracy")
    rows = (
        [
            say.emotion(e),
            chapter.label(r["detector"]),
            *(Estimate.of(scores[e, r["detector"]], m) for m in metrics),
        ]
        for e in emotions
        for r in chapter.board
        if (e, r["detector"]) in scores
    )
    every = table(
        say, say("grid.all"), "emotion detector " + " ".join(f"{m}:.2f" for m in metrics), rows, 2
    )
    notes = [
        say(f"grid.{column}", emotions=say.emotions(named))
        for column in ("emotions_without_positives", "emotions_with_too_few")
        if (named := sorted({emotion for row in chapter.board for emotion in row[column]}))
    ]
    yield Section(
        say("grid.title"), [say("grid.about"), shown, *notes, Fold(say("fold.intervals"), [every])]
    )


def leaderboard(chapter: Chapter) -> Iterator[Section]:
    if not any(row["names_all_emotions"] for row in chapter.detectors):
        return
    say, board = chapter.say, [row for row in chapter.board if row["names_all_emotions"]]
    figures = _interval_figure(chapter, say("board.intervals"), board)
    timed = [row for row in chapter.detectors if row["rank"] and row["texts_per_second"]]
    if len(timed) > 1:
        figures.append(Figure(say("board.speed"), charts.quality_against_speed(chapter, timed)))
    rows = [
        [
            *(
                chapter.label(row["detector"]),
                row["rank"],
                Estimate.of(row, "macro_f1"),
                row["accuracy"],
            ),
            *(row["n"], row["groups"], row["coverage"]),
            None if row["detector"] in BASELINES else row["texts_per_second"],
            *_cost_and_leaks(chapter, row),
        ]
        for row in board
    ]
    columns = "detector rank macro_f1 accuracy texts groups coverage:.1% speed:speed"
    columns += " dollars:.3g leaked without_leaks"
    shown = table(say, say("board.title"), columns, rows)
    accuracy = say(f"term.accuracy.{'single' if chapter.corpus['single_label'] else 'multi'}")
    terms = {say("column.accuracy"): accuracy} | {
        say(f"column.{term}"): say(f"term.{term}.is")
        for term in ("groups", "coverage", "speed", "leaked")
        if shown and say(f"column.{term}") in shown.header
    }
    notes = [
        say("board.prose", detector=r["detector"], share=r["prose_share"])
        for r in board
        if r["prose_share"]
    ]
    notes += [say("board.too_few")] * any(row["too_few"] for row in chapter.board)
    yield Section(
        say("board.title"), [say("board.about"), Figures(figures), shown, Terms(terms), *notes]
    )


def _interval_figure(chapter: Chapter, title: str, rows: list[Row]) -> list[Figure]:
    scored = [row for row in rows if row["macro_f1"] is not None]
    return [Figure(title, charts.intervals(chapter, scored))] if scored else []


def _cost_and_leaks(chapter: Chapter, row: Row) -> list[Any]:
    """A column that is empty throughout is left out, so only what is worth a look is filled."""
    unknown, leaked = Unknown(), row["leaked_texts"]
    is_unpriced = row["dollars_per_1000_texts"] is None and row["tokens_per_text"] is not None
    any_leaks = any(each["leaked_texts"] != 0 for each in chapter.detectors)
    return [
        unknown if is_unpriced else row["dollars_per_1000_texts"],
        None if not any_leaks else unknown if leaked is None else leaked,
        row["macro_f1_without_leaks"] if leaked and any_leaks else None,
    ]


def fewer_emotions(chapter: Chapter) -> Iterator[Section]:
    say, narrow = chapter.say, [row for row in chapter.detectors if not row["names_all_emotions"]]
    for n, emotions in dict.fromkeys((row["n"], tuple(row["named_emotions"])) for row in narrow):
        alike = chapter.where("leaderboard_by_emotions", n=n, named_emotions=list(emotions))
        title = say("fewer.title", emotions=", ".join(say.emotions(emotions)))
        if n < chapter.corpus["labelled_texts"]:
            title = say("on_a_sample", detector=title, n=n)
        rows = ([r["detector"], n, Estimate.of(r, "macro_f1"), r["accuracy"]] for r in alike)
        about = [say("fewer.about"), *[say("fewer.accuracy")] * chapter.corpus["single_label"]]
        figures = Figures(_interval_figure(chapter, title, alike))
        yield Section(
            title,
            [" ".join(about), figures, table(say, title, "detector texts macro_f1 accuracy", rows)],
        )


def curves(chapter: Chapter) -> Iterator[Section]:
    if not chapter.detectors:
        return
    say, most = chapter.say, max(row["n"] for row in chapter.detectors)
    drawn = [row["detector"] for row in chapter.detectors if row["n"] == most][: len(PALETTE)]
    known = [row for row in chapter["thresholds"] if row["detector"] in drawn and row["chance"]]
    emotions = list(
        dict.fromkeys(row["emotion"] for row in sorted(known, key=lambda r: -r["chance"]))
    )
    if not emotions:
        return
    figures = [
        Figure(
            say("curves.figure", emotion=say.emotion(e)),
            charts.precision_recall(chapter, e, drawn),
            small=True,
        )
        for e in emotions[:_MOST_CURVES]
    ]
    blocks: list[Block] = [say("curves.about"), Figures(figures[:_MOST_OPEN_CURVES])]
    if rest := figures[_MOST_OPEN_CURVES:]:
        blocks.append(Fold(say("fold.more_emotions", count=len(rest)), [Figures(rest)]))
    alike = [row["detector"] for row in chapter.detectors if row["n"] == most]
    if left := alike[len(drawn) :] + say.emotions(emotions[_MOST_CURVES:]):
        blocks.append(say("curves.no_room", names=left))
    if left := [row["detector"] for row in chapter.detectors if row["n"] < most]:
        blocks.append(say("curves.fewer", names=left))
    if most > (limit := chapter.corpus["looked_at"]):
        blocks.append(say("curves.sample", count=limit))
    yield Section(say("curves.title"), blocks)


def confusion(chapter: Chapter) -> Iterator[Section]:
    say, tables = chapter.say, []
    for row in chapter.detectors:
        if counts := {
            (r["gold"], r["predicted"]): r["texts"]
            for r in chapter.where("confusion_matrices", detector=row["detector"])
        }:
            golds = sorted({gold for gold, _ in counts}, key=say.emotion)
            others = sorted(
                {said for _, said in counts} - {*golds}, key=lambda name: (not name, name)
            )
            totals = {
                gold: sum(n for (own, _), n in counts.items() if own == gold) for gold in golds
            }
            cells = {
                (say.emotion(gold), say.emotion(said) if said else say("no_emotion")): counts.get(
                    (gold, said), 0
                )
                / totals[gold]
                for gold in golds
                for said in (*golds, *others)
            }
            title = say("confusion.table", detector=chapter.label(row["detector"]))
            tables.append(grid(title, say("column.label"), cells, ".0%"))
    if tables:
        rest = (
            Fold(say("fold.more_detectors", count=len(tables) - 1), tables[1:])
            if tables[1:]
            else None
        )
        yield Section(say("confusion.title"), [say("confusion.about"), tables[0], rest])
