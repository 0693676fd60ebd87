"""The paths of the researcher's pages on the Prefect server, to which runs' summaries link."""

from urllib.parse import urlencode

HOME_PAGE = "/home/"


def corpus_page(corpus: str) -> str:
    """Return the path of a corpus's page. The name is in the query, as it may hold any character."""
    return f"{HOME_PAGE}corpus?{urlencode({'name': corpus})}"
