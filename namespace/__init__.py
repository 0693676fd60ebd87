"""Which emotion detector to use, at what cost, and whether the numbers can be trusted.

    affectbench.load("ready", language="pt").predict(["Que dia lindo!"])

`load` needs no workspace. `ingest`, `benchmark`, `export` and `sql` start its servers by themselves.
"""

# This folder installs as the package itself, above the others.
# pyright: reportMissingImports=false

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.predictor import load
    from .api.workspace import benchmark, export, ingest, sql
    from .core.errors import UserError

__all__ = ["UserError", "benchmark", "export", "ingest", "load", "sql"]
_HOMES = {"load": ".api.predictor", "UserError": ".core.errors"}


def __getattr__(name: str) -> Any:
    """Imports late, so that a command starts at once, and `load` brings in no Prefect or SQL."""
    if name not in __all__:
        raise AttributeError(f"module 'affectbench' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, ".api.workspace"), __name__), name)


def __dir__() -> list[str]:
    return __all__
