"""Synonyms, from WordNet and the Open Multilingual Wordnet as NLTK publishes them."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout, suppress

from ..workspace.progress import log
from ..workspace.settings import cache_folder

_CODES = {"ca": "cat", "es": "spa", "fr": "fra", "it": "ita", "nl": "nld", "pt": "por"}


def synonym_sets(language: str) -> dict[str, set[str]] | None:
    """For each word, the ids of its senses. None if WordNet cannot be had."""
    senses: dict[str, set[str]] = {}
    try:
        if language == "en":
            for part in ("noun", "verb", "adj", "adv"):
                for line in _lines("wordnet", f"data.{part}"):
                    if line[:1].isdigit():
                        offset, _, _, count, *rest = line.split()
                        for word in rest[: 2 * int(count, 16) : 2]:
                            senses.setdefault(re.sub(r"\(.*", "", word.lower()), set()).add(
                                offset + part
                            )
        else:
            code = _CODES[language]
            folder = {"cat": "mcr", "spa": "mcr"}.get(code, code)
            for line in _lines("omw-1.4", f"{folder}/wn-data-{code}.tab"):
                if len(cells := line.split("\t")) == 3 and cells[1].endswith("lemma"):
                    senses.setdefault(cells[2].lower(), set()).add(cells[0])
    except (LookupError, OSError, ValueError) as error:
        log.warning(
            "The frames have no synonym links, as WordNet for '%s' could not be had: %s\n"
            "Put NLTK's packages wordnet and omw-1.4 into a folder, and name it in NLTK_DATA.",
            language,
            "there is none" if isinstance(error, KeyError) else error,
        )
        return None
    return senses


def _lines(package: str, name: str) -> list[str]:
    """Looks in the user's NLTK_DATA first. NLTK's own reader would tie us to one layout of it."""
    import nltk

    folder = str(cache_folder() / "nltk")
    if folder not in nltk.data.path:
        nltk.data.path.append(folder)
    for _ in ("present", "fetched"):
        for place in (f"corpora/{package}/{name}", f"corpora/{package}.zip/{package}/{name}"):
            with suppress(LookupError), nltk.data.find(place).open() as file:
                return file.read().decode().splitlines()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            nltk.download(package, folder, quiet=True, raise_on_error=True)
    raise LookupError(name)
