"""Work that goes to the gpu pool, and its arrival there."""

from functools import partial
from typing import Any

from prefect.states import State
from pydantic import TypeAdapter

from ..core.corpus import DetectionTask
from ..core.errors import UserError
from ..corpora.queries.versions import get_version, sample_of_texts
from ..detection.jobs.base import Job
from ..detection.jobs.corpus import CorpusJob
from ..detection.jobs.file import FileJob, TextsFile
from ..detection.jobs.teacher import TeacherJob
from ..detection.queries import evaluations
from ..detection.queries.students import lesson_version
from ..detection.resolution import resolve, texts_to_adapt_to
from ..generation.result import GenerationResult
from ..models.registry import spec_from_fields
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
    pass


def _has_crashed(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, WorkerCrashed)


@task("{what} on the gpu pool", retries=2, retry_condition_fn=_has_crashed)
def run_on_gpu_pool(flow: str, parameters: dict[str, Any], what: str, run: Run) -> Any:
    """Waits for a GPU worker to run the flow within this run's budget, and returns what it reports."""
    if not pools.online_workers("gpu"):
        log.warning(
            "%s is waiting for a GPU worker. Start one: `affectbench worker --pool gpu`", what
        )
        pools.wait_for_gpu_worker()
    log.info("%s is queued for the gpu pool", what)
    done = pools.run_and_wait(flow, "gpu", parameters | {"budget": run.session.left()})
    if outcome := runs.outcome_of(done.id):
        run.session.usage += Usage(**outcome["usage"])
        return outcome["value"]
    assert done.state
    if done.state.is_crashed():
        raise WorkerCrashed(f"{what} crashed on the gpu pool.")
    said = done.state.message or str(done.state.name)
    raise UserError(f"On the gpu pool: {said.removeprefix('Flow run encountered an exception: ')}")


@task("take over {order[spec][name]}")
def take_over(order: dict[str, Any], run: Run) -> Job:
    """The job that another run has described with `Job.order`."""
    spec = spec_from_fields(order["spec"], order["spec"]["name"])
    teachers = list(map(get_version, order["teachers"]))
    if "evaluation" in order:
        evaluation = evaluations.get_evaluation(order["evaluation"])
        version = get_version(evaluation.version_id)
        sample = partial(texts_to_adapt_to, version, order["measures"])
        detector = resolve(spec, version.task, run, version, teachers, sample, is_settled=True)
        job = CorpusJob(detector, evaluation, run.id, order["measures"])
    elif "lesson" in order:
        wanted = TypeAdapter(DetectionTask).validate_python(order["task"])
        scored = get_version(order["scored"]) if order["scored"] else None
        sample = partial(sample_of_texts, lesson_version(order["lesson"]))
        detector = resolve(spec, wanted, run, scored, teachers, sample, is_settled=True)
        job = TeacherJob(detector, order["lesson"], order["folds"], run.id)
    else:
        wanted = TypeAdapter(DetectionTask).validate_python(order["task"])
        file = TypeAdapter(TextsFile).validate_python(order["file"])
        detector = resolve(spec, wanted, run, None, teachers, file.sample, is_settled=True)
        job = FileJob(detector, file)
    if job.detector.id != order["detector"]:
        raise UserError(f"{spec.name} is not the same here: a model, file or release differs.")
    return job


def run_steps_on_gpu_pool(plan: Plan, limit: int | None, model: str, run: Run) -> StudyResult:
    reported = run_on_gpu_pool("study-turn", {"plan": plan, "limit": limit}, model, run)
    return TypeAdapter(StudyResult).validate_python(reported)


def generate_on_gpu_pool(
    step: AnyStep, limit: int | None, model: str, run: Run
) -> GenerationResult:
    outcome = run_steps_on_gpu_pool(Plan(steps=[step]), limit, model, run)
    if not outcome.generated:
        raise UserError("\n".join(outcome.left_out.values()))
    run.summary.add("Result", str(outcome.generated[0]))
    return outcome.generated[0]
