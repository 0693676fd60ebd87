"""Handing work to a pool of workers, and taking it over there."""

from typing import Any

from prefect.states import State
from pydantic import TypeAdapter

from ..core.errors import UserError
from ..detection.jobs.base import Job
from ..detection.jobs.handover import rebuild_job
from ..detection.resolution.resolver import Resolver
from ..generation.result import GenerationResult
from ..runs import pools
from ..runs.decorators import task
from ..runs.llm_session import Usage
from ..runs.queries import runs
from ..runs.run import Run
from ..studies.plan import Plan
from ..studies.result import StudyResult
from ..studies.steps import AnyStep
from ..workspace.progress import log


class WorkerCrashed(UserError):
    """A worker died before it reported a result. This is the one failure that is retried."""


def _has_crashed(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, WorkerCrashed)


@task("{label} on the gpu pool", retries=2, retry_condition_fn=_has_crashed)
def run_on_gpu_pool(flow: str, parameters: dict[str, Any], label: str, run: Run) -> Any:
    """Have a GPU worker run a flow within this run's budget, and return what it reports.

    `label` names the work in messages.
    """
    if not pools.count_online_workers("gpu"):
        log.warning(
            "%s is waiting for a GPU worker. Start one: `affectbench worker --pool gpu`", label
        )
        pools.wait_for_gpu_worker()
    log.info("%s is queued for the gpu pool", label)
    flow_run = pools.run_and_wait(
        flow, "gpu", parameters | {"budget": run.session.remaining_budget()}
    )
    outcome = runs.outcome_of(flow_run.id)
    if outcome:
        run.session.usage += Usage(**outcome["usage"])
        return outcome["value"]
    assert flow_run.state
    if flow_run.state.is_crashed():
        raise WorkerCrashed(f"{label} crashed on the gpu pool.")
    message = flow_run.state.message or str(flow_run.state.name)
    cause = message.removeprefix("Flow run encountered an exception: ")
    raise UserError(f"On the gpu pool: {cause}")


@task("take over {description[spec][name]}")
def take_over(description: dict[str, Any], resolver: Resolver) -> Job:
    """Rebuild the job that another run has described, and check that its detector is the same."""
    return rebuild_job(description, resolver)


def run_steps_on_gpu_pool(plan: Plan, limit: int | None, model: str, run: Run) -> StudyResult:
    """Run the steps of a study that need one model on a GPU worker, and return their results."""
    reported = run_on_gpu_pool("study-turn", {"plan": plan, "limit": limit}, model, run)
    return TypeAdapter(StudyResult).validate_python(reported)


def generate_on_gpu_pool(
    step: AnyStep, limit: int | None, model: str, run: Run
) -> GenerationResult:
    """Translate or synthesize a corpus on a GPU worker, as a study of one step."""
    outcome = run_steps_on_gpu_pool(Plan(steps=[step]), limit, model, run)
    if not outcome.generated:
        raise UserError("\n".join(outcome.left_out.values()))
    run.summary.add("Result", str(outcome.generated[0]))
    return outcome.generated[0]
