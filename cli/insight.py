"""Commands that show why: explanations, frames and the report."""

from typing import Annotated, Literal

import typer

from .common import CorpusName, Detector, TrainedOn, connect_prefect
from .files import Language, checked_language

app = typer.Typer()


@app.command()
def explain(
    text: str,
    detector: Detector,
    trained_on: TrainedOn = None,
    language: Language = None,
) -> None:
    """Show the words behind each emotion, or an LLM's prompt and answer."""
    from .tables import print_table, say

    language = checked_language(language)
    connect_prefect()
    from .. import flows

    explanation = flows.explain(text, detector, trained_on, language)
    if explanation.prompt:
        say(f"Prompt:\n{explanation.prompt}\n\nRaw answer:\n{explanation.answer}\n")
    rows = sorted(explanation.rows, key=lambda row: -(row[1] or 0))
    width = 3 if explanation.prompt else 4
    print_table(["emotion", "score", "predicted", "words"][:width], [row[:width] for row in rows])
    if explanation.status != "ok":
        say(f"\nStatus: {explanation.status}")


@app.command()
def frame(
    corpus: CorpusName,
    word: Annotated[str, typer.Option(help="The word whose frame to build.")],
    by: Annotated[str | None, typer.Option(help="An attribute to group the texts by.")] = None,
    synonyms: Annotated[bool, typer.Option(help="Also link WordNet's synonyms.")] = True,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Use a fixed sample of this many texts of each group.")
    ] = None,
    output: Annotated[str | None, typer.Option(help="A folder for the GraphML files.")] = None,
) -> None:
    """Build a word's semantic frame and emotion profile."""
    from ..core.specs import validate_spec
    from ..frames.request import FrameRequest
    from .tables import print_table, say

    request = validate_spec(
        FrameRequest, {"corpus": corpus, "word": word, "by": by, "synonyms": synonyms}, "frame"
    )
    connect_prefect()
    from .. import flows
    from ..tasks.frames import profiles

    rows = flows.frame(request, limit, output)
    say(
        f"The frame of '{rows[0].word}', {'with' if rows[0].used_wordnet else 'without'} synonym links\n"
    )
    print_table(
        ["group", "texts", "with the word", "words", "links", "negative links", "positive links"],
        [
            (
                r.value,
                r.texts,
                r.texts_with_word,
                r.nodes,
                r.links,
                r.negative_link_share,
                r.positive_link_share,
            )
            for r in rows
        ],
    )
    say("\nEmotion z-scores\n")
    z_scores = profiles(rows)
    print_table(list(z_scores[0]), [list(row.values()) for row in z_scores])


@app.command()
def report(
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", help="A folder, or a .html file. Default: in the workspace."
        ),
    ] = None,
    corpus: Annotated[list[str] | None, typer.Option(help="Only this corpus; repeatable.")] = None,
    texts: Annotated[
        bool, typer.Option(help="Show example texts, their ids and their words.")
    ] = True,
    language: Annotated[Literal["en", "pt"], typer.Option(help="The page's language.")] = "en",
) -> None:
    """Write one self-contained HTML page of the results."""
    connect_prefect()
    from .. import flows

    print(flows.report(output, corpus, texts, language))
