"""Commands that have a language model make a corpus."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .common import CorpusName, Dollars, DryRun, Limit, Tokens, connect_prefect, spending
from .files import listed

app = typer.Typer()
Model = Annotated[str, typer.Option(help="An LLM from `list detectors`, or a YAML spec.")]
Template = Annotated[Path | None, typer.Option(help="A Jinja file with your own prompt.")]


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


@app.command()
def translate(
    corpus: CorpusName,
    model: Annotated[
        str | None,
        typer.Option(help="A translator, an LLM or a YAML spec. Default: opus-mt-en-pt."),
    ] = None,
    to: Annotated[str, typer.Option(help="A language code.")] = "pt",
    name: Annotated[str | None, typer.Option(help="Default: CORPUS-LANGUAGE-MODEL.")] = None,
    template: Template = None,
    limit: Limit = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Translate a corpus, keeping its labels, splits and lineage."""
    from ..core.specs import validate_spec
    from ..generation.request import Translation

    fields = _given(corpus=corpus, model=model, to=to, name=name, template=template)
    translation = validate_spec(Translation, fields, "translate")
    with spending(budget, token_budget, dry_run) as session:
        from .. import flows

        if made := flows.translate(translation, limit, session=session):
            print(made)


@app.command()
def compare_translations(
    corpus_a: str,
    corpus_b: str,
    detector: Annotated[str, typer.Option("--detector", "-d", help="One with a result on both.")],
) -> None:
    """Test whether a detector scores differently on two translations."""
    from .tables import ends, print_table, say

    connect_prefect()
    from .. import flows

    shared, differences = flows.compare_translations(corpus_a, corpus_b, detector)
    say(f"{detector} on {corpus_a} minus on {corpus_b}, {shared:,} shared texts\n")
    rows = [
        (d.metric, d.difference, *ends(d.low, d.high), f"{d.p_uncorrected:.3g}")
        for d in differences
    ]
    print_table(["metric", "difference", "low", "high", "p"], rows)


@app.command()
def synthesize(
    name: Annotated[str, typer.Argument(help="The new corpus's name.")],
    model: Model,
    language: Annotated[str, typer.Option(help="A language code.")] = "pt",
    topic: Annotated[
        list[str] | None, typer.Option(help="Repeatable. Default: paper A's six.")
    ] = None,
    emotions: Annotated[
        str | None, typer.Option(help="Your own label set.", metavar="A,B,C")
    ] = None,
    per_cell: Annotated[int, typer.Option(min=1, help="Texts for each topic and emotion.")] = 100,
    template: Template = None,
    limit: Limit = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
    dry_run: DryRun = False,
) -> None:
    """Have an LLM write a model-labelled corpus of news stories."""
    from ..core.specs import validate_spec
    from ..generation.request import Synthesis

    grid = _given(topics=topic, emotions=listed(emotions), per_cell=per_cell)
    fields = _given(name=name, model=model, language=language, template=template)
    synthesis = validate_spec(Synthesis, fields | grid, "synthesize")
    with spending(budget, token_budget, dry_run) as session:
        from .. import flows

        if made := flows.synthesize(synthesis, limit, session=session):
            print(made)
