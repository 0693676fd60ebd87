"""Handing detection jobs to the gpu pool."""

from collections.abc import Sequence

from ...core.errors import UserError
from ...core.wording import format_list
from ...detection.jobs.base import Job
from ...detection.problems import Problems
from ...runs.run import Run
from ...tasks.handover import run_on_gpu_pool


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
