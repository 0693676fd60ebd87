"""Checkpoints of a training, from which it resumes on this machine or another."""

import time
from pathlib import Path
from typing import Any

import torch

from ...workspace.progress import log

CHECKPOINT_SECONDS = 120


class Checkpoint:
    """A file with the model's trained weights, the losses so far, and the state of other objects."""

    def __init__(self, path: Path, model: Any, stateful: dict[str, Any]) -> None:
        """Take, in `stateful`, the objects with a `state_dict` to save, such as the optimizer."""
        self.path = path
        self.model = model
        self.stateful = stateful
        self.saved_at = time.monotonic()

    def restore(self) -> list[float]:
        """Load the checkpoint if there is one, and return the loss of each step that it has done."""
        if not self.path.exists():
            return []
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        self.model.load_state_dict(state["model"], strict=False)
        for name, component in self.stateful.items():
            if state[name]:  # Only a training in float16 has a scaler.
                component.load_state_dict(state[name])
        log.info("Resuming the training at step %d", len(state["losses"]))
        return state["losses"]

    def is_due(self) -> bool:
        """Return whether it is time to save again."""
        return time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS

    def save(self, losses: list[float]) -> None:
        """Replace the checkpoint atomically. Frozen weights, which may be gigabytes, are left out."""
        frozen = {name for name, value in self.model.named_parameters() if not value.requires_grad}
        trained = {
            name: value for name, value in self.model.state_dict().items() if name not in frozen
        }
        state = {name: component.state_dict() for name, component in self.stateful.items()}
        draft = self.path.with_suffix(".new")
        with draft.open("wb") as file:
            torch.save(state | {"model": trained, "losses": losses}, file)
        draft.replace(self.path)
        self.saved_at = time.monotonic()
