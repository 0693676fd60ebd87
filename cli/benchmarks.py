"""Commands that fill the leaderboard."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import UserError
from .common import CorpusName, Detectors, Limit, connect_prefect

if TYPE_CHECKING:
    from ..tasks.benchmarking import Result

app = typer.Typer()


@app.command()
def demo() -> None:
    """Run the whole pipeline on a small model-written, model-labelled sample."""
    run("demo")
    print("Try a query:")
    print("""  affectbench sql "SELECT emotion, detector, f1 FROM emotion_metrics""", end=" ")
    print("""WHERE corpus = 'demo' ORDER BY emotion, f1 DESC\"""")
    print("Then benchmark the CPU detectors on a real corpus:\n  affectbench run quickstart")


@app.command()
def run(
    study: Annotated[str, typer.Argument(help="A catalog name or a YAML file.")],
    detectors: Detectors = None,
    limit: Limit = None,
) -> None:
    """Run a study. --detector replaces its own detectors."""
    from ..core.study_spec import study_spec

    study_spec(study)
    connect_prefect()
    from .. import flows

    show_results(lambda: flows.study(study, detectors, limit))


@app.command()
def benchmark(corpus: CorpusName, detectors: Detectors = None, limit: Limit = None) -> None:
    """Score detectors on a corpus, beside the baselines."""
    from ..models.registry import detector_spec

    if not detectors:
        raise UserError("Name a detector with --detector. `affectbench list detectors` has them.")
    for reference in detectors:
        detector_spec(reference)  # A typing mistake should not have to wait for the servers.
    connect_prefect()
    from .. import flows

    show_results(lambda: [flows.benchmark(corpus, detectors, limit)])


def show_results(work: Callable[[], list["Result"]]) -> None:
    """Prints the leaderboards, also when some detectors failed."""
    from ..tasks.benchmarking import Incomplete

    try:
        results = work()
    except Incomplete as incomplete:
        _print_leaderboards(incomplete.results)
        raise
    _print_leaderboards(results)


def _print_leaderboards(results: list["Result"]) -> None:
    from ..tasks.summaries import summarize
    from .tables import print_table, say

    for summary in map(summarize, results):
        say(f"\n{summary.title}\n")
        if summary.rows:
            print_table(list(summary.rows[0]), [list(row.values()) for row in summary.rows])
        say("\n" + "\n".join([*summary.notes, ""]))
