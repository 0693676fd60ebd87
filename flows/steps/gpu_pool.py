"""Handing work to the gpu pool."""

from collections.abc import Sequence

from ...core.errors import UserError
from ...core.wording import format_list
from ...detection.jobs.base import Job
from ...detection.problems import Problems
from ...runs.run import Run
from ...tasks.work_pools import run_on_gpu_pool


def detect_on_gpu_pool(jobs: Sequence[Job], problems: Problems, run: Run) -> None:
    """Have a GPU worker do the unfinished jobs, and add its failures to `problems`.

    They go in one run, so that an LLM is loaded once for all of its prompts.
    """
    pending = [job for job in jobs if job.pending_texts()]
    if not pending:
        return
    parameters = {"orders": [job.describe() for job in pending], "leads": True}
    names = [job.name for job in pending]
    try:
        reported = Problems(**run_on_gpu_pool("detect-shards", parameters, format_list(names), run))
    except UserError as error:
        reported = Problems(failed=dict.fromkeys(names, str(error)))
    problems.failed |= reported.failed
    problems.left_out |= reported.left_out


def finish_on_gpu_pool(job: Job, run: Run) -> None:
    """Have a GPU worker do one job, and raise a `UserError` if it fails."""
    problems = Problems()
    detect_on_gpu_pool([job], problems, run)
    problems.raise_any()
