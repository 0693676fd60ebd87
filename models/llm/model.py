"""A language model, apart from what it is asked."""

import os
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ...core.errors import Unavailable, UserError
from ...core.hashing import file_digest
from ...core.specs import Operational
from ...workspace.machine import gpus, is_apple_silicon
from ...workspace.settings import Settings, user_path
from ..precision import InPrecision, Settled

_BODY_CHANGES = {"add_fields", "rename_fields", "drop_fields"}
_SEQ2SEQ_IMPLEMENTATION = 1
"""Raise it with any change to `seq2seq.py` that could change a translation."""
_UNKNOWN_REVISION = "0" * 40
_FIXED_FIELDS = {"model", "messages", "stream", "n"}
_LENGTH_FIELDS = {"max_tokens", "max_completion_tokens"}


def server_address(url: str) -> str:
    """One spelling for an address, without any password or query."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UserError("An LLM's address, as in AFFECTBENCH_LLM_URL, is http(s)://HOST/v1.")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    is_usual = port in (None, {"http": 80, "https": 443}[parts.scheme])
    return (
        f"{parts.scheme}://{host}{'' if is_usual else f':{port}'}{parts.path.rstrip('/') or '/v1'}"
    )


class LanguageModel(InPrecision):
    runner: Literal["endpoint", "vllm", "llama.cpp", "local", "seq2seq"] = "endpoint"
    max_model_len: PositiveInt = 8192
    """The context of a server that we start."""
    server_arguments: tuple[str, ...] = ()
    cards: Operational[PositiveInt | None] = None
    """How many GPUs vLLM spreads it over. The default is the fewest that hold it."""
    max_tokens: PositiveInt | None = None
    """The length of an answer. The default suits the task."""
    reasoning_tokens: NonNegativeInt = 0
    """Room to think, added to the length of each answer."""
    add_fields: dict[str, JsonValue] = {}
    """Put into the body of each request, such as reasoning_effort."""
    rename_fields: dict[str, str] = {}
    drop_fields: tuple[str, ...] = ()

    # These two count through `answering_server`, as AFFECTBENCH_LLM_URL does.
    url: Operational[str | None] = None
    server: Operational[str | None] = None
    """The address or the name under which this server's answers are kept, if not its own address."""
    api_key_env: Operational[str | None] = None
    """The environment variable with the key."""
    api_key_secret: Operational[str | None] = None
    """The name of a Prefect Secret block with the key."""
    api_key_hosts: Operational[tuple[str, ...]] = ()
    """Patterns for the provider's other hosts. If `url` is changed to any other, the key is not sent."""
    concurrency: Operational[PositiveInt] = 16
    timeout: Operational[PositiveFloat] = 300
    retries: Operational[NonNegativeInt] = 5
    input_price: Operational[NonNegativeFloat | None] = None
    """Dollars for a million tokens."""
    output_price: Operational[NonNegativeFloat | None] = None

    @field_validator("url")
    @classmethod
    def _is_plain_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://none")
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.query:
            raise ValueError("write it as http(s)://HOST/v1, and give any key through api_key_env")
        return url

    @field_validator("drop_fields", mode="before")
    @classmethod
    def _may_be_one(cls, fields: Any) -> Any:
        return [fields] if isinstance(fields, str) else fields

    @model_validator(mode="after")
    def _keeps_the_request(self) -> Self:
        changed = {
            *self.add_fields,
            *self.rename_fields,
            *self.rename_fields.values(),
            *self.drop_fields,
        }
        if fixed := changed & _FIXED_FIELDS:
            raise ValueError(f"the field '{min(fixed)}' of a request cannot be changed")
        if self.precision == "bfloat16" and self.runner != "local":
            raise ValueError("precision needs runner: local. A server chooses its own")
        if changed and self.runner in ("local", "seq2seq"):
            raise ValueError("a local model has no request whose fields could change")
        return self

    def best_precision(self, on_card: bool) -> Settled:
        """On a CPU, 32 bits: there a sampled answer is the same in any batch."""
        is_card = (on_card or is_apple_silicon()) if self.device == "auto" else self.device != "cpu"
        return "bfloat16" if self.runner == "local" and is_card else "float32"

    @property
    def own_precision(self) -> Settled:
        return self.settled_precision(self.runner == "local" and bool(gpus()))

    @property
    def endpoint(self) -> str | None:
        return (self.url or Settings().llm_url) if self.runner in ("endpoint", "vllm") else None

    @property
    def answering_server(self) -> str | None:
        """Two servers may give one name to different models."""
        if not self.endpoint:
            return None
        name = self.server or self.endpoint
        return server_address(name) if "://" in name or not self.server else name

    @property
    def is_local(self) -> bool:
        return not self.endpoint and (self.is_gguf_file or super().is_local)

    @property
    def is_gguf_file(self) -> bool:
        """Whether llama.cpp is given a file, and not a checkpoint to convert."""
        is_file = self.model.lower().endswith(".gguf") or user_path(self.model).is_file()
        return self.runner == "llama.cpp" and is_file

    @property
    def is_on_hub(self) -> bool:
        return self.runner != "endpoint" and not self.endpoint and not self.is_local

    def check_endpoint(self) -> None:
        """Raises `Unavailable` if it is asked through an endpoint, and lacks the address or the key."""
        if not self.endpoint:
            if self.runner == "endpoint":
                raise Unavailable(f"{self.model} needs an endpoint. Set AFFECTBENCH_LLM_URL.")
            return
        if server_address(self.endpoint).split("/")[2].endswith(".invalid"):
            raise Unavailable(f"{self.model} needs your own address in the field url.")
        needs_variable = self.api_key_env and not self.api_key_secret
        if needs_variable and not os.environ.get(str(self.api_key_env)):
            raise Unavailable(f"{self.model} needs a key in {self.api_key_env}.")

    def for_a_dry_run(self) -> Self:
        """Returns a copy that can be priced, also where the hub does not say which weights it has."""
        try:
            self.weights()
        except Unavailable:
            return (
                self.model_copy(update={"revision": _UNKNOWN_REVISION}) if self.is_on_hub else self
            )
        return self

    def weights(self) -> str | None:
        """What tells this model's weights from others. Raises `Unavailable` if they cannot be had."""
        if self.endpoint or self.runner == "endpoint":
            return self.revision
        if self.is_gguf_file:
            if not user_path(self.model).is_file():
                raise Unavailable(f"There is no GGUF file {self.model}.")
            return file_digest(user_path(self.model))
        return self.fingerprint()

    def identity(self) -> dict[str, Any]:
        """Everything besides the request that decides an answer."""
        found = self.model_dump(include={"model", "runner", "max_model_len", "server_arguments"})
        found |= self.model_dump(mode="json", include=_BODY_CHANGES, exclude_defaults=True)
        found |= {"weights": self.weights()}
        if self.is_local:
            found["model"] = None
        if self.runner == "seq2seq":
            found["implementation"] = _SEQ2SEQ_IMPLEMENTATION
        if self.own_precision != "float32":
            found["precision"] = self.own_precision
        return found | ({"server": self.answering_server} if self.endpoint else {})

    def optional_fields(self) -> set[str]:
        """Those of a request that may go if a server refuses them."""
        return {"seed", "temperature", "response_format", "tool_choice"}

    def answer_room(self, usual: int) -> int:
        return (self.max_tokens or usual) + self.reasoning_tokens

    @property
    def limits_answers(self) -> bool:
        return not _LENGTH_FIELDS & {*self.add_fields, *self.drop_fields}

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    @property
    def _is_general_endpoint(self) -> bool:
        general = Settings().llm_url
        return bool(general and self.endpoint) and server_address(str(general)) == server_address(
            str(self.endpoint)
        )

    @property
    def key_source(self) -> str:
        if self.api_key_secret or self.api_key_env:
            return str(self.api_key_secret or self.api_key_env)
        if self._is_general_endpoint:
            return "AFFECTBENCH_LLM_API_KEY"
        return (
            "api_key_env: none is set for this address, "
            "and AFFECTBENCH_LLM_API_KEY goes only to AFFECTBENCH_LLM_URL"
        )

    def key_from_environment(self) -> str | None:
        if self.api_key_env:
            return os.environ.get(self.api_key_env)
        key = Settings().llm_api_key
        return key.get_secret_value() if key and self._is_general_endpoint else None
