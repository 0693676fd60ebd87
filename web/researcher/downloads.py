"""Downloading a corpus's results as CSV files, and its codebook."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...annotation.queries.codebooks import latest_codebook
from ...core.errors import UserError
from ...core.wording import slug
from ...corpora import writers
from ...db.reader import read_only
from ...workspace.settings import Settings
from ..file_routes import file_response
from .fields import stored_version

DOWNLOADS = {
    "emotion_shares": "Shares",
    "share_differences": "Differences between groups",
    "share_trends": "Trends",
    "share_events": "Changes at events",
    "share_coefficients": "Regression coefficients",
    "distinctive_terms": "Distinctive words",
    "analysis_table": "Table for your own analysis",
    "leaderboard": "Leaderboard",
    "gold_labels": "Each text's labels, as of the last run",
    "added_labels": "Every annotator's answers",
    "annotator_notes": "Notes and skips",
    "predictions": "Predictions for each text",
    "codebook": "Codebook",
}
"""The title of each download, by the name of its view."""
_WITH_IDS_AND_TEXTS = {
    "gold_labels": "SELECT gold_labels.*, text FROM gold_labels JOIN corpus_texts USING (corpus, item_id)",
    "added_labels": """
        SELECT item_id, added_labels.* FROM added_labels
        LEFT JOIN (SELECT corpus, text, min(item_id) AS item_id FROM sampled_texts GROUP BY 1, 2) AS drawn
            USING (corpus, text)
    """,
}
_CHUNK_ROWS = 5000


def download(query: QueryParams) -> Response:
    """Return a corpus's rows of a view, or its codebook, as a file."""
    corpus = stored_version(query.get("name")).corpus
    view = query.get("view", "")
    if view not in DOWNLOADS:
        raise UserError("There is no such download.")
    with TemporaryDirectory(dir=Settings().folder("scratch")) as scratch:
        path = Path(scratch, "codebook.yaml" if view == "codebook" else f"{view}.csv")
        if view == "codebook":
            _write_codebook(path, corpus)
        else:
            _write_view(path, view, corpus)
        file = path.open("rb")  # It stays readable after its folder is gone.
    return file_response(file, f"{slug(corpus)}-{path.name}")


def _write_codebook(path: Path, corpus: str) -> None:
    codebook = latest_codebook(corpus)
    if not codebook:
        raise UserError(f"{corpus} has no codebook yet. It gets one with its first draw.")
    path.write_text(codebook.content.as_yaml(), "utf-8")


def _write_view(path: Path, view: str, corpus: str) -> None:
    select = _WITH_IDS_AND_TEXTS.get(view, f"SELECT * FROM {view}")
    with read_only(f"{select} WHERE corpus = %s", [corpus]) as (columns, rows):
        chunks = iter(lambda: list(islice(rows, _CHUNK_ROWS)), [])
        writers.write(path, writers.Output(pl.Schema(dict.fromkeys(columns, pl.String)), chunks))
