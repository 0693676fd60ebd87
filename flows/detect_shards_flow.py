"""The flow `detect-shards`."""

from ..detection.failures import isolate_failure
from ..detection.problems import Problems
from ..detection.request import DetectShardsRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import detect
from ..tasks.handover import take_over
from ..tasks.training import train


@flow("detect-shards", "shards of {orders[0][spec][name]}")
def detect_shards(request: DetectShardsRequest, run: Run) -> None:
    """Do the detection jobs that another run has handed to this work pool."""
    problems = Problems()
    for order in request.orders:
        with isolate_failure(problems, order["spec"]["name"]):
            job = take_over(order, run)
            for fold in job.untrained_folds():
                train(job.detector, fold, run, job.is_private)
            detect(job, run, request.leads)
    run.report_back(problems)
    problems.raise_any()
