"""The options of `report`."""

from typing import Annotated, Literal

from ..core.requests import OUTPUT, Cli, Request


class ReportRequest(Request):
    """The options of `report`."""

    output: Annotated[str | None, OUTPUT] = None
    """A folder, or a name that ends in .html. The default is in the workspace."""
    corpora: Annotated[list[str] | None, Cli(flags=("--corpus",), metavar="CORPUS")] = None
    """The corpora to report on. The default is all of them."""
    texts: bool = True
    """Show example texts, their ids and their words. Turn it off for corpora that may not be shared."""
    language: Literal["en", "pt"] = "en"
    """The page's language: English or Brazilian Portuguese."""
