"""Putting an outside system's predictions into the warehouse."""

import hashlib
import math
from dataclasses import replace

import numpy as np

from ..benchmarking.imported import read_predictions
from ..core.detections import BASELINES
from ..core.errors import UserError
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Layout, MatchBy, SourceFile
from ..db.connection import transaction
from ..detection.queries import detectors, evaluations, predictions
from ..detection.queries.evaluations import Declarations, Evaluation
from ..runs.decorators import task
from ..runs.run import run_id


@task("import {name}")
def import_file(
    source: SourceFile,
    layout: Layout,
    threshold: float | None,
    match_by: MatchBy,
    version: CorpusVersion,
    name: str,
    declared_versions: list[int] | None,
) -> Evaluation:
    if name in BASELINES or not name.strip():
        raise UserError(f"'{name}' cannot name imported predictions. Choose another name.")
    if not version.emotions:
        raise UserError(f"{version.corpus} has no labels to score predictions against.")
    if threshold is not None and not math.isfinite(threshold):
        raise UserError("--threshold must be a finite number.")
    declared = Declarations(declared_versions=declared_versions)
    corpus = replace(versions.load_corpus(version), source=version.source)
    imported = read_predictions(source, layout, threshold, match_by, corpus)
    found, scored = imported.detections, versions.item_frame(version.id).filter("scored")
    content = (found.scores.astype(np.float32), found.predicted, np.array(found.status))
    resolved = {
        "kind": "imported",
        "emotions": list(imported.emotions),
        "corpus_version": version.id,
        "content": hashlib.sha256(b"".join(part.tobytes() for part in content)).hexdigest(),
    }
    detector_id, _ = detectors.register_detector(resolved, per_item=True)
    rows = predictions.prediction_rows(detector_id, scored["text_id"].to_list(), found)
    with transaction() as connection:
        predictions.copy_predictions(connection, rows.with_columns(scored["occurrence"]))
    return evaluations.request_evaluation(
        version.id, name, detector_id, version.sample(), declared, run_id()
    )
