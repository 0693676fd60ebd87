"""The Prefect flows."""

from .. import tasks as tasks  # Points Prefect at the workspace before Prefect is imported.
from .add_labels import add_labels
from .benchmark import benchmark
from .detect_shards import detect_shards
from .distill import distill
from .explain import explain
from .export import export
from .frame import frame
from .import_predictions import import_predictions
from .ingest import ingest
from .measure import measure
from .predict import predict
from .report import report
from .sample import sample
from .study import study, study_turn
from .synthesize import synthesize
from .translate import compare_translations, translate

__all__ = [
    "add_labels",
    "benchmark",
    "compare_translations",
    "detect_shards",
    "distill",
    "explain",
    "export",
    "frame",
    "import_predictions",
    "ingest",
    "measure",
    "predict",
    "report",
    "sample",
    "study",
    "study_turn",
    "synthesize",
    "translate",
]
