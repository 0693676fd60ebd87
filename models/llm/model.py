"""The spec of a language model: which one it is, where it runs, and how it is paid for."""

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

_BODY_CHANGE_FIELDS = {"add_fields", "rename_fields", "drop_fields"}
_SEQ2SEQ_IMPLEMENTATION = 1
"""Raise it with any change to `seq2seq.py` that could change a translation."""
_UNKNOWN_REVISION = "0" * 40
_FIXED_FIELDS = {"model", "messages", "stream", "n"}
_LENGTH_FIELDS = {"max_tokens", "max_completion_tokens"}
_DEFAULT_PORTS = {"http": 80, "https": 443}


def server_address(url: str) -> str:
    """Return the canonical form of a server's URL, without any password, query or default port."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        parts = urlsplit("")
        port = None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise UserError("An LLM's address, as in AFFECTBENCH_LLM_URL, is http(s)://HOST/v1.")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        host += f":{port}"
    path = parts.path.rstrip("/") or "/v1"
    return f"{parts.scheme}://{host}{path}"


def server_host(url: str) -> str:
    """Return the host in a server's URL, with its port unless that is the default."""
    return server_address(url).split("/")[2]


class LanguageModel(InPrecision):
    """A language model and the way to run it, apart from any prompt."""

    runner: Literal["endpoint", "vllm", "llama.cpp", "local", "seq2seq"] = "endpoint"
    max_model_len: PositiveInt = 8192
    """The context length, in tokens, of a server that we start."""
    server_arguments: tuple[str, ...] = ()
    """More command-line arguments for a server that we start."""
    cards: Operational[PositiveInt | None] = None
    """How many GPUs vLLM spreads it over. The default is the fewest that hold it."""
    max_tokens: PositiveInt | None = None
    """The maximum length of an answer. The default suits the task."""
    reasoning_tokens: NonNegativeInt = 0
    """Tokens for thinking, added to the maximum length of each answer."""
    add_fields: dict[str, JsonValue] = {}
    """Put into the body of each request, such as reasoning_effort."""
    rename_fields: dict[str, str] = {}
    drop_fields: tuple[str, ...] = ()

    # `url` and `server` enter the identity through `answering_server`, as AFFECTBENCH_LLM_URL does.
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
    def _check_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://none")
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.query:
            raise ValueError("write it as http(s)://HOST/v1, and give any key through api_key_env")
        return url

    @field_validator("drop_fields", mode="before")
    @classmethod
    def _wrap_single_field(cls, fields: Any) -> Any:
        return [fields] if isinstance(fields, str) else fields

    @model_validator(mode="after")
    def _check_runner_supports_settings(self) -> Self:
        changed = {
            *self.add_fields,
            *self.rename_fields,
            *self.rename_fields.values(),
            *self.drop_fields,
        }
        forbidden = changed & _FIXED_FIELDS
        if forbidden:
            raise ValueError(f"the field '{min(forbidden)}' of a request cannot be changed")
        if self.precision == "bfloat16" and self.runner != "local":
            raise ValueError("precision needs runner: local. A server chooses its own")
        if changed and self.runs_in_process:
            raise ValueError("a local model has no request whose fields could change")
        return self

    @property
    def only_translates(self) -> bool:
        """Whether it is a sequence-to-sequence translation model, run by `seq2seq.py`.

        Such a model runs in this process, on the CPU. It takes a `TranslationRequest` in place of
        a prompt, so it can neither detect emotions nor write stories.
        """
        return self.runner == "seq2seq"

    @property
    def runs_in_process(self) -> bool:
        """Whether it is loaded into this process, so that it needs no server and no HTTP request."""
        return self.runner == "local" or self.only_translates

    def best_precision(self, on_gpu: bool) -> Settled:
        """Return bfloat16 for a local model on a GPU, else float32.

        A CPU keeps 32 bits, because a sampled answer is then the same in any batch.
        """
        has_gpu = on_gpu or is_apple_silicon()
        is_on_gpu = has_gpu if self.device == "auto" else self.device != "cpu"
        return "bfloat16" if self.runner == "local" and is_on_gpu else "float32"

    @property
    def local_precision(self) -> Settled:
        """The precision that it runs in on this machine."""
        return self.settled_precision(self.runner == "local" and bool(gpus()))

    @property
    def endpoint(self) -> str | None:
        """The URL of the external server that answers for it, or None if it has none."""
        if self.runner not in ("endpoint", "vllm"):
            return None
        return self.url or Settings().llm_url

    @property
    def answering_server(self) -> str | None:
        """The address or name under which an external server's answers are stored.

        It is part of the identity, since two servers may give one name to different models.
        """
        endpoint = self.endpoint
        if not endpoint:
            return None
        if self.server and "://" not in self.server:
            return self.server
        return server_address(self.server or endpoint)

    @property
    def is_local(self) -> bool:
        """Whether `model` is a file or folder on this machine."""
        return not self.endpoint and (self.is_gguf_file or super().is_local)

    @property
    def is_gguf_file(self) -> bool:
        """Whether llama.cpp is given a file, and not a checkpoint to convert."""
        is_file = self.model.lower().endswith(".gguf") or user_path(self.model).is_file()
        return self.runner == "llama.cpp" and is_file

    @property
    def is_on_hub(self) -> bool:
        """Whether its weights come from the Hugging Face Hub."""
        return self.runner != "endpoint" and not self.endpoint and not self.is_local

    def check_endpoint(self) -> None:
        """Raise `Unavailable` if it needs an endpoint, and lacks the address or the key."""
        if not self.endpoint:
            if self.runner == "endpoint":
                raise Unavailable(f"{self.model} needs an endpoint. Set AFFECTBENCH_LLM_URL.")
            return
        if server_host(self.endpoint).endswith(".invalid"):  # A placeholder in the catalog.
            raise Unavailable(f"{self.model} needs your own address in the field url.")
        if self.api_key_env and not self.api_key_secret and not os.environ.get(self.api_key_env):
            raise Unavailable(f"{self.model} needs a key in {self.api_key_env}.")

    def for_a_dry_run(self) -> Self:
        """Return a spec that can be priced, even if the hub does not give the weights' revision."""
        try:
            self.weights()
        except Unavailable:
            if self.is_on_hub:
                return self.model_copy(update={"revision": _UNKNOWN_REVISION})
        return self

    def weights(self) -> str | None:
        """Return the revision or hash of the weights. Raise `Unavailable` if they are missing."""
        if self.endpoint or self.runner == "endpoint":
            return self.revision
        if self.is_gguf_file:
            if not user_path(self.model).is_file():
                raise Unavailable(f"There is no GGUF file {self.model}.")
            return file_digest(user_path(self.model))
        return self.fingerprint()

    def identity(self) -> dict[str, Any]:
        """Return everything besides the request that decides an answer, for the answer's key."""
        fields = self.model_dump(include={"model", "runner", "max_model_len", "server_arguments"})
        fields |= self.model_dump(mode="json", include=_BODY_CHANGE_FIELDS, exclude_defaults=True)
        fields["weights"] = self.weights()
        if self.is_local:
            fields["model"] = None  # The weights count, wherever they are kept.
        if self.only_translates:
            fields["implementation"] = _SEQ2SEQ_IMPLEMENTATION
        if self.local_precision != "float32":
            fields["precision"] = self.local_precision
        if self.endpoint:
            fields["server"] = self.answering_server
        return fields

    def optional_fields(self) -> set[str]:
        """Return the fields of a request that may be dropped if a server refuses them."""
        return {"seed", "temperature", "response_format", "tool_choice"}

    def answer_token_limit(self, default: int) -> int:
        """Return a request's `max_tokens`: the spec's or the task's default, plus thinking."""
        return (self.max_tokens or default) + self.reasoning_tokens

    @property
    def limits_answers(self) -> bool:
        """Whether requests keep our limit on an answer's length, which a budget relies on."""
        return not _LENGTH_FIELDS & {*self.add_fields, *self.drop_fields}

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """Return the cost of these tokens in dollars, or None if the spec gives no prices."""
        if self.input_price is None or self.output_price is None:
            return None
        return (prompt_tokens * self.input_price + completion_tokens * self.output_price) / 1e6

    @property
    def _uses_default_endpoint(self) -> bool:
        """Whether its endpoint is the one in AFFECTBENCH_LLM_URL."""
        default_url = Settings().llm_url
        if not default_url or not self.endpoint:
            return False
        return server_address(default_url) == server_address(self.endpoint)

    @property
    def key_source(self) -> str:
        """Where its API key comes from, in words for an error message."""
        named_source = self.api_key_secret or self.api_key_env
        if named_source:
            return named_source
        if self._uses_default_endpoint:
            return "AFFECTBENCH_LLM_API_KEY"
        return (
            "api_key_env: none is set for this address, "
            "and AFFECTBENCH_LLM_API_KEY goes only to AFFECTBENCH_LLM_URL"
        )

    def key_from_environment(self) -> str | None:
        """Return its API key. AFFECTBENCH_LLM_API_KEY goes only to AFFECTBENCH_LLM_URL."""
        if self.api_key_env:
            return os.environ.get(self.api_key_env)
        key = Settings().llm_api_key
        return key.get_secret_value() if key and self._uses_default_endpoint else None
