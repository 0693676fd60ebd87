"""Commands that bring corpora in."""

import typer

from .common import CorpusName, connect_prefect

app = typer.Typer()


@app.command()
def ingest(corpus: CorpusName) -> None:
    """Store and validate a corpus."""
    connect_prefect()
    from .. import flows

    version = flows.ingest(corpus)
    print(f"{version.corpus}, version {version.version}: {version.texts:,} texts")
