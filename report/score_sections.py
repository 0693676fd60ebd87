"""The sections on detectors' scores. Each function yields nothing if it has no data."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..core.detections import BASELINES
from . import charts
from .blocks import Block, Collapsible, Figure, Figures, Section, Table, Terms, grid, table
from .canvas import PALETTE
from .chapter import Chapter, Row, is_unpriced_llm
from .language import Estimate, Unknown

_MAX_OPEN_CURVES = 6
_MAX_CURVES = 60

_EmotionScores = dict[tuple[str, str], Row]
"""The rows of the view `emotion_metrics`, by emotion and detector."""


def emotion_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section on each detector's scores for each emotion."""
    if not chapter.detectors:
        return
    say = chapter.say
    scores = {(row["emotion"], row["detector"]): row for row in chapter["emotion_metrics"]}
    emotions = sorted({emotion for emotion, _ in scores}, key=say.emotion)
    blocks: list[Block] = [say("grid.about"), _f1_grid(chapter, scores, emotions)]
    for column in ("emotions_without_positives", "emotions_with_too_few"):
        listed = sorted({emotion for row in chapter.board for emotion in row[column]})
        if listed:
            blocks.append(say(f"grid.{column}", emotions=say.emotions(listed)))
    blocks.append(
        Collapsible(say("collapsed.intervals"), [_emotion_table(chapter, scores, emotions)])
    )
    yield Section(say("grid.title"), blocks)


def _f1_grid(chapter: Chapter, scores: _EmotionScores, emotions: list[str]) -> Table:
    """Tabulate F1 by emotion and detector, and highlight the best of those on the most texts."""
    say = chapter.say
    baseline = [row for row in chapter.board if row["detector"] == "always-present"]
    board = chapter.detectors + baseline
    cells = {}
    highlighted = set()
    for row_index, emotion in enumerate(emotions):
        comparable = {}
        for column_index, entry in enumerate(board, 1):
            f1 = scores.get((emotion, entry["detector"]), {}).get("f1")
            cells[say.emotion(emotion), chapter.label(entry["detector"])] = f1
            if f1 and entry["n"] == chapter.n:
                comparable[column_index] = f1
        best = max(comparable.values(), default=None)
        highlighted |= {(row_index, column) for column, f1 in comparable.items() if f1 == best}
    f1_grid = grid(say("grid.table"), say("column.emotion"), cells)
    f1_grid.highlighted.update(highlighted)
    return f1_grid


def _emotion_table(chapter: Chapter, scores: _EmotionScores, emotions: list[str]) -> Table | None:
    """Tabulate every metric of every emotion and detector, with its interval."""
    say = chapter.say
    metrics = ("f1", "precision", "recall", "accuracy")
    rows = []
    for emotion in emotions:
        for entry in chapter.board:
            score = scores.get((emotion, entry["detector"]))
            if score:
                estimates = [Estimate.of(score, metric) for metric in metrics]
                rows.append([say.emotion(emotion), chapter.label(entry["detector"]), *estimates])
    columns = "emotion detector " + " ".join(f"{metric}:.2f" for metric in metrics)
    return table(say, say("grid.all"), columns, rows, label_columns=2)


def leaderboard_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section that ranks the detectors that can predict all of the corpus's emotions."""
    if not any(row["names_all_emotions"] for row in chapter.detectors):
        return
    say = chapter.say
    board = [row for row in chapter.board if row["names_all_emotions"]]
    figures = _interval_figure(chapter, say("board.intervals"), board)
    timed = [row for row in chapter.detectors if row["rank"] and row["texts_per_second"]]
    if len(timed) > 1:
        figures.append(Figure(say("board.speed"), charts.quality_against_speed(chapter, timed)))
    leaderboard = _leaderboard_table(chapter, board)
    blocks = [say("board.about"), Figures(figures), leaderboard, _glossary(chapter, leaderboard)]
    for row in board:
        if row["prose_share"]:
            blocks.append(say("board.prose", detector=row["detector"], share=row["prose_share"]))
    if any(row["too_few"] for row in chapter.board):
        blocks.append(say("board.too_few"))
    yield Section(say("board.title"), blocks)


def _leaderboard_table(chapter: Chapter, board: list[Row]) -> Table | None:
    rows = [
        [
            chapter.label(row["detector"]),
            row["rank"],
            Estimate.of(row, "macro_f1"),
            row["accuracy"],
            row["n"],
            row["groups"],
            row["coverage"],
            None if row["detector"] in BASELINES else row["texts_per_second"],
            Unknown() if is_unpriced_llm(row) else row["dollars_per_1000_texts"],
            *_leak_cells(chapter, row),
        ]
        for row in board
    ]
    columns = (
        "detector rank macro_f1 accuracy texts groups coverage:.1% speed:speed "
        "dollars:.3g leaked without_leaks"
    )
    return table(chapter.say, chapter.say("board.title"), columns, rows)


def _leak_cells(chapter: Chapter, row: Row) -> list[Any]:
    """Return a detector's number of leaked texts, and its macro-F1 without them.

    If no detector can have leaks, both are None, so that the table drops their columns.
    """
    if all(detector["leaked_texts"] == 0 for detector in chapter.detectors):
        return [None, None]
    leaked = row["leaked_texts"]
    if leaked is None:
        return [Unknown(), None]
    return [leaked, row["macro_f1_without_leaks"] if leaked else None]


def _glossary(chapter: Chapter, leaderboard: Table | None) -> Terms:
    """Define the columns that the leaderboard shows."""
    say = chapter.say
    kind = "single" if chapter.corpus["single_label"] else "multi"
    definitions = {say("column.accuracy"): say(f"term.accuracy.{kind}")}
    for term in ("groups", "coverage", "speed", "leaked"):
        header = say(f"column.{term}")
        if leaderboard and header in leaderboard.header:
            definitions[header] = say(f"term.{term}.is")
    return Terms(definitions)


def _interval_figure(chapter: Chapter, title: str, rows: list[Row]) -> list[Figure]:
    """Return a list with the figure of macro-F1 intervals, or an empty one if there is no score."""
    scored = [row for row in rows if row["macro_f1"] is not None]
    return [Figure(title, charts.score_intervals(chapter, scored))] if scored else []


def emotion_subset_sections(chapter: Chapter) -> Iterator[Section]:
    """Yield a leaderboard for each smaller set of emotions that some detector is limited to."""
    say = chapter.say
    limited = [row for row in chapter.detectors if not row["names_all_emotions"]]
    for n, emotions in dict.fromkeys((row["n"], tuple(row["named_emotions"])) for row in limited):
        board = chapter.where("leaderboard_by_emotions", n=n, named_emotions=list(emotions))
        title = say("fewer.title", emotions=", ".join(say.emotions(emotions)))
        if n < chapter.corpus["labelled_texts"]:
            title = say("on_a_sample", detector=title, n=n)
        about = say("fewer.about")
        if chapter.corpus["single_label"]:
            about += " " + say("fewer.accuracy")
        figures = Figures(_interval_figure(chapter, title, board))
        rows = [
            [row["detector"], n, Estimate.of(row, "macro_f1"), row["accuracy"]] for row in board
        ]
        scores = table(say, title, "detector texts macro_f1 accuracy", rows)
        yield Section(title, [about, figures, scores])


def curves_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section with the best detectors' precision-recall curves, commonest emotion first."""
    if not chapter.detectors:
        return
    say = chapter.say
    max_texts = max(row["n"] for row in chapter.detectors)
    comparable = [row["detector"] for row in chapter.detectors if row["n"] == max_texts]
    drawn = comparable[: len(PALETTE)]
    with_positives = [
        row for row in chapter["thresholds"] if row["detector"] in drawn and row["prevalence"]
    ]
    with_positives.sort(key=lambda row: -row["prevalence"])
    emotions = list(dict.fromkeys(row["emotion"] for row in with_positives))
    if not emotions:
        return

    figures = []
    for emotion in emotions[:_MAX_CURVES]:
        title = say("curves.figure", emotion=say.emotion(emotion))
        figures.append(Figure(title, charts.precision_recall(chapter, emotion, drawn), small=True))
    blocks: list[Block] = [say("curves.about"), Figures(figures[:_MAX_OPEN_CURVES])]
    collapsed = figures[_MAX_OPEN_CURVES:]
    if collapsed:
        title = say("collapsed.more_emotions", count=len(collapsed))
        blocks.append(Collapsible(title, [Figures(collapsed)]))

    without_room = comparable[len(drawn) :] + say.emotions(emotions[_MAX_CURVES:])
    if without_room:
        blocks.append(say("curves.no_room", names=without_room))
    on_fewer_texts = [row["detector"] for row in chapter.detectors if row["n"] < max_texts]
    if on_fewer_texts:
        blocks.append(say("curves.fewer", names=on_fewer_texts))
    if max_texts > chapter.corpus["max_sampled_texts"]:
        blocks.append(say("curves.sample", count=chapter.corpus["max_sampled_texts"]))
    yield Section(say("curves.title"), blocks)


def confusion_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section with a single-label corpus's confusion matrices, the best detector's open."""
    say = chapter.say
    matrices = []
    for entry in chapter.detectors:
        rows = chapter.where("confusion_matrices", detector=entry["detector"])
        if rows:
            matrices.append(_confusion_matrix(chapter, entry["detector"], rows))
    if not matrices:
        return
    first, *others = matrices
    collapsed = Collapsible(say("collapsed.more_detectors", count=len(others)), others)
    yield Section(say("confusion.title"), [say("confusion.about"), first, collapsed])


def _confusion_matrix(chapter: Chapter, detector: str, rows: list[Row]) -> Table:
    """Tabulate how each gold label's texts are shared out among the detector's top choices."""
    say = chapter.say
    counts = {(row["gold"], row["predicted"]): row["texts"] for row in rows}
    totals: dict[str, float] = defaultdict(float)
    for (gold, _), texts in counts.items():
        totals[gold] += texts
    gold_labels = sorted(totals, key=say.emotion)
    # The choices that no text has as its label follow, and "no emotion" comes last.
    other_choices = {choice for _, choice in counts} - set(gold_labels)
    choices = gold_labels + sorted(other_choices, key=lambda choice: (not choice, choice))
    cells = {}
    for gold in gold_labels:
        for choice in choices:
            column = say.emotion(choice) if choice else say("no_emotion")
            cells[say.emotion(gold), column] = counts.get((gold, choice), 0) / totals[gold]
    title = say("confusion.table", detector=chapter.label(detector))
    return grid(title, say("column.label"), cells, ".0%")
