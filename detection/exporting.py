"""Writing a resolved detector into a folder of the user's."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..core.corpus import TrainingData
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.options import option
from ..corpora.queries.versions import as_training_data, get_version
from ..db.connection import advisory_lock
from ..models.exports.folder import CHECKSUMS, Export, Manifest, files_in
from ..models.exports.writing import write_export
from ..runs import outputs
from ..workspace import files
from .resolution.resolved import ResolvedDetector


def check_export_destination(destination: str) -> None:
    """Refuse anything but a new or empty folder, or an export whose checksums show no change."""
    names = files.names_under(destination)
    with suppress(UserError):  # It is no export, or a damaged one.
        export = Export.open(destination)
        checksums = export.checksums | {CHECKSUMS: file_digest(export.folder / CHECKSUMS)}
        by_path = {f"{destination}/{name}": checksum for name, checksum in checksums.items()}
        outputs.record_matching_files(by_path, "export")
    are_ours = all(outputs.may_write(f"{destination}/{name}", "export") for name in names)
    if files.is_file(destination) or not are_ours:
        raise UserError(
            f"{destination} exists, and is not just an earlier export. "
            f"Choose another {option('output')}."
        )


def export_detector(
    detector: ResolvedDetector,
    declared_versions: list[int] | None,
    destination: str,
    render_card: Callable[[Manifest], str],
) -> Path:
    """Write an export in place of any earlier one, and return its folder on this machine.

    Args:
        detector: The detector, already trained.
        declared_versions: The ids of the corpus versions in its `training_corpora`. None is unknown.
        destination: A path, or a name in the shared store.
        render_card: Returns the model card as Markdown.
    """
    folder = files.destination(destination)
    trained_folder = detector.folder(None) if detector.has_own_model else None
    check_may_replace = partial(check_export_destination, destination)
    with advisory_lock(f"write {files.location(destination)}"):
        training_data = _training_data(detector, declared_versions)
        earlier_checksums = {
            name: files.digest_at(f"{destination}/{name}")
            for name in files.names_under(destination)
        }
        write_export(
            folder,
            detector.spec,
            detector.task,
            trained_folder,
            training_data,
            render_card,
            check_may_replace,
        )
        written = files_in(folder)
        for name in written:
            files.upload_if_remote(f"{destination}/{name}")
        for name in earlier_checksums.keys() - set(written):
            outputs.remove(f"{destination}/{name}", earlier_checksums[name])
    return folder


def _training_data(
    detector: ResolvedDetector, declared_versions: list[int] | None
) -> list[TrainingData] | None:
    """Return all that the detector is known to have learned from. None is unknown."""
    if declared_versions is None and not detector.distillation:
        return None
    versions = [*detector.training_versions, *map(get_version, declared_versions or ())]
    training_data = [as_training_data(version) for version in versions]
    if detector.distillation:
        training_data.append(detector.distillation.training_data())
    return training_data + detector.spec.built_in_training()
