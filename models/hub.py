"""Pretrained models, from the Hugging Face hub or from a folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import Unavailable, first_line
from ..core.hashing import folder_digest
from ..core.paths import user_path
from ..core.specs import Spec

if TYPE_CHECKING:
    import torch


class Pretrained(Spec):
    model: str
    """A name on the hub, or a folder."""
    revision: str | None = None
    """Without one, each run uses the hub's newest."""
    device: str = "auto"

    @property
    def _folder(self) -> Path | None:
        folder = user_path(self.model)
        return folder if folder.is_dir() else None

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
            raise Unavailable(
                f"Cannot load the model '{self.model}': {first_line(error)}"
            ) from None

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "auto":
            found = torch.accelerator.current_accelerator(check_available=True)
            return found or torch.device("cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError) as error:
            raise Unavailable(
                f"Cannot use the device '{self.device}': {first_line(error)}"
            ) from None
