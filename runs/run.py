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
from ..workspace import addresses, files
from ..workspace.garbage_collection import resume_collection
from ..workspace.machine import gpus
from ..workspace.settings import Settings
from . import pools
from .artifacts import show_summary
from .decorators import STOPS
from .llm_session import LlmSession, llm_session
from .queries import runs
from .summary import RunSummary

_RECORDED_PACKAGES = (
    "affectbench",
    "prefect",
    "great-expectations",
    "polars",
    "numpy",
    "scikit-learn",
    "spacy",
    "simplemma",
    "torch",
    "transformers",
)


@dataclass(frozen=True)
class Run:
    """The context of a flow run, which the flow passes to its tasks.

    Attributes:
        id: The run's id in Prefect and in the warehouse, or None outside a flow.
        session: Its LLM budget, usage and open backend.
        has_gpu_pool: Whether it can hand work to the `gpu` pool.
        is_nested: Whether another flow started it.
        reads_files_again: Whether naming a stored corpus ingests the corpus's files again.
        corpora_read: The corpora whose files it has ingested again, so that it does so only once.
        terms_shown: The terms of use that it has shown, so that it shows each only once.
        started_at: When it started, by the warehouse's clock.
        summary: The page that the Prefect UI shows when it ends.
    """

    id: UUID | None
    session: LlmSession
    has_gpu_pool: bool = False
    is_nested: bool = False
    reads_files_again: bool = False
    corpora_read: set[str] = field(default_factory=set)
    terms_shown: set[str] = field(default_factory=set)
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    summary: RunSummary = field(default_factory=RunSummary)

    def is_scheduled(self) -> bool:
        """Return whether a schedule started this run, or starts runs on the same corpus or study."""
        return self.id is not None and pools.is_scheduled(self.id)

    @property
    def is_dry_run(self) -> bool:
        """Whether this is a dry run, which counts LLM requests instead of sending them."""
        return self.session.budget.dry_run

    def delegates_to_gpu_pool(self, spec: DetectorSpec) -> bool:
        """Return whether a detector's work goes to the `gpu` pool."""
        if not self.has_gpu_pool or self.is_dry_run or not spec.uses_gpu:
            return False
        return spec.requires_gpu or bool(pools.count_online_workers("gpu"))

    def check_can_run(self, spec: DetectorSpec) -> None:
        """Raise `Unavailable` if this machine has to run a detector and cannot.

        Work that goes to the `gpu` pool is checked there. An LLM's dry run needs no key and no GPU.
        """
        if self.is_dry_run and isinstance(spec, LanguageModel):
            return
        if not (self.has_gpu_pool and spec.requires_gpu):
            spec.check_machine()

    def store_outcome(self, value: Any) -> None:
        """Store a result and the LLM usage, for the run that handed this one its work."""
        assert self.id
        outcome = {"value": value, "usage": self.session.usage}
        runs.store_outcome(self.id, to_jsonable_python(outcome))


def current_run_id() -> UUID | None:
    """Return the id of the current flow run, or None outside a flow."""
    return UUID(flow_run.id) if flow_run.id else None


@contextmanager
def recorded_run(
    budget: Budget | None = None, shared_session: LlmSession | None = None
) -> Iterator[Run]:
    """Record the current Prefect flow run in the warehouse, and publish its summary at the end.

    Args:
        budget: The limits for a new LLM session.
        shared_session: The caller's session. If one is given, the run shares its budget and its
            open backend, and `budget` is ignored.
    """
    resume_collection()
    prefect_run = FlowRunContext.get().flow_run  # pyright: ignore[reportOptionalMemberAccess]
    assert prefect_run
    parameters = {name: value for name, value in flow_run.parameters.items() if name != "session"}
    is_nested = bool(prefect_run.parent_task_run_id) or pools.HANDED_OVER in prefect_run.tags
    if Settings().pool:
        os.chdir(files.root())  # A worker's own folder is removed when the run ends.
    with runs.liveness_lock(prefect_run.id), _recording_status(prefect_run.id):
        started_at = runs.start_run(
            prefect_run.id,
            flow=flow_run.flow_name,
            parameters=to_jsonable_python(parameters),
            packages=_package_versions(),
            hardware=_hardware(),
        )
        with nullcontext(shared_session) if shared_session else llm_session(budget) as session:
            run = Run(
                prefect_run.id,
                session,
                has_gpu_pool=pools.has_gpu_pool(),
                is_nested=is_nested,
                reads_files_again=bool(prefect_run.deployment_id) and not is_nested,
                started_at=started_at,
            )
            try:
                with _publishing_summary(run, prefect_run.name):
                    yield run
            finally:
                if not is_nested:
                    addresses.remove_temporary_copies()


@cache
def _package_versions() -> dict[str, str]:
    versions = {package: version(package) for package in _RECORDED_PACKAGES}
    return {"python": platform.python_version()} | versions


@cache
def _hardware() -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        "gpus": gpus(),
    }


@contextmanager
def _recording_status(identifier: UUID) -> Iterator[None]:
    """Mark a run as completed, cancelled or failed, according to how the block ends."""
    try:
        yield
    except BaseException as error:
        with suppress(DBAPIError):  # The database may be what failed.
            if isinstance(error, STOPS):
                runs.finish_run(identifier, "cancelled")
            else:
                message = first_line(error).replace("\0", "")  # Postgres cannot store a NUL.
                runs.finish_run(identifier, "failed", message)
        raise
    runs.finish_run(identifier, "completed")


@contextmanager
def _publishing_summary(run: Run, name: str) -> Iterator[None]:
    """Collect the block's warnings, and publish the summary after success or a user's mistake."""
    try:
        with run.summary.capture_log("Notices", logging.WARNING):
            yield
    except UserError as error:
        run.summary.add("Result", "The run failed.", *str(error).splitlines())
        with suppress(*OUTAGES, UserError):
            _publish_summary(run, name)
        raise
    _publish_summary(run, name)


def _publish_summary(run: Run, name: str) -> None:
    """Add the validation results and the LLM usage to a run's summary, and show it in the UI."""
    assert run.id
    checks = runs.checks_of_run(run.id)
    if checks:
        failed = [row._asdict() for row in checks if not row.success]
        run.summary.add(
            "Validation",
            f"{len(checks) - len(failed)} of {len(checks)} checks passed.",
            rows=failed,
        )
        run.summary.add_link("Validation", "Data Docs", f"/{files.data_docs_page(run.id)}")
    if not run.is_nested and (run.is_dry_run or run.session.usage.requests):
        run.summary.add("Still to do" if run.is_dry_run else "LLM usage", str(run.session.usage))
    markdown = run.summary.markdown()
    if markdown:
        show_summary(name, markdown)
