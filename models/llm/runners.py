"""The ways to run a language model: an endpoint, a server that we start, or this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.chat import Backend
from ...core.errors import Unavailable
from ...workspace import machine
from ...workspace.machine import free_gpu_memory
from ...workspace.settings import Settings
from . import vllm
from .endpoint import Address, connect
from .managed import find_server_program, serve
from .model import LanguageModel


def check_machine(spec: LanguageModel) -> None:
    """Raise `Unavailable` if the model can be neither reached nor served from here."""
    spec.check_endpoint()
    if spec.endpoint or spec.runs_in_process:
        return
    if spec.runner == "vllm" and not machine.gpus() and not Settings().vllm:
        raise Unavailable(
            f"{spec.model} needs a GPU, an endpoint in AFFECTBENCH_LLM_URL, or a CPU build of vLLM "
            "in AFFECTBENCH_VLLM."
        )
    find_server_program(spec)
    if spec.runner == "vllm":
        vllm.gpus_needed(spec)


@contextmanager
def open_backend(spec: LanguageModel, key: str | None = None) -> Iterator[Backend]:
    """Yield a backend that answers requests. A server that is started for it stops on exit.

    Args:
        spec: The model.
        key: The API key for an endpoint, if it is not to be read from the environment.
    """
    if spec.endpoint:
        address = Address(spec.endpoint, key or spec.key_from_environment())
        with connect(spec, address) as backend:
            yield backend
        return
    free_gpu_memory()  # vLLM does not start unless nearly all of it is free.
    if spec.runner == "local":
        from .local import Local

        yield Local(spec)
    elif spec.only_translates:
        from .seq2seq import Seq2Seq

        yield Seq2Seq(spec)
    else:
        with serve(spec) as address, connect(spec, address) as backend:
            yield backend
