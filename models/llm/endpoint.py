"""The client for one OpenAI-compatible server: its requests, retries and error messages."""

import json
import random
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import anyio
import httpx
from anyio.from_thread import start_blocking_portal

from ...core.chat import Answer, Outage, Request
from ...core.errors import Unavailable, UserError, suggest_choices
from ...workspace.progress import log
from .dispatch import Dispatcher, Outcome
from .model import LanguageModel, server_host
from .server_logs import root_cause
from .wire import Failure, parse_error, parse_reply, request_body

_MAX_BILLED_FAILURES = 2
_MIN_ANSWER_TOKENS = 16
_MAX_PAUSE_SECONDS = 120
# A server that we start would otherwise take the model's own defaults.
_PLAIN_SAMPLING = {"top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
_SCHEMA_FIELD = "response_format"
_DUMMY_KEY = re.compile(r"[A-Za-z][a-z-]{0,19}|[A-Z-]{1,20}")
_RETRY_AFTER_IN_BODY = re.compile(
    r'(?:"retryDelay":\s*"|(?:retry|try again) in )([0-9]{1,5}(?:\.[0-9]+)?) ?s', re.I
)


@dataclass(frozen=True)
class Address:
    """Where a server listens, and its API key. Only a server that we started has the last two."""

    url: str
    key: str | None
    socket: Path | None = None
    log_file: Path | None = None


@contextmanager
def connect(spec: LanguageModel, address: Address) -> Iterator[Dispatcher]:
    """Yield a backend for a server. Its requests run on an event loop in another thread."""
    with start_blocking_portal() as portal:
        endpoint = Endpoint(spec, address)
        try:
            portal.call(endpoint.look_up_model)
            yield Dispatcher(endpoint, portal, spec.concurrency)
        finally:
            portal.call(endpoint.close)


class Endpoint:
    """Sends requests to one server, and keeps its API key out of all that it returns.

    OpenAI's own client is not used: it would add headers from OPENAI_* variables, whatever the
    server.
    """

    def __init__(self, spec: LanguageModel, address: Address) -> None:
        self.spec = spec
        self.key = (address.key or "").strip()
        if not re.fullmatch(r"[!-~]*", self.key):
            raise UserError(f"The key in {spec.key_source} holds a space or an unusual character.")
        self.socket = address.socket
        self.log_file = address.log_file
        self.is_managed = bool(address.socket)
        self.host = spec.runner if self.is_managed else server_host(address.url)
        self.url = httpx.URL(address.url.strip())
        self.context_length = spec.max_model_len if self.is_managed else None
        self.unlisted_model_hint = ""
        self.answer_count = 0
        self.dropped_fields = set(spec.drop_fields)
        self.renamed_fields = dict(spec.rename_fields)
        self.tls = httpx.create_ssl_context()
        self.idle_clients: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def _borrow_client(self) -> AsyncIterator[httpx.AsyncClient]:
        """Lend a client to one request. A shared pool's work grows with the square of its size."""
        client = self.idle_clients.pop() if self.idle_clients else self._new_client()
        try:
            yield client
        finally:
            self.idle_clients.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        transport = None
        if self.socket:
            transport = httpx.AsyncHTTPTransport(self.tls, uds=str(self.socket))
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            timeout=self.spec.timeout,
            verify=self.tls,
            transport=transport,
        )

    async def close(self) -> None:
        """Close all idle connections."""
        while self.idle_clients:
            await self.idle_clients.pop().aclose()

    def _url_of(self, route: str) -> httpx.URL:
        base_path = self.url.path.rstrip("/") or "/v1"
        return self.url.copy_with(path=f"{base_path}/{route}")

    async def look_up_model(self) -> None:
        """Take the context length from the server's list of models, or warn if ours is not in it.

        The list is only advice: Azure's leaves out deployments, and many servers have none.
        """
        listed = await self._list_models()
        model = self.spec.model
        entry = listed.get(model) or listed.get(f"{model}:latest") or listed.get(f"models/{model}")
        if entry and isinstance(entry.get("max_model_len"), int):
            self.context_length = entry["max_model_len"]
        if listed and not entry:
            hint = f"It does not list '{model}'. {suggest_choices(model, listed)}"
            self.unlisted_model_hint = " " + self._safe_message(hint)
            log.warning(
                "%s may answer with another model.%s", self.host, self.unlisted_model_hint[:300]
            )

    async def _list_models(self) -> dict[str, Any]:
        """Return the server's models by id, or an empty mapping if it gives no usable list."""
        timeout = min(self.spec.timeout, 20)
        try:
            async with self._borrow_client() as client:
                response = await client.get(self._url_of("models"), timeout=timeout)
            reply = response.raise_for_status().json()
            entries = reply if isinstance(reply, list) else reply["data"]
            return {str(entry["id"]): entry for entry in entries}
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            return {}

    def _body(self, request: Request) -> dict[str, Any]:
        """Build a request's body, with fields added, renamed and dropped for this server."""
        spec = self.spec
        if self.context_length:  # vLLM refuses a max_tokens that reaches past its context.
            tokens_left = self.context_length - request.estimated_prompt_tokens()
            max_tokens = min(request.max_tokens, max(tokens_left, _MIN_ANSWER_TOKENS))
            request = replace(request, max_tokens=max_tokens)
        parses_calls = any(arg.startswith("--tool-call-parser") for arg in spec.server_arguments)
        if self.is_managed and spec.runner == "vllm" and not parses_calls:
            # vLLM constrains a schema and a function call with the same grammar.
            request = replace(request, as_function=False)
        body = request_body(spec.model, request)
        if self.is_managed:
            body |= _PLAIN_SAMPLING
        kept = {
            self.renamed_fields.get(name, name): value
            for name, value in body.items()
            if name not in self.dropped_fields
        }
        return kept | spec.add_fields

    async def ask(self, request: Request) -> Outcome:
        """Send a request. Retry time-outs, lost connections, 429 and 5xx, with back-off."""
        billed_failures: list[Answer] = []
        attempt = 0
        answer_count_before = self.answer_count
        while True:
            result = await self._send(request, billed_failures)
            if not isinstance(result, Failure) or not result.is_transient:
                break
            if result.status == 429 and self.answer_count > answer_count_before:
                attempt = 0  # The limit lets requests through, and this one has not had its turn.
            if attempt >= self.spec.retries or len(billed_failures) == _MAX_BILLED_FAILURES:
                break
            answer_count_before = self.answer_count
            await anyio.sleep(_pause_seconds(result, attempt))
            attempt += 1
        if isinstance(result, Answer):
            self.answer_count += 1
        elif result.is_overflow:
            result = Answer(result.message, "too_long")
        return Outcome(result, billed_failures)

    async def _send(self, request: Request, billed_failures: list[Answer]) -> Answer | Failure:
        """Send a request once. Append its reply to `billed_failures` if it fails at a cost."""
        url = self._url_of("chat/completions")
        try:
            async with self._borrow_client() as client:
                response = await client.post(url, json=self._body(request))
        except httpx.HTTPError as error:
            return Failure(None, self._safe_message(f"{type(error).__name__} {error}"))
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(response.text, strict=False)
        status = response.status_code
        if not response.is_success:
            message = self._safe_message(f"HTTP {status}: {parse_error(reply) or response.text}")
            return Failure(status, message, _retry_after(response))
        answer = parse_reply(reply, request.max_tokens)
        if answer.finish_reason != "failed":
            return self._answer_without_key(answer, request)
        message = self._safe_message(answer.text)
        if answer.prompt_tokens or answer.completion_tokens:
            billed_failures.append(replace(answer, text=message))
        return Failure(status, message)

    @property
    def _has_long_key(self) -> bool:
        """Whether the key is too long to occur in a message by chance."""
        return len(self.key) > 7

    def _safe_message(self, message: str) -> str:
        """Return a server's message as one short line, without the key."""
        if self._has_long_key:
            message = message.replace(self.key, "***")
        return " ".join(message.split())[:400]

    def _answer_without_key(self, answer: Answer, request: Request) -> Answer:
        """Mask the key, which a proxy may echo. A dummy key such as `anything` is just a word."""
        if not self._has_long_key or _DUMMY_KEY.fullmatch(self.key) or self.key in request.prompt:
            return answer
        reasoning = answer.reasoning and answer.reasoning.replace(self.key, "***")
        return replace(answer, text=answer.text.replace(self.key, "***"), reasoning=reasoning)

    def drop_refused_field(self, failure: Failure, request: Request) -> str | None:
        """Stop sending a field that may have made a harmless request fail.

        Only fields that the user did not ask for are dropped. Returns the field's name for a
        warning, or None if no field is left to blame.
        """
        message = failure.message
        sent = self._body(request).keys() - self.spec.add_fields.keys()
        optional = sent & self.spec.optional_fields()
        if failure.is_bad_request:
            if "max_tokens" in sent and "max_completion_tokens" in message:
                self.renamed_fields["max_tokens"] = "max_completion_tokens"
                return "max_tokens (it gets max_completion_tokens)"
            named = [field for field in sorted(optional) if field in message]
            suspects = named or sorted(optional & {_SCHEMA_FIELD, "tool_choice"})
        elif _SCHEMA_FIELD in message or "json_schema" in message:
            suspects = sorted(optional & {_SCHEMA_FIELD})
        else:
            suspects = []
        if not suspects:
            return None
        self.dropped_fields.add(suspects[0])
        return suspects[0]

    def error_for(self, failure: Failure) -> UserError:
        """Return the error to raise for a failure that every text would meet."""
        model = self.spec.model
        message = failure.message
        hint = self.unlisted_model_hint
        if failure.status in (404, 410) or (failure.is_bad_request and hint and model in message):
            return Unavailable(
                f"{self.host} has no model '{model}'; it may be retired ({message}).{hint}"
            )
        if failure.status in (401, 403):
            return UserError(
                f"{self.host} refused the key (HTTP {failure.status}). Check {self.spec.key_source}."
            )
        if not failure.is_transient:
            refusal = f"{self.host} refuses every request for '{model}': {message}"
            if failure.is_bad_request:
                refusal += (
                    "\nIf that is about a field, change it with add_fields, rename_fields or "
                    "drop_fields."
                )
            return UserError(refusal)
        if self.log_file:
            cause = root_cause(self.log_file.read_text(errors="replace"), has_started=True)
            return Outage(
                f"{self.host} stopped while it served {model}: {cause}\n"
                f"See {self.log_file}. Run the command again to resume."
            )
        return Outage(f"{self.host} is failing ({message}). Run the command again to resume.")


def _pause_seconds(failure: Failure, attempt: int) -> float:
    """Return the pause before a retry: the server's wish, or exponential back-off with jitter."""
    is_rate_limit = failure.status == 429 and "insufficient_quota" not in failure.message
    # Under a rate limit, the default five pauses add up to more than its window of a minute.
    first_pause = 3 if is_rate_limit else 0.5
    back_off = first_pause * 2 ** min(attempt, 4) * random.uniform(0.75, 1)
    return min(failure.retry_after or back_off, _MAX_PAUSE_SECONDS)


def _retry_after(response: httpx.Response) -> float | None:
    """Return the seconds that a server asks for, in a header or, as Gemini does, in the body."""
    for header, units_per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", response.headers.get(header, "")):
            return float(response.headers[header]) / units_per_second
    match = _RETRY_AFTER_IN_BODY.search(response.text)
    return float(match[1]) + 1 if match else None  # The body's figure is rounded down.
