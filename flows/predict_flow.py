"""The flow `predict`."""

from ..core.errors import UserError
from ..core.options import option
from ..core.wording import COUNTING_NOTE
from ..corpora.references import names_a_corpus
from ..corpora.spec import Layout, source_file
from ..detection.jobs.file import FileJob
from ..detection.request import PredictRequest
from ..detection.resolution.references import detector_specs
from ..detection.texts_file import check_output
from ..models.base import DetectorSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import detect
from ..tasks.drift import watch_for_drift
from ..tasks.prediction import (
    check_file,
    check_table,
    write_corpus_predictions,
    write_file_predictions,
)
from .steps.corpora import find_or_ingest, make_resolver
from .steps.detector_choice import ensure_predictions
from .steps.gpu_pool import finish_on_gpu_pool
from .steps.training import train_models


@flow("predict", "predict with {detector}")
def predict(request: PredictRequest, run: Run) -> int:
    """Label the texts of a file or a corpus, and return the number of rows written."""
    (spec,) = detector_specs([request.detector])
    if run.is_dry_run:
        raise UserError("predict has no dry run. Ingest the file, and benchmark it with one.")
    if isinstance(request.file, str) and names_a_corpus(request.file):
        rows = _predict_corpus(request.file, spec, request, run)
    else:
        rows = _predict_file(spec, request, run)
    run.summary.add("Result", COUNTING_NOTE)
    return rows


def _predict_file(spec: DetectorSpec, request: PredictRequest, run: Run) -> int:
    layout = request.layout or Layout()
    file, first_texts = check_file(source_file(request.file), layout, request)
    detector = make_resolver(run).for_new_texts(
        spec,
        trained_on=request.trained_on,
        language=request.language,
        layout=layout,
        first_texts=first_texts,
        draw_sample=file.sample,
    )
    if request.to_table:
        check_table(request, detector)
    job = FileJob(detector, file)
    with job.locked():
        if run.delegates_to_gpu_pool(detector.spec) and detector.spec.requires_gpu:
            finish_on_gpu_pool(job, run)
        else:
            train_models(detector, job.untrained_folds(), run, job.is_private)
            detect(job, run)
        return write_file_predictions(job, request, run)


def _predict_corpus(corpus: str, spec: DetectorSpec, request: PredictRequest, run: Run) -> int:
    """Predict as `measure` does, so that the two share their stored predictions."""
    if request.trained_on or request.language or request.layout not in (None, Layout()):
        raise UserError(
            f"{corpus} is a corpus, which has its own language and columns. To train on another "
            f"corpus, write {option('detector', f'{spec.name},trained_on=CORPUS')}."
        )
    version = find_or_ingest(corpus, run)
    if request.output:
        check_output(request.output)
    detector = make_resolver(run).for_corpus(spec, version, for_measurement=True)
    if request.to_table:
        check_table(request, detector)
    evaluation = ensure_predictions(detector.spec, version, version.selection(), run)
    assert evaluation.detector_id == detector.id  # A resolved spec keeps its precision.
    watch_for_drift(version, evaluation, request.drift, run)
    return write_corpus_predictions(version, detector, request, run)
