"""Printing what a flow returns. A result that has no function here is printed as a string."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..annotation.request import AddLabelsRequest, AnnotateRequest, SampleRequest
from ..annotation.results import AddLabelsResult, AnnotateResult, SampleResult
from ..benchmarking.request import (
    BenchmarkRequest,
    CompareTranslationsRequest,
    ImportPredictionsRequest,
)
from ..benchmarking.result import BenchmarkResult, IncompleteBenchmark
from ..core.requests import Request
from ..core.wording import COUNTING_NOTE
from ..corpora.request import IngestRequest
from ..detection.request import DistillRequest, ExplainRequest, ExportRequest, PredictRequest
from ..frames.request import FrameRequest
from ..measurement.request import MeasureRequest
from ..measurement.result import MeasureResult
from ..studies.request import StudyRequest
from ..workspace.files import shown_path
from .links import print_new_links
from .tables import interval_cells, print_line, print_records, print_table

if TYPE_CHECKING:
    from ..studies.result import StudyResult

_MAX_TEXT_CHARACTERS = 120


@singledispatch
def print_result(request: Request, result: Any) -> None:
    """Print the result of the flow that this request is for."""
    if result is not None:
        print_line(shown_path(result) if isinstance(result, Path) else str(result))


@contextmanager
def printing_partial_results() -> Iterator[None]:
    """If some detectors fail, print the leaderboard of the others before the error."""
    try:
        yield
    except IncompleteBenchmark as incomplete:
        _print_leaderboards(incomplete.results)
        raise


@print_result.register(IngestRequest)
def _print_health(request: Request, version: Any) -> None:
    from ..validation.health import health_summary

    health = health_summary(version)
    print_line("\n".join(health.opening))
    if health.labels:
        print_line()
        print_records(health.labels)
    print_line("\n" + "\n".join(health.facts))


@print_result.register(BenchmarkRequest)
@print_result.register(ImportPredictionsRequest)
def _print_benchmark(request: Request, result: BenchmarkResult) -> None:
    if not request.llm_budget().dry_run:
        _print_leaderboards([result])


def _print_leaderboards(results: list[BenchmarkResult]) -> None:
    from ..benchmarking.summary import summarise_leaderboards

    for summary in summarise_leaderboards(results):
        print_line(f"\n{summary.title}\n")
        print_records(summary.rows)
        for title, rows in summary.subsets.items():
            print_line(f"\n{title}\n")
            print_records(rows)
        print_line("\n" + "\n".join([*summary.notes, ""]))


@print_result.register(SampleRequest)
@print_result.register(AddLabelsRequest)
@print_result.register(MeasureRequest)
def _print_measurement_step(
    request: Request, result: SampleResult | AddLabelsResult | MeasureResult | None
) -> None:
    if isinstance(result, SampleResult):
        rows = [
            row | {"text": row["text"][:_MAX_TEXT_CHARACTERS]} for row in result.doubtful_labels
        ]
        _print_section("", rows, result.messages)
    elif isinstance(result, AddLabelsResult):
        _print_section("", [], result.messages)
        _print_section("", result.agreement, [])
    elif result:
        from ..report.share_summary import summarise_measurements

        for section in summarise_measurements(result):
            _print_section(section.title, section.rows, section.notes)


@print_result.register(AnnotateRequest)
def _print_links(request: AnnotateRequest, result: AnnotateResult) -> None:
    _print_section("", [], result.messages)
    if result.draw_ids:
        print_new_links(result.draw_ids, request.days)


def _print_section(title: str, rows: Sequence[dict[str, Any]], notes: Sequence[str]) -> None:
    """Print those of a title, a table and notes that are not empty, each followed by a blank line."""
    if title:
        print_line(f"{title}\n")
    if rows:
        print_records(rows)
        print_line()
    if notes:
        print_line("\n".join([*notes, ""]))


@print_result.register(StudyRequest)
def _print_study(request: Request, study: "StudyResult") -> None:
    if not request.llm_budget().dry_run:
        _print_leaderboards(study.results)
    for result in study.measuring:
        _print_measurement_step(request, result)
    for name, reason in study.left_out.items():
        print_line(f"Left out {name}: {reason}")
    if study.report:
        print_line(f"Report: {study.report.as_uri()}\n")


@print_result.register(PredictRequest)
def _print_predictions(request: PredictRequest, rows: int) -> None:
    if request.to_table:
        print_line(f"Wrote {rows:,} new or changed rows to the table {request.to_table}")
    else:
        print_line(f"Wrote {rows:,} rows to {request.output}")
    print_line(COUNTING_NOTE)


@print_result.register(ExportRequest)
def _print_export(request: Request, folder: Path) -> None:
    name = shown_path(folder)
    print_line(f"Wrote {name}. Before you share it, read its card: {name}/README.md")


@print_result.register(DistillRequest)
def _print_student(request: DistillRequest, result: BenchmarkResult | None) -> None:
    if request.llm_budget().dry_run:
        return
    message = f"{request.name} is a detector now: give it to any command's --detector."
    if result:
        _print_leaderboards([result])
    else:
        message += " It is not scored: there are no labels."
    print_line(message)


@print_result.register(ExplainRequest)
def _print_explanation(request: Request, explanation: Any) -> None:
    columns = ["emotion", "score", "predicted", "words"]
    if explanation.prompt:
        print_line(f"Prompt:\n{explanation.prompt}\n\nRaw answer:\n{explanation.answer}\n")
        columns.remove("words")
    by_score = sorted(explanation.rows, key=lambda row: -(row[1] or 0))
    print_table(columns, [row[: len(columns)] for row in by_score])
    if explanation.status != "ok":
        print_line(f"\nStatus: {explanation.status}")


@print_result.register(CompareTranslationsRequest)
def _print_comparison(request: CompareTranslationsRequest, result: tuple[int, list[Any]]) -> None:
    shared_texts, differences = result
    compared = f"{request.detector} on {request.corpus_a} minus on {request.corpus_b}"
    print_line(f"{compared}, {shared_texts:,} shared texts\n")
    rows = []
    for test in differences:
        interval = interval_cells(test.low, test.high)
        rows.append((test.metric, test.difference, *interval, f"{test.p_uncorrected:.3g}"))
    print_table(["metric", "difference", "low", "high", "p"], rows)


@print_result.register(FrameRequest)
def _print_frames(request: Request, frames: Sequence[Any]) -> None:
    from ..frames.corpus_frames import z_score_table

    links = "with" if frames[0].used_wordnet else "without"
    print_line(f"The frame of '{frames[0].word}', {links} synonym links\n")
    print_records(
        [
            {
                "group": frame.value,
                "texts": frame.texts,
                "with the word": frame.texts_with_word,
                "words": frame.nodes,
                "links": frame.links,
                "negative links": frame.negative_link_share,
                "positive links": frame.positive_link_share,
            }
            for frame in frames
        ]
    )
    print_line("\nEmotion z-scores\n")
    print_records(z_score_table(frames))
