"""The Prefect flows."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .. import tasks as tasks  # Points Prefect at the workspace before Prefect is imported.

if TYPE_CHECKING:
    from .add_labels import add_labels
    from .benchmark import benchmark
    from .detect_shards import detect_shards
    from .distill import distill
    from .explain import explain
    from .export import export
    from .frame import frame
    from .import_predictions import import_predictions
    from .ingest import ingest
    from .measure import measure
    from .predict import predict
    from .report import report
    from .sample import sample
    from .study import study, study_turn
    from .synthesize import synthesize
    from .translate import compare_translations, translate

__all__ = [
    "add_labels",
    "benchmark",
    "compare_translations",
    "detect_shards",
    "distill",
    "explain",
    "export",
    "frame",
    "import_predictions",
    "ingest",
    "measure",
    "predict",
    "report",
    "sample",
    "study",
    "study_turn",
    "synthesize",
    "translate",
]
_HOMES = {"compare_translations": "translate", "study_turn": "study"}


class _LateFlows(ModuleType):
    """Imports a flow when it is asked for, so that a command pays only for its own."""

    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f".{_HOMES.get(name, name)}", __name__), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Python binds each module that it imports here, where it would hide the flow of its name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _LateFlows
