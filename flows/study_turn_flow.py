"""The flow `study-turn`."""

from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..studies.plan import StudyTurnRequest
from .steps.studies import run_steps, study_spelling


@flow("study-turn", "a model's turn")
def study_turn(request: StudyTurnRequest, run: Run) -> None:
    """Run the steps that a study has handed to the gpu pool, and report their results back."""
    with study_spelling():
        run.store_outcome(run_steps(request.plan.steps, request.plan, request.limit, run))
