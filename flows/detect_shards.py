from collections.abc import Sequence
from typing import Any

from ..core.errors import UserError
from ..core.requests import Budget
from ..core.wording import format_list
from ..detection.failures import isolate_failure
from ..detection.jobs.base import Job
from ..detection.problems import Problems
from ..runs.decorators import flow
from ..runs.run import Run, recorded_run
from ..tasks.detection import detect
from ..tasks.handover import run_on_gpu_pool, take_over
from ..tasks.training import train


@flow("detect-shards", "shards of {orders[0][spec][name]}")
def detect_shards(
    orders: list[dict[str, Any]], budget: Budget | None = None, leads: bool = False
) -> None:
    """Trains and detects for another run. Other flows start it; you need not.

    Args:
        orders: The detection jobs.
        budget: What is left of the other run's budget.
        leads: Call helpers, wait for the shards that they hold, and do what they leave undone.
    """
    with recorded_run(budget) as run:
        problems = Problems()
        for order in orders:
            with isolate_failure(problems, order["spec"]["name"]):
                job = take_over(order, run)
                for fold in job.untrained_folds():
                    train(job.detector, fold, run, job.is_private)
                detect(job, run, leads)
        run.report_back(problems)
        problems.raise_any()


def detect_on_gpu_pool(jobs: Sequence[Job], problems: Problems, run: Run) -> None:
    """In one run, so that an LLM is loaded once for all of its prompts."""
    if jobs := [job for job in jobs if job.pending_texts()]:
        orders = {"orders": [job.order() for job in jobs], "leads": True}
        try:
            met = Problems(
                **run_on_gpu_pool("detect-shards", orders, format_list([j.name for j in jobs]), run)
            )
        except UserError as error:
            met = Problems(failed={job.name: str(error) for job in jobs})
        problems.failed |= met.failed
        problems.left_out |= met.left_out
