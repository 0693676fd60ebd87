"""Options and set-up that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.wording import printable

if TYPE_CHECKING:
    from ..runs.llm_session import LlmSession

Detectors = Annotated[
    list[str] | None,
    typer.Option(
        "--detector",
        "-d",
        metavar="NAME",
        help="A catalog name, a YAML spec or an export; repeatable. Change a field with NAME,key=value.",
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
    list[str] | None,
    typer.Option(
        metavar="CORPUS", help="A corpus to learn from, or to take the labels from; repeatable."
    ),
]
Detector = Annotated[
    str, typer.Option("--detector", "-d", help="A catalog name, a YAML spec or an export.")
]
CorpusName = Annotated[str, typer.Argument(help="A stored corpus, a catalog name or a YAML spec.")]


def is_confirmed(question: str) -> bool:
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def connect_prefect() -> None:
    """Call it before importing the flows."""
    from ..deployments.server import connect_quietly

    connect_quietly()


@contextmanager
def spending(dollars: float | None, tokens: int | None, dry_run: bool) -> Iterator["LlmSession"]:
    """Connects to Prefect, and yields the session that holds a flow to the budget."""
    from ..core.requests import Budget
    from ..core.specs import validate_spec

    budget = validate_spec(
        Budget, {"dollars": dollars, "tokens": tokens, "dry_run": dry_run}, "Budget"
    )
    connect_prefect()
    from ..runs.llm_session import llm_session

    with llm_session(budget) as session:
        yield session
    if dry_run:
        print(f"Still to do: {session.usage}.")
