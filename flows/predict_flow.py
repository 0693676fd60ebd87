"""The flow `predict`."""

from ..core.errors import UserError
from ..core.wording import COUNTING_NOTE
from ..corpora.spec import Layout, source_file
from ..detection.jobs.file import FileJob
from ..detection.problems import Problems
from ..detection.references import detector_specs
from ..detection.request import PredictRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import detect
from ..tasks.labelling import check_file, write_labelled
from .steps.corpora import resolved_for_new_texts
from .steps.gpu_pool import detect_on_gpu_pool
from .steps.training import teach_and_train


@flow("predict", "predict with {detector}")
def predict(request: PredictRequest, run: Run) -> int:
    """Label the texts of a file, and return the number of rows written."""
    (spec,) = detector_specs([request.detector])
    layout = request.layout or Layout()
    texts, first = check_file(source_file(request.file), layout, request.output)
    resolved = resolved_for_new_texts(
        spec, request.trained_on, request.language, layout, first, run, texts.sample
    )
    job = FileJob(resolved, texts)
    if run.is_dry:
        raise UserError("predict has no dry run. Ingest the file, and benchmark it with one.")
    with job.claimed():
        if run.hands_over(spec) and spec.requires_gpu:
            detect_on_gpu_pool([job], problems := Problems(), run)
            problems.raise_any()
        else:
            teach_and_train(resolved, job.untrained_folds(), run, job.is_private)
            detect(job, run)
        write_labelled(job, request.output, run)
    run.summary.add("Result", COUNTING_NOTE)
    return texts.rows
