"""The task that plans a study."""

from ..runs.decorators import task
from ..runs.run import Run
from ..studies.plan import Plan
from ..studies.planning import make_plan
from ..studies.spec import StudySpec


@task("plan {study.name}")
def plan_study(study: StudySpec, detectors: tuple[str, ...] | None, run: Run) -> Plan:
    """Find the part of a study that this machine can run."""
    return make_plan(study, detectors, run)
