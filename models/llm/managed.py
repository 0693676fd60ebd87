"""Starts vLLM or llama.cpp for one model, and always stops it."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx

from ...core.errors import Unavailable, UserError
from ...workspace.processes import tethered
from ...workspace.progress import log
from ...workspace.settings import Settings
from . import vllm
from .endpoint import Address
from .gguf_files import gguf_file
from .model import LanguageModel
from .server_logs import root_cause

_START_SECONDS = 3600  # The first start downloads the weights.


def server_program(spec: LanguageModel) -> str:
    name, mend = "llama-server", "Install llama.cpp."
    if spec.runner == "vllm":
        name, mend = Settings().vllm_program(), "Run `make vllm`, or set AFFECTBENCH_VLLM."
    if not (program := shutil.which(name)):
        raise Unavailable(f"{spec.model} needs {Path(name).name}. {mend}")
    return program


def server_command(spec: LanguageModel, program: str, socket: Path) -> list[str]:
    """The address comes last, so that no argument from a spec can open the server to the network."""
    if spec.runner == "vllm":
        return [program, *vllm.arguments(spec, socket.parent), "--uds", str(socket)]
    file = spec.model if spec.is_gguf_file else str(gguf_file(spec))
    options = ["--model", file, "--alias", spec.model, "--ctx-size", str(spec.max_model_len)]
    return [program, *options, "--no-ui", *spec.server_arguments, "--host", str(socket)]


@contextmanager
def served(spec: LanguageModel) -> Iterator[Address]:
    """It listens on a socket in a private folder, since its key does not guard every route."""
    key, program = secrets.token_hex(20), server_program(spec)
    log_file = Settings().folder("logs") / f"{spec.runner}-{uuid4().hex[:8]}.log"
    log.info("Starting %s for %s", spec.runner, spec.model)
    # Under /tmp itself, since the path of a socket has at most about a hundred characters.
    with TemporaryDirectory(prefix="affectbench-", dir="/tmp") as folder:
        socket = Path(folder, "llm.sock")
        # The key is in the environment, since any user can read a command line.
        environment = os.environ | {"VLLM_API_KEY": key, "LLAMA_API_KEY": key}
        if spec.runner == "vllm":
            environment |= vllm.environment(program, socket.parent)
        with tethered(server_command(spec, program, socket), environment, log_file) as server:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_healthy(socket):
                if server.poll() is not None or time.monotonic() > deadline:
                    cause = root_cause(log_file.read_text(errors="replace"))
                    raise UserError(f"{spec.runner} did not start: {cause}\nSee {log_file}.")
                time.sleep(0.2)
            yield Address("http://localhost/v1", key, socket, log_file)


def _is_healthy(socket: Path) -> bool:
    try:
        with httpx.Client(
            transport=httpx.HTTPTransport(uds=str(socket)), trust_env=False
        ) as client:
            return client.get("http://localhost/health").is_success
    except httpx.TransportError:
        return False
