"""Listing the stored corpora beside the entries of the catalog."""

from typing import Any

from ..core.wording import count_of
from ..workspace.settings import Settings
from .connection import query, warehouse_exists


def stored_corpora() -> dict[str, dict[str, Any]]:
    """Describe each stored corpus by name, with the fields that a catalog entry has.

    A workspace that has no warehouse yet has no corpora, and no warehouse is created for it.
    """
    if not warehouse_exists(Settings()):
        return {}
    corpora = {}
    sql = "SELECT corpus, language, credit, terms, texts, label_origin FROM corpora ORDER BY corpus"
    for row in query(sql):
        description = count_of(row.texts, "stored text")
        if row.label_origin == "model":
            description += ", model-labelled"
        corpora[row.corpus] = {
            "language": row.language,
            "description": description,
            "credit": row.credit,
            "terms": row.terms,
        }
    return corpora
