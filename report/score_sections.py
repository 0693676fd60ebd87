"""The sections on detectors' results. Each yields nothing when it has no data."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..core.study_spec import BASELINES
from ..core.wording import GROUPING_NOTE, board_notes, listed
from . import charts
from .blocks import Figure, Frames, Section, frame_table, table, with_interval

_MOST_FIGURES = 8
_PROMPTS = ("basic", "mask", "percent", "numeric", "inverse", "multi-label")


def _detectors(frames: Frames) -> list[str]:
    return [name for name in frames["leaderboard"]["detector"] if name not in BASELINES]


def leaderboard(frames: Frames) -> Iterator[Section]:
    if not (everyone := frames["leaderboard"].to_dicts()):
        return
    board = [row for row in everyone if row["names_all_emotions"]]
    figures = _interval_figure("Macro-F1 and its 95% interval", board)
    timed = [
        r for r in board if r["rank"] and r["texts_per_second"] and r["detector"] not in BASELINES
    ]
    if len(timed) > 1:
        figures.append(Figure("Quality against speed", charts.quality_against_speed(timed)))
    header = [
        "rank",
        "detector",
        "texts",
        "groups",
        "macro-F1",
        "accuracy",
        "coverage",
        "texts a second",
        "$ for 1,000",
        "leaked texts",
        "macro-F1 without them",
    ]
    rows = [
        [
            *(r["rank"], r["detector"], f"{r['n']:,}{' (sample)' * r['sampled']}"),
            r["groups"],
            *(with_interval(r, "macro_f1"), r["accuracy"], f"{r['coverage']:.1%}"),
            None if r["detector"] in BASELINES else r["texts_per_second"],
            _price(r),
            *_leaks(r),
        ]
        for r in board
    ]
    about = (
        "Macro-F1 is the mean of each emotion's F1. A filled dot is tied with the best. "
        "The baselines ignore the text. Accuracy flatters "
        "a detector that says nothing, because most emotions are absent from most texts."
    )
    notes = board_notes(everyone, frames["corpus"]["single_label"][0])
    notes += [GROUPING_NOTE] * frames["corpus"]["is_grouping"][0]
    yield Section(
        "Leaderboard", " ".join([about, *notes]), figures, table("Leaderboard", header, rows)
    )


def _interval_figure(title: str, rows: list[dict[str, Any]]) -> list[Figure]:
    scored = [row for row in rows if row["macro_f1"] is not None]
    return [Figure(title, charts.intervals(scored))] if scored else []


def _price(row: dict[str, Any]) -> float | str | None:
    is_unknown = row["dollars_per_1000_texts"] is None and row["tokens_per_text"] is not None
    return "unknown" if is_unknown else row["dollars_per_1000_texts"]


def _leaks(row: dict[str, Any]) -> tuple[int | str | None, float | None]:
    if row["leaked_texts"] is None:
        return "unknown", None
    return (
        (row["leaked_texts"], row["macro_f1_without_leaks"])
        if row["leaked_texts"]
        else (None, None)
    )


def fewer_emotions(frames: Frames) -> Iterator[Section]:
    board = frames["leaderboard"].to_dicts()
    narrow = ((r["n"], tuple(r["named_emotions"])) for r in board if not r["names_all_emotions"])
    for n, emotions in dict.fromkeys(narrow):
        alike = [
            row
            for row in frames["leaderboard_by_emotions"].to_dicts()
            if (row["n"], tuple(row["named_emotions"])) == (n, emotions)
        ]
        title = f"On {listed(emotions, most=30)} alone"
        rows = [[r["detector"], n, with_interval(r, "macro_f1"), r["accuracy"]] for r in alike]
        yield Section(
            title,
            "A detector names only these emotions, so here every other is scored on them too.",
            _interval_figure(f"Macro-F1 {title[0].lower()}{title[1:]}", alike),
            table(title, ["detector", "texts", "macro-F1", "accuracy"], rows),
        )


def emotions(frames: Frames) -> Iterator[Section]:
    if not len(metrics := frames["emotion_metrics"]):
        return
    detectors = [*_detectors(frames), *({"prior"} & set(metrics["detector"]))]
    cells = {(row["emotion"], row["detector"]): row for row in metrics.to_dicts()}
    rows = [
        [
            emotion,
            metric,
            *(
                with_interval(cells[emotion, d], metric, 2) if (emotion, d) in cells else None
                for d in detectors
            ),
        ]
        for emotion in sorted(set(metrics["emotion"]))
        for metric in ("accuracy", "precision", "recall", "f1")
    ]
    figures, curves = [], frames["curves"]
    for emotion, share in (
        frames["label_balance"].sort("present", descending=True).select("emotion", "share").rows()
    ):
        if (
            len(curves)
            and len(figures) < _MOST_FIGURES
            and len(points := curves.filter(emotion=emotion))
        ):
            figures.append(
                Figure(
                    f"Curves for {emotion}",
                    charts.precision_recall(points, _detectors(frames), share),
                    small=True,
                )
            )
    about = (
        "The curves show the precision and recall of the best detectors at every threshold. "
        "The table gives each figure with its 95% interval."
    )
    yield Section(
        "Each emotion",
        about,
        figures,
        table("Scores by emotion", ["emotion", "score", *detectors], rows),
    )


def confusion(frames: Frames) -> Iterator[Section]:
    if not len(cells := frames["confusion_matrices"]) or not _detectors(frames):
        return
    order = sorted(set(cells["gold"]))
    shares = cells.with_columns(
        pl.col("predicted").cast(pl.String).fill_null("(none)"),
        share=pl.col("texts") / pl.col("texts").sum().over("detector", "gold"),
    )
    figures = [
        Figure(name, charts.heatmap(part, "gold", "predicted", "share", order), small=True)
        for name in _detectors(frames)[:_MOST_FIGURES]
        if len(part := shares.filter(detector=name))
    ]
    yield Section(
        "Confusion",
        "For each gold label, the share of its texts that got each top choice.",
        figures,
    )


def prompts(frames: Frames) -> Iterator[Section]:
    grid = frames["prompt_grid"]
    if len(grid) and grid.select("prompt", "grouping").n_unique() > 1:
        scores = grid.filter(metric="macro_f1").drop_nulls("value").sort("llm", "classes", "prompt")
        figures = [
            Figure(
                f"Macro-F1 of {llm}",
                charts.heatmap(part, "prompt", "grouping", "value", _PROMPTS),
                small=True,
            )
            for (llm,), part in scores.group_by("llm", maintain_order=True)
        ]
        tables = frame_table(
            "Macro-F1 by prompt and grouping",
            scores,
            "llm",
            "prompt",
            "grouping",
            "n",
            "coverage",
            "value",
        )
        yield Section(
            "Prompts and groupings",
            "Fewer classes make the task easier, so compare within a column.",
            figures,
            tables,
        )


def fingerprints(frames: Frames) -> Iterator[Section]:
    if len(cells := frames["fingerprints"]) and _detectors(frames):
        figures = [
            Figure(name, charts.heatmap(part, "intended", "detected", "share"))
            for name in _detectors(frames)[:_MOST_FIGURES]
            if len(part := cells.filter(detector=name))
        ]
        gaps = frame_table(
            "Macro-F1 here minus on human-labelled texts",
            frames["fingerprint_gaps"],
            "detector",
            "human_corpus",
            "difference",
        )
        about = (
            f"Texts that {cells['generator'][0]} wrote for each emotion, "
            "and the share in which each detector finds each emotion."
        )
        yield Section("Fingerprints", about, figures, gaps)


def translations(frames: Frames) -> Iterator[Section]:
    columns = ("corpus_b", "detector", "metric", "n", "difference", "low", "high", "p_uncorrected")
    if tables := frame_table(
        "This corpus minus the other", frames["translation_comparisons"], *columns
    ):
        yield Section(
            "Translations compared",
            "Paired tests on the texts that both translations hold.",
            tables=tables,
        )


def replication(frames: Frames) -> Iterator[Section]:
    if len(cells := frames["replication"]):
        columns = ("detector", "emotion", "metric", "published", "ours", "difference", "sampled")
        tables = frame_table(
            "Ours and theirs", cells.sort("detector", "emotion", "metric"), *columns
        )
        sources = ", ".join(sorted(set(cells["reported_by"])))
        about = f"The published figures are those of {sources}, and were not measured here."
        yield Section(
            "Beside the published figures",
            about,
            [Figure("Points on the line agree.", charts.ours_against_published(cells))],
            tables,
        )


def errors(frames: Frames) -> Iterator[Section]:
    if rows := frames["errors"].to_dicts():
        yield Section(
            "Errors", "Each detector's most confident mistakes for each emotion.", errors=rows
        )
