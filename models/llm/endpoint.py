"""Any OpenAI-compatible endpoint."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import anyio
import openai
from anyio.from_thread import BlockingPortal, start_blocking_portal

from ...core.chat import Answer, Outage, Request
from ...core.errors import UserError, choices, first_line

if TYPE_CHECKING:
    from .model import LanguageModel

_OVERFLOW = re.compile(
    r"context.(length|size|window)|maximum model length|too (long|many tokens)", re.I
)
_FINISH_REASONS = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "eos"), "stop"),
    **dict.fromkeys(("length", "repetition"), "length"),
    "content_filter": "refused",
}


@contextmanager
def connected(spec: "LanguageModel", url: str, key: str | None) -> Iterator["Endpoint"]:
    with start_blocking_portal() as portal:
        endpoint = Endpoint(spec, url, key, portal)
        try:
            portal.call(endpoint.check_model)
            yield endpoint
        finally:
            portal.call(endpoint.client.close)


class Endpoint:
    def __init__(
        self, spec: "LanguageModel", url: str, key: str | None, portal: BlockingPortal
    ) -> None:
        self.spec, self.key, self.portal = spec, (key or "").strip(), portal
        parts = urlsplit(url)
        self.host = parts.netloc.rpartition("@")[2]
        # The client retries time-outs, lost connections, 429 and 5xx, with back-off and Retry-After.
        self.client = openai.AsyncOpenAI(
            base_url=url if parts.path.strip("/") else f"{url.rstrip('/')}/v1",
            api_key=self.key or "none",
            timeout=spec.timeout,
            max_retries=spec.retries,
        )

    async def check_model(self) -> None:
        """Some servers answer to any model name, which would file one model's work under another's."""
        try:
            listed = [model.id for model in (await self.client.models.list()).data or ()]
        except (openai.NotFoundError, openai.PermissionDeniedError):
            return  # Not every server, or key, lists models.
        except openai.APIError as error:
            raise self._explained(error) from None
        names = {self.spec.model, f"{self.spec.model}:latest", f"models/{self.spec.model}"}
        if listed and not names & set(listed):
            known = choices(self.spec.model, listed)
            raise UserError(f"{self.host} does not serve '{self.spec.model}'. {known}")

    def answers(self, requests: Iterable[Request]) -> Iterator[list[tuple[int, Answer]]]:
        waiting, failure = enumerate(requests), None
        flying: dict[Future[Answer], int] = {}
        arrived: list[tuple[int, Answer]] = []
        try:
            while True:
                # After a failure nothing more is sent, but what is on its way has been paid for.
                for index, request in islice(
                    waiting, 0 if failure else self.spec.concurrency - len(flying)
                ):
                    flying[self.portal.start_task_soon(self._ask, request)] = index
                if arrived:
                    yield arrived
                if not flying:
                    break
                arrived = []
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    index = flying.pop(future)
                    if error := future.exception():
                        failure = failure or error
                    else:
                        arrived.append((index, future.result()))
        finally:
            for future in flying:
                future.cancel()
        if failure:
            raise failure

    async def _ask(self, request: Request) -> Answer:
        for attempt in range(self.spec.retries + 1):
            await anyio.sleep(attempt and min(2**attempt / 4, 8))
            try:
                reply = await self.client.post(
                    "/chat/completions", body=self._body(request), cast_to=object
                )
            except openai.APIError as error:
                if getattr(error, "status_code", 0) in (400, 413, 422):
                    if _OVERFLOW.search(str(error)):
                        return Answer("", "too_long")
                    if error.code == "content_filter":
                        return Answer("", "refused")
                raise self._explained(error) from None
            except ValueError:  # A body that is not JSON.
                continue
            if answer := _answer(reply):
                return answer
        raise Outage(
            f"{self.host} keeps replying without an answer. Run the command again to resume."
        )

    def _body(self, request: Request) -> dict[str, Any]:
        # Every sampling parameter is sent, since a server would take the model's own defaults.
        body: dict[str, Any] = {
            "model": self.spec.model,
            "messages": [{"role": "user", "content": request.prompt}],
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
            "top_p": 1,
            "frequency_penalty": 0,
            "presence_penalty": 0,
        }
        if request.schema and request.as_function:
            body["tools"] = [
                {"type": "function", "function": {"name": "answer", "parameters": request.schema}}
            ]
            body["tool_choice"] = {"type": "function", "function": {"name": "answer"}}
        elif request.schema:
            shape = {"name": "answer", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body

    def _explained(self, error: openai.APIError) -> UserError:
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            variable = (
                self.spec.api_key_secret or self.spec.api_key_env or "AFFECTBENCH_LLM_API_KEY"
            )
            return UserError(f"{self.host} refused the key (HTTP {status}). Check {variable}.")
        said = first_line(Exception(str(error).replace(self.key, "***") if self.key else error))
        if status and status < 500 and status not in (408, 409, 429):
            return UserError(f"{self.host} refused the request for '{self.spec.model}': {said}")
        return Outage(f"{self.host} is failing ({said}). Run the command again to resume.")


def _answer(reply: Any) -> Answer | None:
    """None for a reply that holds no answer, such as one that the server aborted."""
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, finish_reason = choice["message"], _FINISH_REASONS[choice["finish_reason"]]
        calls = message.get("tool_calls")
        text = calls[0]["function"]["arguments"] if calls else message.get("content") or ""
    except (LookupError, TypeError, AttributeError):
        return None
    return Answer(
        text=str(text),
        finish_reason="refused" if message.get("refusal") else finish_reason,
        prompt_tokens=usage.get("prompt_tokens") or 0,
        completion_tokens=usage.get("completion_tokens") or 0,
        reasoning=message.get("reasoning") or message.get("reasoning_content"),
    )
