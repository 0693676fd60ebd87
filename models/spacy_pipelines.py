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


def _pipeline_folder(language: str) -> Path:
    """Find the pipeline that the settings name, as an installed package or as a folder."""
    name = Settings().spacy_pipeline(language)
    package = find_spec(name) if name.isidentifier() else None
    root = Path(package.origin).parent if package and package.origin else user_path(name)
    configs = [*root.glob("config.cfg"), *root.glob("*/config.cfg")]
    if not configs:
        raise Unavailable(
            f"The spaCy pipeline '{name}' is not installed. Run `python -m spacy download "
            f"{name if name.isidentifier() else 'NAME'}`, or set AFFECTBENCH_SPACY_{language.upper()}."
        )
    return configs[0].parent


def describe(language: str, needs: str = "lemmatizer") -> dict[str, Any]:
    """Return the pipeline's name, version and hash, without loading it.

    Raises:
        Unavailable: It is missing, is for another language, or lacks the component in `needs`.
    """
    folder = _pipeline_folder(language)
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
    """Load the language's pipeline, without the components in `exclude`."""
    import spacy
    from thinc.api import use_ops

    with use_ops("numpy", use_blis=False):  # BLIS leaves the widest instructions unused.
        return spacy.load(_pipeline_folder(language), exclude=list(exclude))
