"""Starts vLLM or llama.cpp for one model, and always stops it."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import UserError
from ...core.processes import LOOPBACK, answers_http, free_port, tethered
from ...core.progress import log
from ...core.settings import Settings

if TYPE_CHECKING:
    from .model import LanguageModel

_START_SECONDS = 3600  # The first start downloads the weights.


def server_command(spec: "LanguageModel", program: str, port: int) -> list[str]:
    # The address comes last, so that no argument from a spec can open the server to the network.
    address = ["--host", LOOPBACK, "--port", str(port)]
    context = str(spec.max_model_len)
    if spec.runner == "llama.cpp":
        options = ["--model", spec.model, "--alias", spec.model, "--ctx-size", context, "--no-ui"]
        return [program, *options, *spec.server_arguments, *address]
    options = [
        "--served-model-name",
        spec.model,
        "--max-model-len",
        context,
        "--generation-config",
        "vllm",
    ]
    revision = [] if Path(spec.model).is_dir() else ["--revision", spec.fingerprint()]
    return [program, "serve", spec.model, *options, *revision, *spec.server_arguments, *address]


@contextmanager
def served(spec: "LanguageModel") -> Iterator[tuple[str, str]]:
    """Yields the server's URL and its key."""
    port, key = free_port(), secrets.token_hex(20)
    url, log_file = (
        f"http://{LOOPBACK}:{port}",
        Settings().folder("logs") / f"{spec.runner}-{port}.log",
    )
    # The key is in the environment, since any user can read a command line.
    environment = os.environ | {"VLLM_API_KEY": key, "LLAMA_API_KEY": key, "VLLM_HOST_IP": LOOPBACK}
    log.info("Starting %s for %s", spec.runner, spec.model)
    with tethered(
        server_command(spec, spec.server_program(), port), environment, log_file
    ) as server:
        deadline = time.monotonic() + _START_SECONDS
        while not answers_http(f"{url}/health"):
            if server.poll() is not None or time.monotonic() > deadline:
                said = log_file.read_text(errors="replace").strip().splitlines()[-1:]
                raise UserError(
                    f"{spec.runner} did not start: {''.join(said)[:200]}\nSee {log_file}."
                )
            time.sleep(0.2)
        yield f"{url}/v1", key
