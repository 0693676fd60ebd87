"""A language model, apart from what it is asked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from ...core import machine
from ...core.chat import Backend
from ...core.errors import Unavailable
from ...core.hashing import file_digest
from ...core.settings import Settings
from ..hub import Pretrained


class LanguageModel(Pretrained):
    runner: Literal["endpoint", "vllm", "llama.cpp", "local"] = "endpoint"
    max_model_len: PositiveInt = 8192
    """The context of a server that we start."""
    server_arguments: tuple[str, ...] = ()
    max_tokens: PositiveInt | None = None
    """The length of an answer. The default suits the task."""
    reasoning_tokens: NonNegativeInt = 0
    """Room to think, added to the length of each answer."""

    url: str | None = None
    api_key_env: str | None = None
    """The environment variable with the key."""
    api_key_secret: str | None = None
    """The name of a Prefect Secret block with the key."""
    concurrency: PositiveInt = 16
    timeout: PositiveFloat = 300
    retries: NonNegativeInt = 5
    input_price: NonNegativeFloat | None = None
    """Dollars for a million tokens."""
    output_price: NonNegativeFloat | None = None

    @field_validator("url")
    @classmethod
    def _is_plain_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://none")
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.query:
            raise ValueError("write it as http(s)://HOST/v1, and give any key through api_key_env")
        return url

    @property
    def endpoint(self) -> str | None:
        return (self.url or Settings().llm_url) if self.runner in ("endpoint", "vllm") else None

    def weights(self) -> str | None:
        """What tells this model's weights from others. Raises `Unavailable` if it cannot run."""
        if self.endpoint:
            if (
                self.api_key_env
                and not self.api_key_secret
                and not os.environ.get(self.api_key_env)
            ):
                raise Unavailable(f"{self.model} needs a key in {self.api_key_env}.")
            return self.revision
        if self.runner == "endpoint":
            raise Unavailable(f"{self.model} needs an endpoint. Set AFFECTBENCH_LLM_URL.")
        self.check_machine()
        if self.runner == "llama.cpp":
            if not Path(self.model).is_file():
                raise Unavailable(f"There is no GGUF file {self.model}.")
            return file_digest(Path(self.model))
        return self.fingerprint()

    def check_machine(self) -> None:
        """Raises `Unavailable` if the model would have to be served here, and cannot be."""
        if self.endpoint or self.runner in ("local", "endpoint"):
            return
        if self.runner == "vllm" and machine.gpu_pool_in_use.get():
            return
        if self.runner == "vllm" and not machine.gpus():
            raise Unavailable(f"{self.model} needs a GPU, or an endpoint in AFFECTBENCH_LLM_URL.")
        self.server_program()

    def server_program(self) -> str:
        name, mend = "llama-server", "Install llama.cpp."
        if self.runner == "vllm":
            name, mend = Settings().vllm_program(), "Run `make vllm`, or set AFFECTBENCH_VLLM."
        if not (program := shutil.which(name)):
            raise Unavailable(f"{self.model} needs {Path(name).name}. {mend}")
        return program

    def identity(self) -> dict[str, Any]:
        """Everything besides the request that decides an answer."""
        served = self.model_dump(include={"model", "runner", "max_model_len", "server_arguments"})
        return served | {"weights": self.weights()}

    def answer_room(self, usual: int) -> int:
        return (self.max_tokens or usual) + self.reasoning_tokens

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    def key_from_environment(self) -> str | None:
        if self.api_key_env:
            return os.environ.get(self.api_key_env)
        settings = Settings()
        # The general key belongs to the general endpoint, and is not sent to another.
        elsewhere = settings.llm_url and self.endpoint != settings.llm_url
        return (
            settings.llm_api_key.get_secret_value()
            if settings.llm_api_key and not elsewhere
            else None
        )

    @contextmanager
    def open(self, key: str | None = None) -> Iterator[Backend]:
        if self.runner == "local":
            from .local import Local

            yield Local(self)
            return
        from .endpoint import connected
        from .managed import served

        if self.endpoint:
            with connected(self, self.endpoint, key or self.key_from_environment()) as backend:
                yield backend
        else:
            with served(self) as (url, own_key), connected(self, url, own_key) as backend:
                yield backend
