"""Choose an emotion detector, and measure how common each emotion is in your texts.

    affectbench.load("ready", language="pt").predict(["Que dia lindo!"])

`load` needs no workspace. The other functions start its servers by themselves.
"""

# This folder installs as the package itself, above the others.
# pyright: reportMissingImports=false

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.flows import add_labels, annotate, benchmark, export, ingest, measure, sample
    from .api.predictor import load
    from .api.sql import sql
    from .core.errors import UserError

__all__ = [
    "UserError",
    "add_labels",
    "annotate",
    "benchmark",
    "export",
    "ingest",
    "load",
    "measure",
    "sample",
    "sql",
]
_MODULES = {"load": ".api.predictor", "sql": ".api.sql", "UserError": ".core.errors"}


def __getattr__(name: str) -> Any:
    """Import late, so that a command starts at once, and `load` brings in no Prefect or SQL."""
    if name not in __all__:
        raise AttributeError(f"module 'affectbench' has no attribute '{name}'")
    return getattr(import_module(_MODULES.get(name, ".api.flows"), __name__), name)


def __dir__() -> list[str]:
    return __all__
