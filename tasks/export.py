"""Writing a detector into a folder."""

from functools import partial
from pathlib import Path

from ..benchmarking.queries.results import results_of_detectors
from ..detection.exporting import check_export_destination, export_detector
from ..detection.resolution.resolved import ResolvedDetector
from ..models.exports.folder import CARD
from ..report.model_card import render_model_card
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files


@task("check {destination}")
def check_folder(destination: str) -> None:
    """Refuse a destination that must not be replaced, before any time is spent on training."""
    check_export_destination(destination)


@task("write {destination}")
def write_folder(
    detector: ResolvedDetector,
    scored_as: ResolvedDetector,
    declared_versions: list[int] | None,
    destination: str,
    run: Run,
) -> Path:
    """Write the export, with a model card that shows the results of `detector` and `scored_as`.

    The two differ where the scores are cross-validated: the exported model has seen every fold.
    """
    results = results_of_detectors([detector.id, scored_as.id])
    folder_name = files.destination(destination).resolve().name
    render_card = partial(render_model_card, folder_name, detector.spec, results)
    folder = export_detector(detector, declared_versions, destination, render_card)
    run.summary.add("Result", f"{detector.spec.name} is exported to {destination}")
    run.summary.add_file(folder / CARD)
    return folder
