"""The Prefect flows, as in `flows.benchmark("demo", ["lexicon"])`.

Each is imported when it is first asked for, so that a command pays only for its own. The flow `x`
is in `x_flow.py`, because a module named `x` would hide it here once it is imported.
"""

from importlib import import_module
from typing import Any

from ..core.flow_registry import FLOWS

_NAMES = [entry.function_name for entry in FLOWS.values()]


def __getattr__(name: str) -> Any:
    if name not in _NAMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    import_module("..tasks", __name__)  # It points Prefect at the workspace, before Prefect loads.
    return getattr(import_module(f".{name}_flow", __name__), name)


def __dir__() -> list[str]:
    return _NAMES
