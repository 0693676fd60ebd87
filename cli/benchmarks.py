"""Commands that fill the leaderboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import UserError
from .common import CorpusName, Detectors, Dollars, DryRun, LeastCoverage, Limit, Tokens, spending

if TYPE_CHECKING:
    from ..benchmarking.result import BenchmarkResult

app = typer.Typer()


@app.command()
def demo() -> None:
    """Run the whole pipeline on a small model-written, model-labelled sample."""
    run("demo")
    run("demo-measure")
    print("The demo's texts are model-written and model-labelled: its figures are not results.")
    print("Try a query:")
    print("""  affectbench sql "SELECT emotion, detector, f1 FROM emotion_metrics""", end=" ")
    print("""WHERE corpus = 'demo' ORDER BY emotion, f1 DESC\"""")
    print("Then benchmark the CPU detectors on a real corpus:\n  affectbench run quickstart")


@app.command()
def run(
    study: Annotated[str, typer.Argument(help="A catalog name or a YAML file.")],
    detectors: Detectors = None,
    limit: Limit = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Run a study. --detector replaces its own detectors."""
    from ..studies.spec import study_spec
    from .measuring import show
    from .tables import say

    if own := study_spec(study).budget:
        budget = own.dollars if budget is None else budget
        token_budget = own.tokens if token_budget is None else token_budget
        dry_run = dry_run or own.dry_run
    with spending(budget, token_budget, dry_run) as session:
        from .. import flows

        with leaderboards() as shown:
            outcome = flows.study(study, detectors, limit, session=session)
            shown += [] if dry_run else outcome.results
        for each in outcome.measuring:
            show(each)
        for name, why in outcome.left_out.items():
            say(f"Left out {name}: {why}")
        if outcome.report:
            say(f"Report: {outcome.report.as_uri()}\n")


@app.command()
def benchmark(
    corpus: CorpusName,
    detectors: Detectors = None,
    limit: Limit = None,
    prompt: Annotated[
        list[str] | None,
        typer.Option(
            help="For LLMs: multi-label, basic, mask, percent, numeric or inverse; repeatable."
        ),
    ] = None,
    replicates: Annotated[int, typer.Option(min=1, help="Runs of each LLM, with other seeds.")] = 1,
    grouping: Annotated[str | None, typer.Option(help="6, 3 or 2 classes, or a YAML spec.")] = None,
    least_coverage: LeastCoverage = 0.5,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Score detectors on a corpus, beside the baselines."""
    from ..detection.request import Variants
    from ..models.registry import detector_spec, is_built_in_or_path

    if not detectors:
        raise UserError("Name a detector with --detector. `affectbench list detectors` has them.")
    for reference in filter(is_built_in_or_path, detectors):
        detector_spec(reference)  # A typing mistake should not have to wait for the servers.
    variants = Variants(prompts=tuple(prompt or ()), replicates=replicates)
    with spending(budget, token_budget, dry_run) as session, leaderboards() as shown:
        from .. import flows

        result = flows.benchmark(
            corpus,
            detectors,
            limit,
            grouping,
            variants,
            least_coverage=least_coverage,
            session=session,
        )
        shown += [] if dry_run else [result]


@contextmanager
def leaderboards() -> Iterator[list["BenchmarkResult"]]:
    """Prints the results that are put into the list or, if some detectors fail, those of the rest."""
    from ..benchmarking.result import Incomplete

    results: list[BenchmarkResult] = []
    try:
        yield results
    except Incomplete as incomplete:
        _print_leaderboards(incomplete.results)
        raise
    _print_leaderboards(results)


def _print_leaderboards(results: list["BenchmarkResult"]) -> None:
    from ..benchmarking.summary import summaries
    from .tables import print_table, say

    for summary in summaries(results):
        say(f"\n{summary.title}\n")
        for title, rows in [("", summary.rows), *summary.subsets.items()]:
            if title:
                say(f"\n{title}\n")
            if rows:
                print_table(list(rows[0]), [list(row.values()) for row in rows])
        say("\n" + "\n".join([*summary.notes, ""]))
