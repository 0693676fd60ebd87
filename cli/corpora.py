"""Commands that read and write users' files."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.errors import WouldDetachLabels
from ..core.wording import printable
from . import files
from .benchmarks import leaderboards
from .common import (
    Detector,
    Dollars,
    LeastCoverage,
    Tokens,
    TrainedOn,
    connect_prefect,
    is_confirmed,
    spending,
)

if TYPE_CHECKING:
    from ..corpora.queries.versions import CorpusVersion

app = typer.Typer()


@app.command()
@files.with_flags(files.READING | files.LABELS | files.ANNOTATIONS | files.CORPUS)
def ingest(
    sources: Annotated[
        list[str],
        typer.Argument(help="Files, a pattern, a YAML spec, or a built-in or stored name."),
    ],
    name: Annotated[
        str | None, typer.Option(help="The corpus's name. Default: the file's, or the folder's.")
    ] = None,
    language: files.Language = None,
    detach_labels: Annotated[
        bool,
        typer.Option(
            "--detach-labels",
            "--yes",
            "-y",
            help="Store it even if texts with added labels are gone.",
        ),
    ] = False,
    *,
    fields: dict[str, Any],
) -> None:
    """Store and validate a corpus, and show its health."""
    from ..corpora.references import spec_to_ingest

    given = fields | {
        key: value for key, value in (("name", name), ("language", language)) if value
    }
    spec = spec_to_ingest(sources, given)
    connect_prefect()
    from .. import flows

    try:
        version = flows.ingest(spec, detach_labels=detach_labels)
    except WouldDetachLabels as refusal:
        # A script's input is not an answer, and may never end.
        if not sys.stdin.isatty() or not is_confirmed(f"{refusal.loss}\nStore it?"):
            raise
        version = flows.ingest(spec, detach_labels=True)
    _print_health(version)


def _print_health(version: "CorpusVersion") -> None:
    from ..validation.health import health_summary
    from .tables import print_table, say

    health = health_summary(version)
    say("\n".join(health.opening))
    if health.labels:
        say()
        print_table(list(health.labels[0]), [list(row.values()) for row in health.labels])
    say("\n" + "\n".join(health.facts))


@app.command()
@files.with_flags(files.READING | files.LABELS)
def import_predictions(
    file: str,
    corpus: Annotated[str, typer.Option(help="The corpus that the predictions are about.")],
    detector: Annotated[str, typer.Option(help="The name to show them under.")],
    match_by: Annotated[
        Literal["auto", "id", "text"],
        typer.Option(help="By default an id counts only where the texts agree."),
    ] = "auto",
    threshold: Annotated[
        float | None, typer.Option(help="Present from this score. Default: 0.5.")
    ] = None,
    training_corpora: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="What the system learned from, to count leaks; '' for nothing."
        ),
    ] = None,
    least_coverage: LeastCoverage = 0.5,
    *,
    fields: dict[str, Any],
) -> None:
    """Put an outside system's labels or scores on the leaderboard."""
    source, layout = files.file_and_layout(file, fields)
    connect_prefect()
    from .. import flows

    declared = None if training_corpora is None else files.listed(training_corpora)
    with leaderboards() as shown:
        shown.append(
            flows.import_predictions(
                source, corpus, detector, layout, threshold, declared, least_coverage, match_by
            )
        )


@app.command()
@files.with_flags(files.READING | {"emotions": files.LABELS["emotions"]})
def predict(
    file: str,
    detector: Detector,
    output: Annotated[
        str, typer.Option("--output", "-o", help="A .csv, .xlsx, .jsonl or .parquet file.")
    ],
    trained_on: TrainedOn = None,
    language: files.Language = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
    *,
    fields: dict[str, Any],
) -> None:
    """Label a file: its rows in order, with labels and scores added."""
    source, layout = files.file_and_layout(file, fields)
    language = files.checked_language(language)
    with spending(budget, token_budget, dry_run=False) as session:
        from .. import flows
        from ..core.wording import COUNTING_NOTE

        rows = flows.predict(
            source, detector, output, trained_on, language, layout, session=session
        )
        print(f"Wrote {rows:,} rows to {output}")
        print(COUNTING_NOTE)


@app.command()
def export(
    detector: Annotated[str, typer.Argument(help="A catalog name or a YAML spec.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The folder to write.")],
    trained_on: TrainedOn = None,
    language: files.Language = None,
) -> None:
    """Write a detector into a folder that works anywhere, with a card of its scores."""
    language = files.checked_language(language)
    connect_prefect()
    from .. import flows

    folder = flows.export(detector, output, trained_on, language)
    print(printable(f"Wrote {folder}. Before you share it, read its card: {folder / 'README.md'}"))
