"""Tasks that add corpus health and leaderboards to a run's summary."""

from ..benchmarking.result import BenchmarkResult
from ..benchmarking.summary import changes_since, summarise_leaderboards
from ..corpora.queries.versions import CorpusVersion, get_version
from ..runs.decorators import task
from ..runs.run import Run
from ..validation.health import health_summary


@task("show the health of {version.corpus}")
def show_health(version: CorpusVersion, run: Run) -> None:
    """Add a corpus's label balance, duplicates and split overlap to the run's summary."""
    health = health_summary(version)
    heading = f"Health of {version.corpus}"
    run.summary.add(heading, *health.opening, rows=health.labels)
    run.summary.add(heading, *health.facts)


@task("show the leaderboard")
def show_leaderboards(results: list[BenchmarkResult], run: Run) -> None:
    """Add the leaderboards, and how this run changed their scores, to the run's summary."""
    for summary in summarise_leaderboards(results):
        heading = f"Leaderboard of {summary.title}"
        run.summary.add(heading, rows=summary.rows)
        for title, rows in summary.subsets.items():
            run.summary.add(heading, title, rows=rows)
        run.summary.add(heading, *summary.notes)
    for version_id in dict.fromkeys(result.version_id for result in results):
        _show_changes(get_version(version_id), run)


def _show_changes(version: CorpusVersion, run: Run) -> None:
    heading = f"Change on {version.corpus} since last time"
    rows = changes_since(version.id, run.started_at)
    if rows:
        caption = "Macro-F1 against each detector's result before."
    else:
        caption = "No new result has an earlier one."
    run.summary.add(heading, caption, rows=rows)
