"""Whole flows that a GPU worker has to run."""

from collections.abc import Iterable

from prefect.runtime import flow_run

from ..core.machine import gpu_pool_in_use
from ..models.registry import detector_spec
from .pools import on_gpu_pool
from .sessions import current_session


def run_on_gpu_pool_first(models: Iterable[str]) -> bool:
    """If one of these needs a GPU that is the pool's, has the pool run the current flow.

    Returns whether it did. All answers are then stored, so going on here loads no model.
    """
    session = current_session()
    needy = [spec.name for spec in map(detector_spec, models) if spec.requires_gpu]
    if not needy or not gpu_pool_in_use.get() or session.budget.dry_run or session.handed_over:
        return False
    parameters = dict(flow_run.parameters) | {"budget": session.left()}
    session.count_in(on_gpu_pool(str(flow_run.flow_name), parameters, needy[0]))
    session.handed_over = True
    return True
