"""What all tasks and flows share: no cache but Postgres, and a record of each run."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import UUID

import psutil
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from pydantic_core import to_jsonable_python
from sqlalchemy.exc import DBAPIError

from ..core.errors import first_line
from ..core.machine import gpus
from ..db import runs
from .pools import gpu_pool_if_any

step = task(cache_policy=NO_CACHE, persist_result=False)
_PACKAGES = (
    *("affectbench", "prefect", "great-expectations", "polars", "numpy", "scikit-learn"),
    *("spacy", "simplemma", "torch", "transformers"),
)


def run_id() -> UUID | None:
    return UUID(flow_run.id) if flow_run.id else None


@cache
def _machine() -> dict[str, Any]:
    return {
        "packages": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
            "gpus": gpus(),
        },
    }


@contextmanager
def recorded_run() -> Iterator[None]:
    identifier = run_id()
    assert identifier
    parameters = to_jsonable_python(flow_run.parameters)
    with runs.alive(identifier), gpu_pool_if_any():
        runs.start_run(identifier, flow=flow_run.flow_name, parameters=parameters, **_machine())
        try:
            yield
        except BaseException as error:
            with suppress(DBAPIError):  # The database may be what failed.
                runs.finish_run(identifier, first_line(error).replace("\0", ""))
            raise
        runs.finish_run(identifier, None)
