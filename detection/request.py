"""The options of the flows that run one detector."""

from pydantic import PositiveInt

from ..core.specs import Spec


class Variants(Spec):
    """Runs each LLM detector once for each combination of these."""

    prompts: tuple[str, ...] = ()
    replicates: PositiveInt = 1
    free_text: bool = False
    """Asks for no structured output, as the papers do, unless a detector's `output` says so."""
