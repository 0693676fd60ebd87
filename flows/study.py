from prefect import flow
from pydantic import PositiveInt

from ..core.study_spec import study_spec
from ..tasks.benchmarking import Incomplete, Result
from ..tasks.runs import recorded_run
from .benchmark import benchmark


@flow(name="study", flow_run_name="study {study}")
def study(
    study: str = "demo", detectors: list[str] | None = None, limit: PositiveInt | None = None
) -> list[Result]:
    """Runs the steps of a study in order.

    Args:
        study: A catalog name, or the path of a YAML spec.
        detectors: Use these detectors instead of the study's own.
        limit: Score only a fixed random sample of this many texts of each corpus.
    """
    with recorded_run():
        results, problems = [], []
        for step in study_spec(study).steps:
            chosen = detectors or list(step.detectors)
            try:
                results.append(benchmark(step.corpus, chosen, limit or step.limit, not detectors))
            except Incomplete as incomplete:
                results += incomplete.results
                problems.append(str(incomplete))
        if problems:
            raise Incomplete(results, problems)
        return results
