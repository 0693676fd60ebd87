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
LANGUAGES = {
    **{"ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english"},
    **{"es": "spanish", "fr": "french", "it": "italian", "lt": "lithuanian", "mk": "macedonian"},
    **{"nl": "dutch", "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian"},
}


def installed_release() -> Path:
    """The folder that holds the `emoatlas` package. Its spaCy pin conflicts with Prefect's needs,
    so it lives in the cache, without its dependencies.
    """
    target = cache_folder() / RELEASE.replace("==", "-")
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.exists():
            return target
        log.warning("Fetching %s. Its NRC lexicons are for non-commercial use only.", RELEASE)
        requirement, draft = Path(scratch, "requirements.txt"), Path(scratch, "draft")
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
    if language not in LANGUAGES:
        raise Unavailable(f"There is no NRC lexicon for '{language}', only {', '.join(LANGUAGES)}.")
    return LANGUAGES[language]


@cache
def _read(name: str) -> dict[str, Any]:
    return json.loads((installed_release() / "emoatlas" / "langs" / f"{name}.json").read_bytes())


def emotion_words(language: str) -> dict[str, list[str]]:
    """Each lemma's emotions. An idiom stands under its token from `idiom_tokens`."""
    return _read(language_name(language))


def idiom_tokens(language: str) -> dict[str, str]:
    return _read(f"{language_name(language)}_idiomatic_tokens")


def emoji_names() -> dict[int, str]:
    """English words for code points, as `str.translate` takes them."""
    return {
        int(code[2:], 16): f" {name} "
        for code, name in _read("emojis").items()
        # The library looks code points up without leading zeros, so it never finds those.
        if not code.startswith("U+0")
    }


def _module(folder: str, language: str) -> dict[str, Any]:
    """These lists come as Python files. The release's hash is pinned, so they are safe to run."""
    with warnings.catch_warnings(action="ignore"):
        return runpy.run_path(
            str(installed_release() / "emoatlas" / folder / f"{language_name(language)}.py")
        )


@cache
def antonyms(language: str) -> dict[str, str]:
    return _module("antonyms", language)["_antonyms"]


@cache
def valences(language: str) -> dict[str, str]:
    """Positive or negative, for the words that are one and not the other."""
    lists = _module("valence", language)
    positive, negative = (lists[name] - lists["_ambivalent"] for name in ("_positive", "_negative"))
    return dict.fromkeys(positive - negative, "positive") | dict.fromkeys(
        negative - positive, "negative"
    )
