"""One OpenAI-compatible server: how it is asked, and what its errors mean."""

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
from .model import LanguageModel, server_address
from .server_logs import root_cause
from .wire import Failure, answer_in, error_in, request_body

_PAID_TRIES, _LEAST_ANSWER_TOKENS, _LONGEST_PAUSE = 2, 16, 120
# A server that we start would otherwise take the model's own defaults.
_PLAIN_SAMPLING = {"top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
_SCHEMA_FIELD = "response_format"
_DUMMY_KEY = re.compile(r"[A-Za-z][a-z-]{0,19}|[A-Z-]{1,20}")
_PAUSE_IN_A_BODY = re.compile(
    r'(?:"retryDelay":\s*"|(?:retry|try again) in )([0-9]{1,5}(?:\.[0-9]+)?) ?s', re.I
)


@dataclass(frozen=True)
class Address:
    url: str
    key: str | None
    socket: Path | None = None
    """Of a server that we started."""
    log_file: Path | None = None


@contextmanager
def connected(spec: LanguageModel, address: Address) -> Iterator[Dispatcher]:
    with start_blocking_portal() as portal:
        endpoint = Endpoint(spec, address)
        try:
            portal.call(endpoint.list_models)
            yield Dispatcher(endpoint, portal, spec.concurrency)
        finally:
            portal.call(endpoint.close)


class Endpoint:
    def __init__(self, spec: LanguageModel, address: Address) -> None:
        self.spec, self.key, self.is_ours = spec, (address.key or "").strip(), bool(address.socket)
        if not re.fullmatch(r"[!-~]*", self.key):
            raise UserError(f"The key in {spec.key_source} holds a space or an unusual character.")
        self.host = spec.runner if self.is_ours else server_address(address.url).split("/")[2]
        self.url = httpx.URL(address.url.strip())
        self.context = spec.max_model_len if self.is_ours else None
        self.advice, self.answered, self.log_file = "", 0, address.log_file
        self.dropped, self.renamed = set(spec.drop_fields), dict(spec.rename_fields)
        self.socket, self.tls = address.socket, httpx.create_ssl_context()
        self.idle: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        """One for each request in flight: a shared pool's work grows with the square of its size.
        OpenAI's own client would add headers from OPENAI_* variables, whatever the server.
        """
        client = self.idle.pop() if self.idle else self._new_client()
        try:
            yield client
        finally:
            self.idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            timeout=self.spec.timeout,
            verify=self.tls,
            transport=self.socket and httpx.AsyncHTTPTransport(self.tls, uds=str(self.socket)),
        )

    async def close(self) -> None:
        while self.idle:
            await self.idle.pop().aclose()

    def _at(self, route: str) -> httpx.URL:
        return self.url.copy_with(path=f"{self.url.path.rstrip('/') or '/v1'}/{route}")

    async def list_models(self) -> None:
        """The list is advice: Azure's has no deployments, and many servers have none."""
        listed: dict[str, Any] = {}
        with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
            async with self._client() as client:
                response = await client.get(self._at("models"), timeout=min(self.spec.timeout, 20))
            reply = response.raise_for_status().json()
            listed = {
                str(m["id"]): m for m in (reply if isinstance(reply, list) else reply["data"])
            }
        model = self.spec.model
        own = listed.get(model) or listed.get(f"{model}:latest") or listed.get(f"models/{model}")
        if own and isinstance(own.get("max_model_len"), int):
            self.context = own["max_model_len"]
        if listed and not own:
            self.advice = " " + self._without_key(
                f"It does not list '{model}'. {suggest_choices(model, listed)}"
            )
            log.warning("%s may answer with another model.%s", self.host, self.advice[:300])

    def body(self, request: Request) -> dict[str, Any]:
        if self.context:  # vLLM refuses to make room for more than its context.
            room = max(self.context - request.estimated_prompt_tokens(), _LEAST_ANSWER_TOKENS)
            request = replace(request, max_tokens=min(request.max_tokens, room))
        parses_calls = any(a.startswith("--tool-call-parser") for a in self.spec.server_arguments)
        if self.is_ours and self.spec.runner == "vllm" and not parses_calls:
            request = replace(request, as_function=False)  # It holds both to the same grammar.
        body = request_body(self.spec.model, request) | (_PLAIN_SAMPLING if self.is_ours else {})
        kept = {self.renamed.get(k, k): v for k, v in body.items() if k not in self.dropped}
        return kept | self.spec.add_fields

    async def ask(self, request: Request) -> Outcome:
        """Time-outs, lost connections, 429 and 5xx are tried again, with back-off."""
        paid: list[Answer] = []
        attempt, answered = 0, self.answered
        while isinstance(found := await self._sent(request, paid), Failure) and found.may_pass:
            is_limited = found.status == 429
            if is_limited and self.answered > answered:
                attempt = 0  # The limit lets requests through, and this one has not had its turn.
            if attempt >= self.spec.retries or len(paid) == _PAID_TRIES:
                break
            # The usual five pauses for a rate limit add up to more than its minute.
            first_pause = 3 if is_limited and "insufficient_quota" not in found.message else 0.5
            back_off = first_pause * 2 ** min(attempt, 4) * random.uniform(0.75, 1)
            attempt, answered = attempt + 1, self.answered
            await anyio.sleep(min(found.pause or back_off, _LONGEST_PAUSE))
        self.answered += isinstance(found, Answer)
        if isinstance(found, Failure) and found.is_overflow:
            found = Answer(found.message, "too_long")
        return Outcome(found, paid)

    async def _sent(self, request: Request, paid: list[Answer]) -> Answer | Failure:
        try:
            async with self._client() as client:
                response = await client.post(self._at("chat/completions"), json=self.body(request))
        except httpx.HTTPError as error:
            return Failure(None, self._without_key(f"{type(error).__name__} {error}"))
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(response.text, strict=False)
        if not response.is_success:
            said = self._without_key(
                f"HTTP {response.status_code}: {error_in(reply) or response.text}"
            )
            return Failure(response.status_code, said, _asked_pause(response))
        answer = answer_in(reply, request.max_tokens)
        if answer.finish_reason != "failed":
            return self._answer_without_key(answer, request)
        said = self._without_key(answer.text)
        if answer.prompt_tokens or answer.completion_tokens:
            paid.append(replace(answer, text=said))
        return Failure(response.status_code, said)

    @property
    def _has_long_key(self) -> bool:
        """Whether the key is too long to stand in a message by chance."""
        return len(self.key) > 7

    def _without_key(self, said: object) -> str:
        text = str(said).replace(self.key, "***") if self._has_long_key else str(said)
        return " ".join(text.split())[:400]

    def _answer_without_key(self, answer: Answer, request: Request) -> Answer:
        """A proxy may echo the key. But a dummy key, such as `anything`, is a word of the answer."""
        if not self._has_long_key or _DUMMY_KEY.fullmatch(self.key) or self.key in request.prompt:
            return answer
        reasoning = answer.reasoning and answer.reasoning.replace(self.key, "***")
        return replace(answer, text=answer.text.replace(self.key, "***"), reasoning=reasoning)

    def give_way(self, failure: Failure, request: Request) -> str | None:
        """After a request with a harmless text failed: stops sending a field that nobody asked for."""
        sent, said = self.body(request).keys() - self.spec.add_fields.keys(), failure.message
        optional = sent & self.spec.optional_fields()
        if failure.is_bad_request:
            if "max_tokens" in sent and "max_completion_tokens" in said:
                self.renamed["max_tokens"] = "max_completion_tokens"
                return "max_tokens (it gets max_completion_tokens)"
            named = [field for field in sorted(optional) if field in said]
            field = next(iter(named or optional & {_SCHEMA_FIELD, "tool_choice"}), None)
        else:
            names_it = _SCHEMA_FIELD in said or "json_schema" in said
            field = _SCHEMA_FIELD if names_it and _SCHEMA_FIELD in optional else None
        if field:
            self.dropped.add(field)
        return field

    def explained(self, failure: Failure) -> UserError:
        """For a failure that any text meets."""
        status, model, said = failure.status, self.spec.model, failure.message
        if status in (404, 410) or (failure.is_bad_request and self.advice and model in said):
            return Unavailable(
                f"{self.host} has no model '{model}'; it may be retired ({said}).{self.advice}"
            )
        if status in (401, 403):
            return UserError(
                f"{self.host} refused the key (HTTP {status}). Check {self.spec.key_source}."
            )
        if not failure.may_pass:
            mend = "\nIf that is about a field, change it with add_fields, rename_fields or drop_fields."
            return UserError(
                f"{self.host} refuses every request for '{model}': {said}"
                + mend * failure.is_bad_request
            )
        if self.log_file:
            cause = root_cause(self.log_file.read_text(errors="replace"), has_started=True)
            return Outage(
                f"{self.host} stopped while it served {model}: {cause}\n"
                f"See {self.log_file}. Run the command again to resume."
            )
        return Outage(f"{self.host} is failing ({said}). Run the command again to resume.")


def _asked_pause(response: httpx.Response) -> float | None:
    """Returns the seconds that a server asks for, in a header or, as Gemini does, in the body."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", response.headers.get(name, "")):
            return float(response.headers[name]) / per_second
    found = _PAUSE_IN_A_BODY.search(response.text)
    return float(found[1]) + 1 if found else None  # It is rounded down.
