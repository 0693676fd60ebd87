"""Synonyms, from WordNet and the Open Multilingual Wordnet as NLTK publishes them."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout, suppress

from ..workspace.progress import log
from ..workspace.settings import cache_folder

_OMW_CODES = {"ca": "cat", "es": "spa", "fr": "fra", "it": "ita", "nl": "nld", "pt": "por"}


def synonym_sets(language: str) -> dict[str, set[str]] | None:
    """Return the ids of each word's senses. Warn and return None if WordNet is unavailable."""
    try:
        return _english_senses() if language == "en" else _multilingual_senses(language)
    except (LookupError, OSError, ValueError) as error:
        log.warning(
            "The frames have no synonym links, as WordNet for '%s' could not be had: %s\n"
            "Put NLTK's packages wordnet and omw-1.4 into a folder, and name it in NLTK_DATA.",
            language,
            "there is none" if isinstance(error, KeyError) else error,
        )
        return None


def _english_senses() -> dict[str, set[str]]:
    """Read Princeton WordNet's data files, in which each line is a synset."""
    senses: dict[str, set[str]] = {}
    for part_of_speech in ("noun", "verb", "adj", "adv"):
        for line in _read_lines("wordnet", f"data.{part_of_speech}"):
            if not line[:1].isdigit():  # The licence at the top.
                continue
            # The count is hexadecimal, and each word is followed by an id.
            offset, _, _, word_count, *rest = line.split()
            for entry in rest[: 2 * int(word_count, 16) : 2]:
                word = re.sub(r"\(.*", "", entry.lower())  # Without a marker such as "(p)".
                senses.setdefault(word, set()).add(offset + part_of_speech)
    return senses


def _multilingual_senses(language: str) -> dict[str, set[str]]:
    """Read a language's table of the Open Multilingual Wordnet. Raise `KeyError` if it has none."""
    code = _OMW_CODES[language]
    folder = "mcr" if code in ("cat", "spa") else code
    senses: dict[str, set[str]] = {}
    for line in _read_lines("omw-1.4", f"{folder}/wn-data-{code}.tab"):
        cells = line.split("\t")
        if len(cells) == 3 and cells[1].endswith("lemma"):
            synset, _, word = cells
            senses.setdefault(word.lower(), set()).add(synset)
    return senses


def _read_lines(package: str, name: str) -> list[str]:
    """Read a file of an NLTK package: from the user's NLTK_DATA, or else downloaded to our cache.

    NLTK's own WordNet reader would tie us to one layout of its data.
    """
    import nltk

    folder = str(cache_folder() / "nltk")
    if folder not in nltk.data.path:
        nltk.data.path.append(folder)
    for _ in range(2):  # Before and after the download.
        for resource in (f"corpora/{package}/{name}", f"corpora/{package}.zip/{package}/{name}"):
            with suppress(LookupError), nltk.data.find(resource).open() as file:
                return file.read().decode().splitlines()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            nltk.download(package, folder, quiet=True, raise_on_error=True)
    raise LookupError(name)
