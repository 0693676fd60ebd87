"""Storing an outside system's predictions as those of a detector."""

import hashlib
import math
from dataclasses import replace
from uuid import UUID

import numpy as np

from ...core.detections import BASELINES, Detections
from ...core.errors import UserError
from ...core.options import option
from ...corpora.queries.contents import item_frame, load_corpus
from ...corpora.queries.versions import CorpusVersion
from ...corpora.spec import Layout, MatchBy, SourceFile
from ...db.connection import transaction
from ...detection.queries import detectors, evaluations, predictions
from ...detection.queries.evaluations import Declarations, Evaluation
from .reading import ImportedPredictions, read_predictions


def import_predictions(
    source: SourceFile,
    layout: Layout,
    *,
    threshold: float | None,
    match_by: MatchBy,
    version: CorpusVersion,
    name: str,
    declared_versions: list[int] | None,
    run_id: UUID | None,
) -> Evaluation:
    """Read and store a file's predictions, and register their evaluation under `name`.

    `declared_versions` are the ids of the corpus versions that the system was trained on, or None if
    that is unknown. `read_predictions` describes the other arguments.
    """
    if name in BASELINES or not name.strip():
        raise UserError(f"'{name}' cannot name imported predictions. Choose another name.")
    if not version.emotions:
        raise UserError(f"{version.corpus} has no labels to score predictions against.")
    if threshold is not None and not math.isfinite(threshold):
        raise UserError(f"{option('threshold')} must be a finite number.")
    corpus = replace(load_corpus(version), source=version.source)
    imported = read_predictions(source, layout, threshold, match_by, corpus)
    detector_id = _store(imported, version)
    declared = Declarations(declared_versions=declared_versions)
    return evaluations.find_or_create_evaluation(
        version.id, name, detector_id, version.selection(), declared, run_id
    )


def _store(imported: ImportedPredictions, version: CorpusVersion) -> int:
    """Store predictions under a detector whose identity is their content, and return its id."""
    identity_fields = {
        "kind": "imported",
        "emotions": list(imported.emotions),
        "corpus_version": version.id,
        "content": _content_hash(imported.detections),
    }
    scored = item_frame(version).filter("scored")
    detector_id, _ = detectors.register_detector(identity_fields, per_item=True)
    text_ids = scored["text_id"].to_list()
    rows = predictions.prediction_rows(detector_id, text_ids, imported.detections)
    with transaction() as connection:
        predictions.copy_predictions(connection, rows.with_columns(scored["occurrence"]))
    return detector_id


def _content_hash(detections: Detections) -> str:
    arrays = (
        detections.scores.astype(np.float32),
        detections.predicted,
        np.array(detections.status),
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
