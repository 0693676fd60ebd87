"""The flow `detect-shards`."""

from ..detection.problems import Problems, isolate_failure
from ..detection.request import DetectShardsRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import detect, train
from ..tasks.work_pools import take_over
from .steps.corpora import make_resolver


@flow("detect-shards", "shards of {orders[0][spec][name]}")
def detect_shards(request: DetectShardsRequest, run: Run) -> None:
    """Do the detection jobs that another run has handed to this work pool."""
    resolver = make_resolver(run)
    problems = Problems()
    for description in request.orders:
        with isolate_failure(problems, description["spec"]["name"]):
            job = take_over(description, resolver)
            for fold in job.untrained_folds():
                train(job.detector, fold, run, job.is_private)
            detect(job, run, is_coordinator=request.leads)
    run.store_outcome(problems)
    problems.raise_any()
