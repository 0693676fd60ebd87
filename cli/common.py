"""Options and set-up that several commands share."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..jobs.sessions import Session

Detectors = Annotated[
    list[str] | None,
    typer.Option(
        "--detector",
        "-d",
        metavar="NAME",
        help="A catalog name or a YAML spec; repeat it for more. Change a field with NAME,key=value.",
    ),
]
Limit = Annotated[
    int | None,
    typer.Option(
        min=1, help="Use only a fixed random sample of this many texts, labelled ones if any."
    ),
]
Dollars = Annotated[
    float | None,
    typer.Option("--budget", help="Stop before LLM requests cost more dollars than this."),
]
Tokens = Annotated[
    int | None,
    typer.Option("--token-budget", help="Stop before LLM requests use more tokens than this."),
]
LeastCoverage = Annotated[
    float,
    typer.Option(
        min=0, max=1, help="Reject a detector with answers for a smaller share of the texts."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only count the LLM requests still to do.")]
TrainedOn = Annotated[
    str | None, typer.Option(help="The corpus to learn from, or to take the labels from.")
]
CorpusName = Annotated[str, typer.Argument(help="A stored corpus, a catalog name or a YAML spec.")]


def printable(text: str) -> str:
    """Users' texts must not reach the terminal as escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def connect_prefect() -> None:
    """Call it before importing the flows."""
    from ..deployments.server import connect

    connect()
    # Prefect's log of each task goes to its UI. The terminal gets our notices and errors.
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    os.environ["PREFECT_LOGGING_INTERNAL_LEVEL"] = "CRITICAL"
    os.environ["PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL"] = "CRITICAL"


@contextmanager
def spending(dollars: float | None, tokens: int | None, dry_run: bool) -> Iterator["Session"]:
    """Connects to Prefect, and yields the session that holds a flow to the budget."""
    from ..core.llm_specs import Budget
    from ..core.specs import validated

    budget = validated(Budget, {"dollars": dollars, "tokens": tokens, "dry_run": dry_run}, "Budget")
    connect_prefect()
    from ..jobs.sessions import llm_session

    with llm_session(budget) as session:
        yield session
    if dry_run:
        print(f"Still to do: {session.usage}.")
