"""What goes into a run's summary."""

from ..benchmarking.notes import TOO_FEW
from ..benchmarking.queries.changes import latest_changes
from ..benchmarking.result import BenchmarkResult
from ..benchmarking.summary import summaries
from ..core.detections import BASELINES
from ..corpora.queries.versions import CorpusVersion, get_version
from ..runs.decorators import task
from ..runs.run import Run
from ..validation.health import health_summary


@task("show the health of {version.corpus}")
def show_health(version: CorpusVersion, run: Run) -> None:
    health, heading = health_summary(version), f"Health of {version.corpus}"
    run.summary.add(heading, *health.opening, rows=health.labels)
    run.summary.add(heading, *health.facts)


@task("show the leaderboard")
def show_leaderboards(results: list[BenchmarkResult], run: Run) -> None:
    for summary in summaries(results):
        heading = f"Leaderboard of {summary.title}"
        run.summary.add(heading, rows=summary.rows)
        for title, rows in summary.subsets.items():
            run.summary.add(heading, title, rows=rows)
        run.summary.add(heading, *summary.notes)
    for version_id in dict.fromkeys(result.version_id for result in results):
        _show_changes(get_version(version_id), run)


def _show_changes(version: CorpusVersion, run: Run) -> None:
    changes = [each for each in latest_changes(version.id) if each["detector"] not in BASELINES]
    rows = [
        {
            "detector": each["detector"],
            "before": each["previous_macro_f1"],
            "on version": each["previous_version"],
            "now": each["macro_f1"],
            "difference": each["difference"],
            "95% interval": TOO_FEW
            if each["low"] is None
            else f"{each['low']:.3f} to {each['high']:.3f}",
            "significant drop": "yes" if each["significant_drop"] else "no",
        }
        for each in changes
        if each["published_at"] >= run.started_at
    ]
    said = (
        "Macro-F1 against each detector's result before."
        if rows
        else "No new result has an earlier one."
    )
    run.summary.add(f"Change on {version.corpus} since last time", said, rows=rows)
