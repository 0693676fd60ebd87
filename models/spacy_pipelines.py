"""Finding and loading the spaCy pipeline of a language."""

import json
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import Unavailable
from ..core.hashing import file_digest
from ..workspace.settings import Settings, user_path

if TYPE_CHECKING:
    from spacy.language import Language


def _folder(language: str) -> Path:
    name = Settings().spacy_pipeline(language)
    package = find_spec(name) if name.isidentifier() else None
    root = Path(package.origin).parent if package and package.origin else user_path(name)
    if not (found := [*root.glob("config.cfg"), *root.glob("*/config.cfg")]):
        raise Unavailable(
            f"The spaCy pipeline '{name}' is not installed. Run `python -m spacy download "
            f"{name if name.isidentifier() else 'NAME'}`, or set AFFECTBENCH_SPACY_{language.upper()}."
        )
    return found[0].parent


def describe(language: str, needs: str = "lemmatizer") -> dict[str, Any]:
    """The pipeline's identity, read without loading it."""
    folder = _folder(language)
    meta = json.loads((folder / "meta.json").read_bytes())
    if meta["lang"] != language:
        raise Unavailable(
            f"The spaCy pipeline in {folder} is for '{meta['lang']}', not '{language}'."
        )
    if not any(needs in component for component in meta["pipeline"]):
        raise Unavailable(f"The spaCy pipeline in {folder} has no {needs}. Use a trained one.")
    name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    return {"pipeline": name, "meta": file_digest(folder / "meta.json")}


def load(language: str, exclude: Collection[str]) -> "Language":
    import spacy

    return spacy.load(_folder(language), exclude=list(exclude))
