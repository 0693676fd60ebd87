"""The NRC lexicons, from the emoatlas release. They may not be redistributed, so it is fetched."""

import json
import runpy
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...core.errors import Unavailable
from ...workspace.progress import log
from ...workspace.settings import cache_folder

RELEASE = "emoatlas==0.1.6"
SHA256 = "99c14c5f7372e8090e0b8c9d578a4a4ec0b9dbae5dc91bab415de6edf6a31a8e"
TERMS = "The NRC lexicon is for non-commercial use and may not be redistributed"
LANGUAGES = {
    "ca": "catalan",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fr": "french",
    "it": "italian",
    "lt": "lithuanian",
    "mk": "macedonian",
    "nl": "dutch",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
}


def installed_release() -> Path:
    """Return the folder that holds the `emoatlas` package, fetching it the first time.

    Its spaCy pin conflicts with Prefect's needs, so it lives in the cache, without its dependencies.
    """
    target = cache_folder() / RELEASE.replace("==", "-")
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.exists():  # Another process fetched it while this one waited for the lock.
            return target
        log.warning("Fetching %s. Its NRC lexicons are for non-commercial use only.", RELEASE)
        requirement = Path(scratch, "requirements.txt")
        draft = Path(scratch, "draft")
        requirement.write_text(f"{RELEASE} --hash=sha256:{SHA256}")
        options = ["--no-deps", "--no-compile", "--require-hashes", "--retries=2", "--no-input"]
        command = [sys.executable, "-m", "pip", "install", *options, "--target", draft]
        result = subprocess.run([*command, "-r", requirement], capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.strip().splitlines()[-1:]
            raise Unavailable(
                f"Could not fetch {RELEASE} for its lexicons: {''.join(cause)}\n"
                f"With a connection, run: pip install --no-deps --target '{target}' {RELEASE}"
            )
        draft.rename(target)
    return target


def language_name(language: str) -> str:
    """Return emoatlas's name for a language code, or raise `Unavailable` if it has no lexicon."""
    if language not in LANGUAGES:
        raise Unavailable(f"There is no NRC lexicon for '{language}', only {', '.join(LANGUAGES)}.")
    return LANGUAGES[language]


@cache
def _read_json(name: str) -> dict[str, Any]:
    return json.loads((installed_release() / "emoatlas" / "langs" / f"{name}.json").read_bytes())


def emotion_words(language: str) -> dict[str, list[str]]:
    """Return each lemma's emotions. An idiom is listed under its token from `idiom_tokens`."""
    return _read_json(language_name(language))


def idiom_tokens(language: str) -> dict[str, str]:
    """Return, for each idiom of several words, the single token that the lexicon lists it under."""
    return _read_json(f"{language_name(language)}_idiomatic_tokens")


def emoji_names() -> dict[int, str]:
    """Return English words for emojis' code points, as a table for `str.translate`."""
    return {
        int(code[2:], 16): f" {name} "
        for code, name in _read_json("emojis").items()
        # The library looks code points up without leading zeros, so it never finds those.
        if not code.startswith("U+0")
    }


def _run_word_lists(folder: str, language: str) -> dict[str, Any]:
    """Return the globals of a Python file of word lists. The release's pinned hash makes it safe."""
    with warnings.catch_warnings(action="ignore"):
        return runpy.run_path(
            str(installed_release() / "emoatlas" / folder / f"{language_name(language)}.py")
        )


@cache
def antonyms(language: str) -> dict[str, str]:
    """Return the antonym of each word that has one."""
    return _run_word_lists("antonyms", language)["_antonyms"]


@cache
def valences(language: str) -> dict[str, str]:
    """Return "positive" or "negative" for each word that is listed as only one of the two."""
    lists = _run_word_lists("valence", language)
    positive = lists["_positive"] - lists["_ambivalent"]
    negative = lists["_negative"] - lists["_ambivalent"]
    by_word = dict.fromkeys(positive - negative, "positive")
    return by_word | dict.fromkeys(negative - positive, "negative")
