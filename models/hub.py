"""Pretrained models, from the Hugging Face hub or from a folder."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import Unavailable, first_line
from ..core.hashing import folder_digest
from ..core.specs import Operational, Spec
from ..workspace.machine import gpus
from ..workspace.progress import log
from ..workspace.settings import user_path

if TYPE_CHECKING:
    import torch

UNUSABLE_GPU_MESSAGE = (
    "nvidia-smi sees a card, but torch cannot use it. Update NVIDIA's driver (PyPI's torch 2.13 needs "
    "version 580), or install a build of torch for the driver's CUDA."
)


class Pretrained(Spec):
    """Where a pretrained model comes from, and the device that it runs on."""

    model: str
    """A name on the hub, or a folder."""
    revision: str | None = None
    """Without one, each run uses the hub's newest."""
    device: Operational[str] = "auto"

    @property
    def _folder(self) -> Path | None:
        folder = user_path(self.model)
        return folder if folder.is_dir() else None

    @property
    def is_local(self) -> bool:
        """Whether `model` is a path on this machine."""
        return self._folder is not None

    @property
    def is_on_hub(self) -> bool:
        """Whether `model` is a name on the Hugging Face hub."""
        return not self.is_local

    def locations(self) -> set[str]:
        """Return `model`, if it is a path."""
        return {"model"} if self.is_local else set()

    def weight_bytes(self) -> int | None:
        """Return the size of the weights without downloading them, or None if it is unknown."""
        with suppress(Unavailable, LookupError, ValueError):
            index = json.loads(self.file("model.safetensors.index.json").read_bytes())
            return int(index["metadata"]["total_size"])
        if self._folder:
            return sum(path.stat().st_size for path in self._folder.glob("*.safetensors")) or None
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        with suppress(Unavailable), self._explaining_errors():
            url = hf_hub_url(self.model, "model.safetensors", revision=self.revision)
            return get_hf_file_metadata(url).size
        return None

    def fingerprint(self) -> str:
        """Return the model's commit on the hub, or the hash of its folder."""
        if self._folder:
            return folder_digest(self._folder)
        if re.fullmatch("[0-9a-f]{40}", self.revision or ""):
            return str(self.revision)
        return self.file("config.json").parent.name  # The hub's cache names folders by commit.

    def file(self, name: str) -> Path:
        """Return the local path of one of the model's files, downloading it if needed."""
        if self._folder:
            if not (self._folder / name).exists():
                raise Unavailable(f"The folder {self.model} is not a model: it has no {name}.")
            return self._folder / name
        from huggingface_hub import hf_hub_download

        with self._explaining_errors():
            return Path(hf_hub_download(self.model, name, revision=self.revision))

    def load_part(self, loader: Any, **options: Any) -> Any:
        """Load the model, its tokenizer or its configuration, and never run code that comes with it.

        Args:
            loader: A class of transformers with `from_pretrained`, such as `AutoTokenizer`.
            **options: Further arguments of `from_pretrained`.
        """
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        source = self._folder or self.model
        options |= {"revision": self.revision, "trust_remote_code": False}
        with self._explaining_errors():
            return loader.from_pretrained(source, **options)

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn a failure to fetch or read the model into `Unavailable`."""
        try:
            yield
        except (OSError, ValueError) as error:
            if _is_access_denied(error):
                raise Unavailable(
                    f"The hub denies access to '{self.model}'. If it is gated, accept its licence at "
                    f"https://huggingface.co/{self.model} and set HF_TOKEN to a token of that account."
                ) from None
            raise Unavailable(
                f"Cannot load the model '{self.model}': {first_line(error)}"
            ) from None

    def torch_device(self) -> "torch.device":
        """Return the device to run on. `auto` is the machine's accelerator, or else the CPU."""
        import torch

        if self.device == "auto":
            accelerator = torch.accelerator.current_accelerator(check_available=True)
            if not accelerator and gpus():
                _warn_once_of_unusable_gpu()
            return accelerator or torch.device("cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError) as error:
            raise Unavailable(
                f"Cannot use the device '{self.device}': {first_line(error)}"
            ) from None


@cache
def _warn_once_of_unusable_gpu() -> None:
    log.warning("%s Until then, models run on the CPU.", UNUSABLE_GPU_MESSAGE)


def _is_access_denied(error: BaseException | None) -> bool:
    """Look for a 401 or 403 among an error's causes, as the libraries wrap the hub's reply."""
    if error is None:
        return False
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status in (401, 403) or _is_access_denied(error.__cause__)
