"""The flow `predict`."""

from ..core.errors import UserError
from ..core.wording import COUNTING_NOTE
from ..corpora.spec import Layout, source_file
from ..detection.jobs.file import FileJob
from ..detection.request import PredictRequest
from ..detection.resolution.references import detector_specs
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import detect
from ..tasks.file_prediction import check_file, write_predictions
from .steps.corpora import make_resolver
from .steps.gpu_pool import finish_on_gpu_pool
from .steps.training import train_models


@flow("predict", "predict with {detector}")
def predict(request: PredictRequest, run: Run) -> int:
    """Label the texts of a file, and return the number of rows written."""
    (spec,) = detector_specs([request.detector])
    layout = request.layout or Layout()
    file, first_texts = check_file(source_file(request.file), layout, request.output)
    detector = make_resolver(run).for_new_texts(
        spec,
        trained_on=request.trained_on,
        language=request.language,
        layout=layout,
        first_texts=first_texts,
        draw_sample=file.sample,
    )
    job = FileJob(detector, file)
    if run.is_dry_run:
        raise UserError("predict has no dry run. Ingest the file, and benchmark it with one.")
    with job.locked():
        if run.delegates_to_gpu_pool(detector.spec) and detector.spec.requires_gpu:
            finish_on_gpu_pool(job, run)
        else:
            train_models(detector, job.untrained_folds(), run, job.is_private)
            detect(job, run)
        write_predictions(job, request.output, run)
    run.summary.add("Result", COUNTING_NOTE)
    return file.rows
