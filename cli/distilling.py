"""The command that makes a fast detector out of a slow one."""

from typing import Annotated

import typer

from .benchmarks import leaderboards
from .common import Dollars, DryRun, Tokens, spending

app = typer.Typer()


@app.command()
def distill(
    teacher: Annotated[str, typer.Argument(help="A catalog name, a YAML spec or an export.")],
    on: Annotated[str, typer.Option(metavar="CORPUS", help="Has the unlabelled texts.")],
    name: Annotated[str, typer.Option(help="The student's name.")],
    student: Annotated[
        str, typer.Option(metavar="KIND", help="student, or the slower and closer student-minilm.")
    ] = "student",
    size: Annotated[
        int | None, typer.Option(min=1, help="How many texts the teacher labels. Default: 10,000.")
    ] = None,
    share: Annotated[
        float | None, typer.Option(help="Or which share of the unlabelled texts, as in 0.1.")
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CORPUS", help="Another corpus with labels to learn from; repeatable."
        ),
    ] = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Train a fast detector on what a slow one says about your texts."""
    if share is not None and not 0 < share <= 1:
        raise typer.BadParameter("must be above 0, and at most 1", param_hint="--share")
    with spending(budget, token_budget, dry_run) as session, leaderboards() as shown:
        from .. import flows

        result = flows.distill(teacher, on, name, student, size, share, trained_on, session=session)
        shown += filter(None, [result])
    if not dry_run:
        unscored = " It is not scored: there are no labels." * (not result)
        print(f"{name} is a detector now: give it to any command's --detector.{unscored}")
