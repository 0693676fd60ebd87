"""Printing what a flow returns. A result that has no function here is printed as a string."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..annotation.request import AddLabelsRequest, SampleRequest
from ..annotation.results import AddLabelsResult, SampleResult
from ..benchmarking.request import (
    BenchmarkRequest,
    CompareTranslationsRequest,
    ImportPredictionsRequest,
)
from ..benchmarking.result import BenchmarkResult, Incomplete
from ..core.requests import Request
from ..core.wording import COUNTING_NOTE
from ..corpora.request import IngestRequest
from ..detection.request import DistillRequest, ExplainRequest, ExportRequest, PredictRequest
from ..frames.request import FrameFlowRequest
from ..measurement.request import MeasureRequest
from ..measurement.result import MeasureResult
from ..studies.request import StudyRequest
from .tables import ends, print_records, print_table, say

if TYPE_CHECKING:
    from ..studies.result import StudyResult

_SHOWN_CHARACTERS = 120


@singledispatch
def print_result(request: Request, result: Any) -> None:
    """Print the result of the flow that this request is for."""
    if result is not None:
        say(str(result))


@contextmanager
def printing_partial_results() -> Iterator[None]:
    """If some detectors fail, print the leaderboard of the others before the error."""
    try:
        yield
    except Incomplete as incomplete:
        _print_leaderboards(incomplete.results)
        raise


@print_result.register(IngestRequest)
def _print_health(request: Request, version: Any) -> None:
    from ..validation.health import health_summary

    health = health_summary(version)
    say("\n".join(health.opening))
    if health.labels:
        say()
        print_records(health.labels)
    say("\n" + "\n".join(health.facts))


@print_result.register(BenchmarkRequest)
@print_result.register(ImportPredictionsRequest)
def _print_benchmark(request: Request, result: BenchmarkResult) -> None:
    if not request.llm_budget().dry_run:
        _print_leaderboards([result])


def _print_leaderboards(results: list[BenchmarkResult]) -> None:
    from ..benchmarking.summary import summaries

    for summary in summaries(results):
        say(f"\n{summary.title}\n")
        print_records(summary.rows)
        for title, rows in summary.subsets.items():
            say(f"\n{title}\n")
            print_records(rows)
        say("\n" + "\n".join([*summary.notes, ""]))


@print_result.register(SampleRequest)
@print_result.register(AddLabelsRequest)
@print_result.register(MeasureRequest)
def _print_measuring(
    request: Request, result: SampleResult | AddLabelsResult | MeasureResult | None
) -> None:
    if isinstance(result, SampleResult):
        rows = [row | {"text": row["text"][:_SHOWN_CHARACTERS]} for row in result.doubted]
        _print_section("", rows, result.said)
    elif isinstance(result, AddLabelsResult):
        _print_section("", [], result.said)
        _print_section("", result.agreement, [])
    elif result:
        from ..report.share_summary import sections

        for section in sections(result):
            _print_section(section.title, section.rows, section.notes)


def _print_section(title: str, rows: Sequence[dict[str, Any]], notes: Sequence[str]) -> None:
    if title:
        say(f"{title}\n")
    if rows:
        print_records(rows)
        say()
    if notes:
        say("\n".join([*notes, ""]))


@print_result.register(StudyRequest)
def _print_study(request: Request, outcome: "StudyResult") -> None:
    if not request.llm_budget().dry_run:
        _print_leaderboards(outcome.results)
    for result in outcome.measuring:
        _print_measuring(request, result)
    for name, reason in outcome.left_out.items():
        say(f"Left out {name}: {reason}")
    if outcome.report:
        say(f"Report: {outcome.report.as_uri()}\n")


@print_result.register(PredictRequest)
def _print_labelled(request: PredictRequest, rows: int) -> None:
    say(f"Wrote {rows:,} rows to {request.output}")
    say(COUNTING_NOTE)


@print_result.register(ExportRequest)
def _print_export(request: Request, folder: Path) -> None:
    say(f"Wrote {folder}. Before you share it, read its card: {folder / 'README.md'}")


@print_result.register(DistillRequest)
def _print_student(request: DistillRequest, result: BenchmarkResult | None) -> None:
    if request.llm_budget().dry_run:
        return
    message = f"{request.name} is a detector now: give it to any command's --detector."
    if result:
        _print_leaderboards([result])
    else:
        message += " It is not scored: there are no labels."
    say(message)


@print_result.register(ExplainRequest)
def _print_explanation(request: Request, explanation: Any) -> None:
    columns = ["emotion", "score", "predicted", "words"]
    if explanation.prompt:
        say(f"Prompt:\n{explanation.prompt}\n\nRaw answer:\n{explanation.answer}\n")
        columns.remove("words")
    by_score = sorted(explanation.rows, key=lambda row: -(row[1] or 0))
    print_table(columns, [row[: len(columns)] for row in by_score])
    if explanation.status != "ok":
        say(f"\nStatus: {explanation.status}")


@print_result.register(CompareTranslationsRequest)
def _print_comparison(request: CompareTranslationsRequest, result: tuple[int, list[Any]]) -> None:
    shared, differences = result
    compared = f"{request.detector} on {request.corpus_a} minus on {request.corpus_b}"
    say(f"{compared}, {shared:,} shared texts\n")
    rows = [
        (each.metric, each.difference, *ends(each.low, each.high), f"{each.p_uncorrected:.3g}")
        for each in differences
    ]
    print_table(["metric", "difference", "low", "high", "p"], rows)


@print_result.register(FrameFlowRequest)
def _print_frames(request: Request, frames: Sequence[Any]) -> None:
    from ..tasks.frames import profiles

    links = "with" if frames[0].used_wordnet else "without"
    say(f"The frame of '{frames[0].word}', {links} synonym links\n")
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
    say("\nEmotion z-scores\n")
    print_records(profiles(frames))
