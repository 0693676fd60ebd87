"""The options of a study's run."""

from typing import Annotated

from pydantic import PositiveInt

from ..core.requests import ARGUMENT, DETECTOR, Budget, LlmBudget, Request


class StudyRequest(Request):
    """The options of `run`."""

    study: Annotated[str, ARGUMENT]
    """A catalog name, or the path of a YAML spec."""
    detectors: Annotated[tuple[str, ...] | None, DETECTOR] = None
    """Use these detectors instead of the study's own."""
    limit: PositiveInt | None = None
    """Use only a fixed random sample of this many texts of each corpus."""
    budget: LlmBudget = None
    """Limits on LLM tokens and money, for the whole study."""

    def llm_budget(self) -> Budget:
        """Return the study's own limits, overridden by those that this run sets."""
        from .spec import study_spec  # It imports every step, which `--help` does not need.

        own = study_spec(self.study).budget or Budget()
        overrides = super().llm_budget().model_dump(exclude_unset=True, exclude_none=True)
        return own.model_copy(update=overrides)
