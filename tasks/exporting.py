"""Writing a detector into a folder."""

from functools import partial
from pathlib import Path

from ..core.corpus import TrainingData
from ..db.connection import exclusive
from ..db.corpora import Version, as_training_data
from ..db.results import results_of_detectors
from ..jobs.detectors import ResolvedDetector
from ..jobs.runs import Run
from ..models.exports.folder import CARD, files_in
from ..models.exports.writing import write_export
from ..publishing.card import card
from ..runtime import files
from ..runtime.prefect_runs import task


@task("write {destination}")
def write_folder(
    detector: ResolvedDetector,
    scored_as: ResolvedDetector,
    declared: list[Version] | None,
    destination: str,
    run: Run,
) -> Path:
    """`scored_as` differs from the detector where its scores are cross-validated."""
    spec, folder = detector.spec, files.destination(destination)
    results = results_of_detectors([detector.id, scored_as.id])
    trained = detector.folder(None) if detector.has_own_model else None
    described = partial(card, folder.resolve().name, spec, results)
    with exclusive(f"write {folder.resolve()}"), files.output(destination) as written:
        learned = _training_data(detector, declared)
        write_export(folder, spec, detector.task, trained, learned, described)
        files.clear_remote_folder(destination)
        written += [folder / name for name in files_in(folder)]
    run.summary.add("Result", f"{spec.name} is exported to {destination}")
    run.summary.add_file(folder / CARD)
    return folder


def _training_data(
    detector: ResolvedDetector, declared: list[Version] | None
) -> list[TrainingData] | None:
    if declared is None and not detector.course:
        return None
    known = [*map(as_training_data, (*detector.teachers, *(declared or ())))]
    known += [detector.course.training_data()] if detector.course else []
    return known + detector.spec.built_in_training()
