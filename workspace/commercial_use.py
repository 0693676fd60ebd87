"""Refusing what may not be used commercially, when `AFFECTBENCH_COMMERCIAL` is set.

Terms of use are free text. They travel with corpora, exports and students, and so their wording is
all that every stored format has in common.
"""

import re
from collections.abc import Iterable

from ..core.errors import UserError
from .settings import Settings

_NON_COMMERCIAL = re.compile(
    r"(?i)\b(?:non|not for|no|rules out|não|nao)[- ]?comm?ercial"
    r"|\bBY[- _]NC\b"
    r"|\b(?:research|academic|education(?:al)?)(?: use| purposes)? only\b"
)


def forbids_commercial_use(terms: str) -> bool:
    """Return whether terms of use say that they allow no commercial use."""
    return bool(_NON_COMMERCIAL.search(" ".join(terms.split())))


def refused_terms(terms: Iterable[str]) -> list[str]:
    """Return those of the terms that the setting rules out, which are none if it is off."""
    return list(filter(forbids_commercial_use, terms)) if Settings().commercial else []


def check_commercial_use(subject: str, terms: Iterable[str]) -> None:
    """Raise a `UserError` if the setting rules out any of the terms of a corpus or a detector."""
    refused = refused_terms(terms)
    if refused:
        raise UserError(
            f"AFFECTBENCH_COMMERCIAL is set, and {subject} is not for commercial use. "
            f"{refused[0].rstrip('.')}.\n"
            "You may use goemotions-ekman, and a detector that is trained on it or on your own labels."
        )
