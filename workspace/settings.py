"""Settings from `AFFECTBENCH_*` variables, and the workspace's folders and passwords."""

import os
import secrets
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock
from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeFloat, SecretStr

from ..core.errors import UserError

CATALOG = Path(str(files("affectbench.catalog")))
Folder = Annotated[Path, AfterValidator(lambda path: user_path(path).resolve())]
_ServerUrl = Annotated[str, AfterValidator(lambda url: url.rstrip("/").removesuffix("/api"))]


def cache_folder() -> Path:
    """Return the user's cache folder for downloads, which all workspaces share."""
    return user_cache_path("affectbench")


class Settings(BaseModel):
    """The `AFFECTBENCH_*` environment variables, which docs/reference/settings.md describes."""

    model_config = ConfigDict(extra="forbid", validate_default=True, hide_input_in_errors=True)

    home: Folder = Field(default_factory=lambda: user_data_path("affectbench"))
    database_url: SecretStr | None = None
    llm_url: str | None = None
    llm_api_key: SecretStr | None = None
    store: SecretStr | None = None
    prefect_url: _ServerUrl | None = None
    prefect_password: SecretStr | None = None
    prefect_database_url: SecretStr | None = None
    annotation_url: Annotated[str, AfterValidator(lambda url: url.rstrip("/"))] | None = None
    pool: str | None = None
    """The name of a work pool. A worker sets it for the runs that it starts."""
    vllm: str | None = None
    commercial: bool = False
    vectors_gb: NonNegativeFloat = 10
    corpus_dir: Folder = Field(default_factory=lambda: cache_folder() / "corpora")

    def __init__(self, **given: Any) -> None:
        # A run reads them hundreds of times, and pydantic-settings takes milliseconds for each.
        variables = {
            name: os.environ.get(f"AFFECTBENCH_{name.upper()}") for name in type(self).model_fields
        }
        super().__init__(**{name: value for name, value in variables.items() if value} | given)

    def folder(self, name: str) -> Path:
        """Return a folder of the workspace, creating it with access for its owner only."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.home / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def lock(self, name: str) -> FileLock:
        """Return a named file lock, which excludes the workspace's other processes."""
        return FileLock(self.folder("locks") / f"{name}.lock")

    def password(self, name: str) -> str:
        """Return the workspace's password of that name, generating it on first use."""
        path = self.folder("secrets") / name
        with self.lock("secrets"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(20))
                draft.replace(path)
        return path.read_text().strip()

    def vllm_program(self) -> str:
        """Return the `vllm` executable.

        vLLM's dependencies conflict with ours, so `make vllm` installs it in an environment beside ours.
        """
        if self.vllm:
            return self.vllm
        installed = Path(f"{sys.prefix}-vllm", "bin", "vllm")
        return str(installed) if installed.exists() else "vllm"

    def spacy_pipeline(self, language: str) -> str:
        """Return the name or the path of the spaCy pipeline for a language."""
        default = "en_core_web_lg" if language == "en" else f"{language}_core_news_lg"
        return os.environ.get(f"AFFECTBENCH_SPACY_{language.upper()}") or default


def user_path(path: str | Path) -> Path:
    """Expand `~` and file:// in a path that a user gave, raising `UserError` if the path is malformed."""
    if "\0" in str(path):
        raise UserError(f"{str(path)!r} is not a path: it holds a NUL character.")
    try:
        return Path(str(path).removeprefix("file://")).expanduser()
    except RuntimeError:
        home = Path(path).parts[0]
        raise UserError(f"{path}: there is no home folder {home}. Write the full path.") from None
