"""Commands that go from unlabelled texts to shares."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from . import files
from .common import CorpusName, Dollars, DryRun, Tokens, connect_prefect, spending

if TYPE_CHECKING:
    from ..annotation.results import AddLabelsResult, SampleResult
    from ..measurement.result import MeasureResult

app = typer.Typer()

_SHOWN_CHARACTERS = 120
By = Annotated[
    list[str] | None,
    typer.Option(metavar="ATTRIBUTE[:day|week|month|year]", help="Group the texts; repeatable."),
]
Dates = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="How to read 03/04/2024, where the column does not show it."),
]
Guide = Annotated[
    str | None,
    typer.Option(
        "--detector", "-d", help="A name, a YAML spec or an export. Default: the labels choose."
    ),
]


@app.command()
def sample(
    corpus: CorpusName,
    size: Annotated[int, typer.Option(min=1, max=100_000, help="How many texts to draw.")],
    output: Annotated[
        str,
        typer.Option("--output", "-o", help="A .xlsx or .csv sheet, or .json for Label Studio."),
    ],
    purpose: Annotated[
        Literal["estimate", "training", "review", "overlap"],
        typer.Option(
            "--for",
            help="At random, what teaches most, disputed and doubtful labels, or what others have labelled.",
        ),
    ] = "estimate",
    emotions: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Default: the last sheet's, the corpus's, or Plutchik's."),
    ] = None,
    by: By = None,
    annotators: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Deal the texts to them, with a sheet for each. Default: as last time.",
        ),
    ] = None,
    overlap: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The part that all annotators get. Default: 0.2."),
    ] = None,
    dates: Dates = None,
    detector: Guide = None,
    only_new: Annotated[
        bool,
        typer.Option("--only-new", help="Only among the texts that came since the last sheet."),
    ] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="For another random sample.")] = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
) -> None:
    """Draw texts, and write a sheet on which to label them."""
    with spending(budget, token_budget, dry_run=False) as session:
        from .. import flows

        named = files.listed(emotions)
        show(
            flows.sample(
                corpus,
                size,
                output,
                purpose,
                named,
                by or [],
                dates,
                detector,
                only_new,
                seed,
                annotators=files.listed(annotators),
                overlap=overlap,
                session=session,
            )
        )


@app.command("add-labels")
@files.with_flags(files.READING | files.LABELS | files.ANNOTATIONS)
def add_labels(
    file: Annotated[str, typer.Argument(metavar="SHEET")],
    corpus: Annotated[str, typer.Option(help="The corpus that it was drawn from.")],
    annotator: Annotated[str | None, typer.Option(metavar="NAME", help="Who filled it.")] = None,
    label_origin: Annotated[
        Literal["human", "model", "unstated"], typer.Option(help="Who gave the labels.")
    ] = "unstated",
    review: Annotated[
        bool | None,
        typer.Option(
            "--review/--no-review",
            help="Whether it overrules the votes. Default: if it was drawn --for review.",
        ),
    ] = None,
    undo_corrections: Annotated[
        bool | None,
        typer.Option(
            "--undo-corrections/--keep-corrections",
            help="Whether an old sheet's answers replace later corrections.",
        ),
    ] = None,
    reassign: Annotated[
        bool,
        typer.Option("--reassign", help="It was added under a wrong name or role: withdraw that."),
    ] = False,
    *,
    fields: dict[str, Any],
) -> None:
    """Take a filled sheet back."""
    source, layout = files.file_and_layout(file, fields)
    connect_prefect()
    from .. import flows

    show(
        flows.add_labels(
            source,
            corpus,
            annotator,
            label_origin,
            False,
            layout,
            review,
            undo_corrections,
            reassign,
        )
    )


@app.command()
def measure(
    corpus: CorpusName,
    detector: Guide = None,
    by: By = None,
    dates: Dates = None,
    random_labels: Annotated[
        bool,
        typer.Option(
            "--random-labels", help="The labels that came with the file are a random sample."
        ),
    ] = False,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Give each emotion's share, corrected by your labels, with its interval."""
    with spending(budget, token_budget, dry_run) as session:
        from .. import flows

        if found := flows.measure(
            corpus, detector, by or [], dates, random_labels, session=session
        ):
            show(found)


def show(outcome: "SampleResult | AddLabelsResult | MeasureResult") -> None:
    from ..annotation.results import AddLabelsResult, SampleResult
    from ..report.share_summary import Section, sections
    from .tables import print_table, say

    if isinstance(outcome, SampleResult):
        rows = [row | {"text": row["text"][:_SHOWN_CHARACTERS]} for row in outcome.doubted]
        shown = [Section("", rows, outcome.said)]
    elif isinstance(outcome, AddLabelsResult):
        shown = [Section("", [], outcome.said), Section("", outcome.agreement, [])]
    else:
        shown = sections(outcome)
    for section in shown:
        if section.title:
            say(f"{section.title}\n")
        if section.rows:
            print_table(list(section.rows[0]), [list(row.values()) for row in section.rows])
            say()
        if section.notes:
            say("\n".join([*section.notes, ""]))
