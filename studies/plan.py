"""A study's plan: its steps in the order that loads each model once, and what this machine lacks."""

from itertools import groupby

from pydantic import BaseModel, PositiveInt

from ..core.requests import LlmBudget, Request
from .steps import AnyStep, DistillStep, Phase, Step


def on_corpus(model: str, corpus: str) -> str:
    """Return the key in `Plan.lacking` of a detector that cannot run on this one corpus."""
    return f"{model} on {corpus}"


class Plan(BaseModel):
    """The steps that can run on this machine, and what has been left out."""

    steps: list[AnyStep] = []
    lacking: dict[str, str] = {}
    """Corpora, models and steps that cannot be had here, with the reason."""
    corpora_to_train_on: dict[str, tuple[str, ...]] = {}
    """For each detector that is trained on other corpora, those corpora."""
    llms: dict[str, str] = {}
    """For each reference to an LLM, its model."""
    served_on_gpu: set[str] = set()
    """The models for which vLLM has to start."""

    def __str__(self) -> str:
        lines = ["Plan:"]
        lines += [f"  {number}. {step.describe()}" for number, step in enumerate(self.steps, 1)]
        if self.lacking:
            lines.append("Left out on this machine:")
            lines += [f"  {name}: {reason}" for name, reason in self.lacking.items()]
        return "\n".join(lines)

    def input_corpora(self) -> list[str]:
        """Return the corpora that its steps read, each once."""
        return list(dict.fromkeys(name for step in self.steps for name in step.input_corpora()))

    def runnable_part(self, step: Step) -> Step | None:
        """Return the step without the models that are lacking, or None if it cannot run at all.

        What such a step would have made is then recorded as lacking too.
        """
        for model in step.models():
            needed = self.corpora_to_train_on.get(model, ())
            missing = [corpus for corpus in needed if corpus in self.lacking]
            if missing:
                self.lacking[model] = f"It is trained on {missing[0]}."
        missing_corpora = [corpus for corpus in step.input_corpora() if corpus in self.lacking]
        models = tuple(model for model in step.models() if self._can_run(model, step))
        has_its_models = bool(models) or not step.models()
        if has_its_models and not missing_corpora and step.describe() not in self.lacking:
            return step.with_detectors(models)

        new_corpus = step.new_corpus()
        if new_corpus:
            origin = f"from {missing_corpora[0]}" if missing_corpora else f"by {step.models()[0]}"
            self.lacking[new_corpus.name] = f"It is made {origin}."
        if isinstance(step, DistillStep):
            self.lacking[step.name] = f"It is taught by {step.teacher}, on {step.corpus}."
        return None

    def _can_run(self, model: str, step: Step) -> bool:
        keys = [model, *(on_corpus(model, corpus) for corpus in step.input_corpora())]
        return self.lacking.keys().isdisjoint(keys)

    def order_by_model(self) -> None:
        """Reorder each run of movable steps, so that each LLM is loaded once."""
        ordered = []
        for is_movable, group in groupby(self.steps, lambda step: step.is_movable):
            steps = list(group)
            ordered += self._ordered(steps) if is_movable else steps
        self.steps = ordered

    def _ordered(self, steps: list[Step]) -> list[Step]:
        """Put the steps that make corpora first, and then the benchmarks model by model."""
        phases = {phase: [step for step in steps if step.phase == phase] for phase in Phase}
        writers = [self.llms[m] for step in phases[Phase.MAKE_CORPORA] for m in step.models()]
        # The model that wrote last is still loaded, so its benchmarks come first.
        by_model: dict[str | None, list[Step]] = {model: [] for model in writers[-1:]}
        for step in phases[Phase.BENCHMARK]:
            for model in dict.fromkeys(map(self.llms.get, step.models())):
                detectors = tuple(each for each in step.models() if self.llms.get(each) == model)
                by_model.setdefault(model, []).append(step.with_detectors(detectors))
        phases[Phase.BENCHMARK] = [step for group in by_model.values() for step in group]
        return [step for group in phases.values() for step in group]

    def turns(self) -> list[tuple[str | None, list[Step]]]:
        """Split the steps into consecutive runs, each with the model that it needs on a GPU, or None."""

        def served_model(step: Step) -> str | None:
            models = (self.llms.get(reference) for reference in step.required_models())
            return next((model for model in models if model in self.served_on_gpu), None)

        return [(model, list(steps)) for model, steps in groupby(self.steps, served_model)]


class StudyTurnRequest(Request):
    """The part of a study that goes to the gpu pool."""

    plan: Plan
    """The steps, and what is known to be lacking."""
    limit: PositiveInt | None = None
    """The study's sample size."""
    budget: LlmBudget = None
    """What is left of the other run's budget."""
