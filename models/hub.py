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


class Pretrained(Spec):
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
        return self._folder is not None

    @property
    def is_on_hub(self) -> bool:
        return not self.is_local

    def locations(self) -> set[str]:
        return {"model"} if self.is_local else set()

    def weight_bytes(self) -> int | None:
        """Without downloading the weights. None if the hub does not say."""
        with suppress(Unavailable, LookupError, ValueError):
            index = json.loads(self.file("model.safetensors.index.json").read_bytes())
            return int(index["metadata"]["total_size"])
        if self._folder:
            return sum(path.stat().st_size for path in self._folder.glob("*.safetensors")) or None
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        with suppress(Unavailable), self._fetching():
            url = hf_hub_url(self.model, "model.safetensors", revision=self.revision)
            return get_hf_file_metadata(url).size
        return None

    def fingerprint(self) -> str:
        """The commit on the hub, or the hash of the folder."""
        if self._folder:
            return folder_digest(self._folder)
        if re.fullmatch("[0-9a-f]{40}", self.revision or ""):
            return str(self.revision)
        return self.file("config.json").parent.name

    def file(self, name: str) -> Path:
        if self._folder:
            if not (self._folder / name).exists():
                raise Unavailable(f"The folder {self.model} is not a model: it has no {name}.")
            return self._folder / name
        from huggingface_hub import hf_hub_download

        with self._fetching():
            return Path(hf_hub_download(self.model, name, revision=self.revision))

    def load_part(self, loader: Any, **options: Any) -> Any:
        """Loads a model, tokenizer or configuration. Code that comes with a model is never run."""
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        source = self._folder or self.model
        options |= {"revision": self.revision, "trust_remote_code": False}
        with self._fetching():
            return loader.from_pretrained(source, **options)

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            if _is_denied(error):
                raise Unavailable(
                    f"The hub denies access to '{self.model}'. If it is gated, accept its licence at "
                    f"https://huggingface.co/{self.model} and set HF_TOKEN to a token of that account."
                ) from None
            raise Unavailable(
                f"Cannot load the model '{self.model}': {first_line(error)}"
            ) from None

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "auto":
            found = torch.accelerator.current_accelerator(check_available=True)
            if not found and gpus():
                _say_card_is_unusable()
            return found or torch.device("cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError) as error:
            raise Unavailable(
                f"Cannot use the device '{self.device}': {first_line(error)}"
            ) from None


UNUSABLE_CARD = (
    "nvidia-smi sees a card, but torch cannot use it. Update NVIDIA's driver (PyPI's torch 2.13 needs "
    "version 580), or install a build of torch for the driver's CUDA."
)


@cache
def _say_card_is_unusable() -> None:
    log.warning("%s Until then, models run on the CPU.", UNUSABLE_CARD)


def _is_denied(error: BaseException | None) -> bool:
    """The libraries wrap the hub's reply in errors of their own."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in (401, 403) or _is_denied(error.__cause__))
