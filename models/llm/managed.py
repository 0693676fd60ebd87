"""Starting a vLLM or llama.cpp server for one model, and always stopping it."""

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

_MAX_START_SECONDS = 3600  # The first start downloads the weights.


def find_server_program(spec: LanguageModel) -> str:
    """Return the path of the runner's program. Raise `Unavailable` if it is not installed."""
    if spec.runner == "vllm":
        name = Settings().vllm_program()
        fix = "Run `make vllm`, or set AFFECTBENCH_VLLM."
    else:
        name = "llama-server"
        fix = "Install llama.cpp."
    program = shutil.which(name)
    if not program:
        raise Unavailable(f"{spec.model} needs {Path(name).name}. {fix}")
    return program


def _server_command(spec: LanguageModel, program: str, socket: Path) -> list[str]:
    """Build the command. The address comes last, so that no spec can open it to the network."""
    if spec.runner == "vllm":
        return [program, *vllm.arguments(spec, socket.parent), "--uds", str(socket)]
    file = spec.model if spec.is_gguf_file else str(gguf_file(spec))
    options = ["--model", file, "--alias", spec.model, "--ctx-size", str(spec.max_model_len)]
    return [program, *options, "--no-ui", *spec.server_arguments, "--host", str(socket)]


@contextmanager
def serve(spec: LanguageModel) -> Iterator[Address]:
    """Start a server for the model, yield its address once it is healthy, and stop it on exit.

    It listens on a Unix socket in a private folder, since its key does not guard every route.
    """
    key = secrets.token_hex(20)
    program = find_server_program(spec)
    log_file = Settings().folder("logs") / f"{spec.runner}-{uuid4().hex[:8]}.log"
    log.info("Starting %s for %s", spec.runner, spec.model)
    # Under /tmp itself, since the path of a socket has at most about a hundred characters.
    with TemporaryDirectory(prefix="affectbench-", dir="/tmp") as folder:
        socket = Path(folder, "llm.sock")
        # The key is in the environment, since any user can read a command line.
        environment = os.environ | {"VLLM_API_KEY": key, "LLAMA_API_KEY": key}
        if spec.runner == "vllm":
            environment |= vllm.environment(program, socket.parent)
        with tethered(_server_command(spec, program, socket), environment, log_file) as server:
            deadline = time.monotonic() + _MAX_START_SECONDS
            while not _is_healthy(socket):
                if server.poll() is not None or time.monotonic() > deadline:
                    cause = root_cause(log_file.read_text(errors="replace"))
                    raise UserError(f"{spec.runner} did not start: {cause}\nSee {log_file}.")
                time.sleep(0.2)
            yield Address(url="http://localhost/v1", key=key, socket=socket, log_file=log_file)


def _is_healthy(socket: Path) -> bool:
    try:
        transport = httpx.HTTPTransport(uds=str(socket))
        with httpx.Client(transport=transport, trust_env=False) as client:
            return client.get("http://localhost/health").is_success
    except httpx.TransportError:
        return False
