"""The commands for the annotation page: the annotators' links, and its server."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ..core.link_lifetime import LINK_DAYS, MAX_LINK_DAYS

app = typer.Typer()
links_app = typer.Typer(
    help="Show the annotators' progress, and renew or revoke their links.", no_args_is_help=True
)
app.add_typer(links_app, name="links")
Corpus = Annotated[str, typer.Argument(help="The corpus that the texts were drawn from.")]
Annotator = Annotated[str, typer.Argument(help="The annotator's name.")]


def print_new_links(draw_ids: Sequence[int], days: int) -> None:
    """Issue and print a link for each of these draws, and see that the page is served."""
    from ..annotation.queries.links import issue_link
    from ..web.annotator.addresses import link_url, page_url, reach_note
    from .tables import print_line

    base_url = page_url()
    links = [issue_link(draw_id, days) for draw_id in draw_ids]
    width = max(len(link.annotator) for link in links)
    for link in links:
        print_line(f"{link.annotator:<{width}}  {link_url(base_url, link)}")
    print_line(
        f"\nSend each person their own link now: it is not shown again, and it expires on "
        f"{links[0].expires_at:%Y-%m-%d}.\n{reach_note()}"
    )


@links_app.command("list")
def list_links(corpus: Corpus) -> None:
    """Show how far each annotator is, and the state of each link."""
    from ..annotation.queries.links import batches_of
    from ..corpora.references import stored_corpus
    from .tables import print_table

    stored_corpus(corpus)  # It refuses an unknown name.
    columns = [
        "annotator",
        "for",
        "texts",
        "labelled",
        "skipped",
        "seconds a text",
        "link",
        "expires",
    ]
    rows = [
        (
            *(row.annotator, row.purpose, row.texts, row.labelled, row.skipped),
            row.seconds_per_text and f"{row.seconds_per_text:.1f}",
            row.link or row.sheet,
            row.expires_at and row.expires_at.date(),
        )
        for row in batches_of(corpus)
    ]
    print_table(columns, rows)


@links_app.command()
def renew(
    corpus: Corpus,
    annotator: Annotator,
    days: Annotated[
        int, typer.Option(min=1, max=MAX_LINK_DAYS, help="For how many days the link works.")
    ] = LINK_DAYS,
) -> None:
    """Print a new link for an annotator. The earlier one stops working, and the answers stay.

    There is one for each of the annotator's batches that has unlabelled texts, or else for the last.
    """
    from ..annotation.queries.links import batches_with_links

    batches = batches_with_links(corpus, annotator)
    unfinished = [batch for batch in batches if batch.labelled < batch.texts]
    print_new_links([batch.batch for batch in unfinished or batches[-1:]], days)


@links_app.command()
def revoke(corpus: Corpus, annotator: Annotator) -> None:
    """Make all of an annotator's links to a corpus stop working. The answers stay."""
    from ..annotation.queries.links import batches_with_links, revoke_links
    from ..core.wording import count_of

    batches = batches_with_links(corpus, annotator)
    revoke_links([batch.batch for batch in batches])
    print(f"Revoked {count_of(len(batches), 'link')}.")


@app.command()
def annotation_server(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 4300,
) -> None:
    """Serve only the annotation page, in the foreground, for other machines.

    Pass --host 0.0.0.0, and set AFFECTBENCH_ANNOTATION_URL to the address at which the annotators
    reach this machine, so that new links begin with it. It uses plain HTTP: outside a private
    network, put it behind a TLS proxy.
    """
    from ..web.annotator.server import serve
    from ..workspace.progress import log

    log.info("Serving the annotation page on %s, port %d. Ctrl-C stops it.", host, port)
    serve(host, port)
