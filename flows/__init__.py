"""The Prefect flows, which are also the Python API."""

from .. import tasks as tasks  # Points Prefect at the workspace before Prefect is imported.
from .benchmark import benchmark
from .ingest import ingest
from .study import study

__all__ = ["benchmark", "ingest", "study"]
