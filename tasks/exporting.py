"""Writing a detector into a folder."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from ..benchmarking.queries.results import results_of_detectors
from ..core.corpus import TrainingData
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..corpora.queries.versions import CorpusVersion, as_training_data
from ..db.connection import exclusive
from ..detection.resolution import ResolvedDetector
from ..models.exports.folder import CARD, CHECKSUMS, Export, files_in
from ..models.exports.writing import write_export
from ..report.model_card import card
from ..runs import outputs
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files


@task("check {destination}")
def check_folder(destination: str) -> None:
    _check_folder(destination)


def _check_folder(destination: str) -> None:
    """Refuses anything but an empty folder and an unchanged export, which its checksums show."""
    names = files.names_under(destination)
    with suppress(UserError):  # It is no export, or a damaged one.
        export = Export.open(destination)
        listed = export.checksums | {CHECKSUMS: file_digest(export.folder / CHECKSUMS)}
        outputs.adopt({f"{destination}/{name}": each for name, each in listed.items()}, "export")
    are_ours = all(outputs.may_write(f"{destination}/{name}", "export") for name in names)
    if files.is_file(destination) or not are_ours:
        raise UserError(
            f"{destination} exists, and is not just an earlier export. Choose another --output."
        )


@task("write {destination}")
def write_folder(
    detector: ResolvedDetector,
    scored_as: ResolvedDetector,
    declared: list[CorpusVersion] | None,
    destination: str,
    run: Run,
) -> Path:
    """`scored_as` differs from the detector where its scores are cross-validated."""
    spec, folder = detector.spec, files.destination(destination)
    results = results_of_detectors([detector.id, scored_as.id])
    trained = detector.folder(None) if detector.has_own_model else None
    described = partial(card, folder.resolve().name, spec, results)
    with exclusive(f"write {files.location(destination)}"):
        learned, check = _training_data(detector, declared), partial(_check_folder, destination)
        replaced = {
            name: files.digest_at(f"{destination}/{name}")
            for name in files.names_under(destination)
        }
        write_export(folder, spec, detector.task, trained, learned, described, check)
        for name in (written := files_in(folder)):
            files.send_to_store(f"{destination}/{name}")
        for name in replaced.keys() - {*written}:
            outputs.remove(f"{destination}/{name}", replaced[name])
    run.summary.add("Result", f"{spec.name} is exported to {destination}")
    run.summary.add_file(folder / CARD)
    return folder


def _training_data(
    detector: ResolvedDetector, declared: list[CorpusVersion] | None
) -> list[TrainingData] | None:
    if declared is None and not detector.course:
        return None
    known = [*map(as_training_data, (*detector.teachers, *(declared or ())))]
    known += [detector.course.training_data()] if detector.course else []
    return known + detector.spec.built_in_training()
