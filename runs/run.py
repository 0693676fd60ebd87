"""A flow's run: its record in the warehouse, its LLM session, and where its GPU work goes."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import UUID

import psutil
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from pydantic_core import to_jsonable_python
from sqlalchemy.exc import DBAPIError

from ..core.errors import UserError, first_line
from ..core.requests import Budget
from ..db.connection import OUTAGES
from ..models.base import DetectorSpec
from ..models.llm.model import LanguageModel
from ..workspace import files
from ..workspace.garbage_collection import resume_collecting
from ..workspace.machine import gpus
from ..workspace.settings import Settings
from . import pools, recovery
from .artifacts import show_summary
from .decorators import STOPS
from .llm_session import LlmSession, llm_session
from .pools import is_scheduled
from .queries import runs
from .queries.runs import checks_of_run
from .summary import RunSummary

_PACKAGES = (
    *("affectbench", "prefect", "great-expectations", "polars", "numpy", "scikit-learn"),
    *("spacy", "simplemma", "torch", "transformers"),
)


@dataclass(frozen=True)
class Run:
    id: UUID | None
    session: LlmSession
    has_gpu_pool: bool = False
    is_nested: bool = False
    """Whether another flow started it."""
    reads_files_again: bool = False
    """Whether a stored corpus's name stands for what its files hold now."""
    corpora_read: set[str] = field(default_factory=set)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    summary: RunSummary = field(default_factory=RunSummary)

    def is_scheduled(self) -> bool:
        return self.id is not None and is_scheduled(self.id)

    @property
    def is_dry(self) -> bool:
        return self.session.budget.dry_run

    def hands_over(self, spec: DetectorSpec) -> bool:
        """Whether this detector's work goes to the gpu pool."""
        if not self.has_gpu_pool or self.is_dry or not spec.uses_gpu:
            return False
        return spec.requires_gpu or bool(pools.online_workers("gpu"))

    def check_can_run(self, spec: DetectorSpec) -> None:
        """Raises `Unavailable`. What goes to the gpu pool is checked there, and a dry run needs
        no key and no card.
        """
        if self.is_dry and isinstance(spec, LanguageModel):
            return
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
def recorded_run(budget: Budget | None = None, shared: LlmSession | None = None) -> Iterator[Run]:
    """A flow that is given its caller's session shares that one's budget and open model."""
    resume_collecting()
    record = FlowRunContext.get().flow_run  # pyright: ignore[reportOptionalMemberAccess]
    assert record
    given = {name: value for name, value in flow_run.parameters.items() if name != "session"}
    is_nested = bool(record.parent_task_run_id) or pools.HANDED_OVER in record.tags
    if Settings().pool:
        os.chdir(files.root())  # A worker's own folder is removed when the run ends.
    with runs.alive(record.id), _outcome_recorded(record.id):
        started_at = runs.start_run(
            record.id, flow=flow_run.flow_name, parameters=to_jsonable_python(given), **_machine()
        )
        with nullcontext(shared) if shared else llm_session(budget) as session:
            run = Run(
                record.id,
                session,
                has_gpu_pool=pools.has_gpu_pool(),
                is_nested=is_nested,
                reads_files_again=bool(record.deployment_id) and not is_nested,
                started_at=started_at,
            )
            with _summarised(run, record.name):
                yield run


@contextmanager
def _outcome_recorded(identifier: UUID) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with suppress(DBAPIError):  # The database may be what failed.
            if isinstance(error, STOPS):
                runs.finish_run(identifier, "cancelled")
            else:
                said = first_line(error).replace("\0", "")
                runs.finish_run(identifier, "failed", said)
        raise
    runs.finish_run(identifier, "completed")


@contextmanager
def _summarised(run: Run, name: str) -> Iterator[None]:
    try:
        with run.summary.listening("Notices", logging.WARNING):
            yield
    except UserError as error:
        run.summary.add("Result", "The run failed.", *str(error).splitlines())
        with suppress(*OUTAGES, UserError):
            _show_summary(run, name)
        raise
    _show_summary(run, name)


def _show_summary(run: Run, name: str) -> None:
    assert run.id
    if checks := checks_of_run(run.id):
        failed = [row._asdict() for row in checks if not row.success]
        run.summary.add(
            "Validation",
            f"{len(checks) - len(failed)} of {len(checks)} checks passed.",
            rows=failed,
        )
    if not run.is_nested and (run.is_dry or run.session.usage.requests):
        run.summary.add("Still to do" if run.is_dry else "LLM usage", str(run.session.usage))
    if markdown := run.summary.markdown():
        show_summary(name, markdown)


def recover_dead_runs() -> None:
    for cancelled in recovery.recover(runs.claim_dead_runs()):
        runs.finish_run(cancelled, "cancelled")
