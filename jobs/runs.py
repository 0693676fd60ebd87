"""A flow's run: its record in the warehouse, its LLM session, and where its GPU work goes."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import UUID

import psutil
from prefect.runtime import flow_run
from pydantic_core import to_jsonable_python
from sqlalchemy.exc import DBAPIError

from ..core.errors import first_line
from ..core.llm_specs import Budget
from ..db import runs
from ..models.base import DetectorSpec
from ..runtime import pools, recovery
from ..runtime.machine import gpus
from .sessions import Session, llm_session

_PACKAGES = (
    *("affectbench", "prefect", "great-expectations", "polars", "numpy", "scikit-learn"),
    *("spacy", "simplemma", "torch", "transformers"),
)


@dataclass(frozen=True)
class Run:
    id: UUID | None
    session: Session
    has_gpu_pool: bool = False

    @property
    def is_dry(self) -> bool:
        return self.session.budget.dry_run

    def hands_over(self, spec: DetectorSpec) -> bool:
        """Whether this detector's work goes to the gpu pool."""
        if not self.has_gpu_pool or self.is_dry or not spec.uses_gpu:
            return False
        return spec.requires_gpu or bool(pools.online_workers("gpu"))

    def check_can_run(self, spec: DetectorSpec) -> None:
        """Raises `Unavailable`. What goes to the gpu pool is checked there."""
        if not (self.has_gpu_pool and spec.requires_gpu):
            spec.check_machine()

    def report_back(self, value: Any) -> None:
        """Leaves a result, and what it took, for the run that handed this one its work."""
        assert self.id
        runs.store_outcome(
            self.id, to_jsonable_python({"value": value, "usage": self.session.usage})
        )


def run_id() -> UUID | None:
    return UUID(flow_run.id) if flow_run.id else None


@cache
def _machine() -> dict[str, Any]:
    return {
        "packages": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
            "gpus": gpus(),
        },
    }


@contextmanager
def recorded_run(budget: Budget | None = None, shared: Session | None = None) -> Iterator[Run]:
    """A flow that is given its caller's session shares that one's budget and open model."""
    identifier = run_id()
    assert identifier
    given = {name: value for name, value in flow_run.parameters.items() if name != "session"}
    with runs.alive(identifier):
        parameters = to_jsonable_python(given)
        runs.start_run(identifier, flow=flow_run.flow_name, parameters=parameters, **_machine())
        try:
            with nullcontext(shared) if shared else llm_session(budget) as session:
                yield Run(identifier, session, pools.has_gpu_pool())
        except BaseException as error:
            with suppress(DBAPIError):  # The database may be what failed.
                runs.finish_run(identifier, first_line(error).replace("\0", ""))
            raise
        runs.finish_run(identifier, None)


def recover_dead_runs() -> None:
    recovery.recover(runs.claim_dead_runs())
