"""The ways to run a language model: an endpoint, a server that we start, or this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.chat import Backend
from ...core.errors import Unavailable
from ...workspace import machine
from ...workspace.machine import free_gpu_memory
from ...workspace.settings import Settings
from . import vllm
from .endpoint import Address, connected
from .managed import served, server_program
from .model import LanguageModel


def check_machine(spec: LanguageModel) -> None:
    """Raises `Unavailable` if the model can be neither asked nor served from here."""
    spec.check_endpoint()
    if spec.endpoint or spec.runner in ("local", "seq2seq"):
        return
    if spec.runner == "vllm" and not machine.gpus() and not Settings().vllm:
        raise Unavailable(
            f"{spec.model} needs a GPU, an endpoint in AFFECTBENCH_LLM_URL, or a CPU build of vLLM "
            "in AFFECTBENCH_VLLM."
        )
    server_program(spec)
    if spec.runner == "vllm":
        vllm.cards_needed(spec)


@contextmanager
def opened(spec: LanguageModel, key: str | None = None) -> Iterator[Backend]:
    if spec.endpoint:
        with connected(spec, Address(spec.endpoint, key or spec.key_from_environment())) as backend:
            yield backend
        return
    free_gpu_memory()  # vLLM does not start unless nearly all of it is free.
    if spec.runner == "local":
        from .local import Local

        yield Local(spec)
    elif spec.runner == "seq2seq":
        from .seq2seq import Seq2Seq

        yield Seq2Seq(spec)
    else:
        with served(spec) as address, connected(spec, address) as backend:
            yield backend
