"""Settings from `AFFECTBENCH_*` variables, and the workspace's folders and passwords."""

import os
import secrets
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, Field, NonNegativeFloat, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from ..core.errors import UserError

CATALOG = Path(str(files("affectbench.catalog")))
Folder = Annotated[Path, AfterValidator(lambda path: user_path(path).resolve())]


def cache_folder() -> Path:
    return user_cache_path("affectbench")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AFFECTBENCH_", env_ignore_empty=True)

    home: Folder = Field(default_factory=lambda: user_data_path("affectbench"))
    database_url: SecretStr | None = None
    llm_url: str | None = None
    llm_api_key: SecretStr | None = None
    store: SecretStr | None = None
    prefect_url: (
        Annotated[str, AfterValidator(lambda url: url.rstrip("/").removesuffix("/api"))] | None
    ) = None
    prefect_password: SecretStr | None = None
    prefect_database_url: SecretStr | None = None
    pool: str | None = None
    """Set by a worker, for the runs that it starts."""
    vllm: str | None = None
    vectors_gb: NonNegativeFloat = 10
    corpus_dir: Folder = Field(default_factory=lambda: cache_folder() / "corpora")

    def folder(self, name: str) -> Path:
        """A folder in the workspace that only its owner can enter."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.home / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def lock(self, name: str) -> FileLock:
        return FileLock(self.folder("locks") / f"{name}.lock")

    def password(self, name: str) -> str:
        """The workspace's password of that name, made on first use."""
        path = self.folder("secrets") / name
        with self.lock("secrets"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(20))
                draft.replace(path)
        return path.read_text().strip()

    def vllm_program(self) -> str:
        """VLLM's dependencies conflict with ours, so `make vllm` puts it beside our environment."""
        beside = Path(f"{sys.prefix}-vllm", "bin", "vllm")
        return self.vllm or (str(beside) if beside.exists() else "vllm")

    def spacy_pipeline(self, language: str) -> str:
        default = "en_core_web_lg" if language == "en" else f"{language}_core_news_lg"
        return os.environ.get(f"AFFECTBENCH_SPACY_{language.upper()}") or default


def user_path(path: str | Path) -> Path:
    if "\0" in str(path):
        raise UserError(f"{str(path)!r} is not a path: it holds a NUL character.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        home = Path(path).parts[0]
        raise UserError(f"{path}: there is no home folder {home}. Write the full path.") from None
