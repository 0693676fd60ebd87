"""The state of a training, saved so that it resumes on this machine or another."""

import time
from pathlib import Path
from typing import Any

import torch

from ...workspace.progress import log

CHECKPOINT_SECONDS = 120


class Checkpoint:
    def __init__(self, path: Path, model: Any, parts: dict[str, Any]) -> None:
        self.path, self.model, self.parts, self.saved_at = path, model, parts, time.monotonic()

    def restore(self) -> list[float]:
        """Returns the losses so far."""
        if not self.path.exists():
            return []
        saved = torch.load(self.path, map_location="cpu", weights_only=True)
        self.model.load_state_dict(saved["model"], strict=False)
        for name, part in self.parts.items():
            if saved[name]:  # Only a training in float16 has a scaler.
                part.load_state_dict(saved[name])
        log.info("Resuming the training at step %d", len(saved["losses"]))
        return saved["losses"]

    def is_due(self) -> bool:
        return time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS

    def save(self, losses: list[float]) -> None:
        """Without the frozen weights, which may be many gigabytes."""
        frozen = {name for name, each in self.model.named_parameters() if not each.requires_grad}
        learned = {k: v for k, v in self.model.state_dict().items() if k not in frozen}
        state = {name: part.state_dict() for name, part in self.parts.items()}
        draft = self.path.with_suffix(".new")
        with draft.open("wb") as file:
            torch.save(state | {"model": learned, "losses": losses}, file)
        draft.replace(self.path)
        self.saved_at = time.monotonic()
