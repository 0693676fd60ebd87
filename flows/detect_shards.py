from typing import Any

from prefect import flow

from ..core.llm_specs import Budget
from ..tasks.detection import help_detect
from ..tasks.recovery import recover_dead_runs as recover_dead_runs
from ..tasks.runs import recorded_run
from ..tasks.sessions import llm_session


@flow(name="detect-shards", flow_run_name="shards of {spec[name]}")
def detect_shards(
    evaluation: int, spec: dict[str, Any], budget: Budget | None = None, finish: bool = False
) -> None:
    """Takes shards of a benchmark's detection job. Benchmarks start it; you need not.

    Args:
        evaluation: The id of the evaluation to work on.
        spec: The detector's spec.
        budget: What is left of the benchmark's budget.
        finish: Also wait for the shards that others hold, and do what they leave undone.
    """
    with recorded_run(), llm_session(budget):
        help_detect(evaluation, spec, finish)
