"""A study's plan: its steps in the order that loads each model once, and what this machine lacks."""

from itertools import groupby

from pydantic import BaseModel

from .steps import AnyStep, DistillStep, Phase


def on_corpus(model: str, corpus: str) -> str:
    """Returns the key in `Plan.lacking` of a detector that cannot run on this one corpus."""
    return f"{model} on {corpus}"


class Plan(BaseModel):
    steps: list[AnyStep] = []
    lacking: dict[str, str] = {}
    """Corpora, models and steps that cannot be had here, with the reason."""
    teachers: dict[str, tuple[str, ...]] = {}
    """For a detector that learns from other corpora, those corpora."""
    llms: dict[str, str] = {}
    """For each reference to an LLM, its model."""
    served_on_gpu: set[str] = set()
    """The models that vLLM has to start for."""

    def __str__(self) -> str:
        lines = [f"  {number}. {step.described()}" for number, step in enumerate(self.steps, 1)]
        lacks = [f"  {name}: {why}" for name, why in self.lacking.items()]
        return "\n".join(["Plan:", *lines, *["Left out on this machine:"] * bool(lacks), *lacks])

    def inputs(self) -> list[str]:
        return list(dict.fromkeys(corpus for step in self.steps for corpus in step.reads()))

    def possible(self, step: AnyStep) -> AnyStep | None:
        """What remains of a step without the things that are lacking."""
        for model in step.models():
            if lacked := [each for each in self.teachers.get(model, ()) if each in self.lacking]:
                self.lacking[model] = f"It is trained on {lacked[0]}."
        sources = [corpus for corpus in step.reads() if corpus in self.lacking]
        models = tuple(
            model
            for model in step.models()
            if self.lacking.keys().isdisjoint([model, *(on_corpus(model, c) for c in step.reads())])
        )
        if not sources and (models or not step.models()) and step.described() not in self.lacking:
            return step.with_detectors(models)
        if made := step.makes():
            origin = f"from {sources[0]}" if sources else f"by {step.models()[0]}"
            self.lacking[made.corpus] = f"It is made {origin}."
        if isinstance(step, DistillStep):
            self.lacking[step.name] = f"It is taught by {step.teacher}, on {step.corpus}."
        return None

    def order_by_model(self) -> None:
        runs = [
            (stays, list(steps))
            for stays, steps in groupby(self.steps, lambda s: s.keeps_its_place)
        ]
        self.steps = [
            s for stays, steps in runs for s in (steps if stays else self._ordered(steps))
        ]

    def _ordered(self, steps: list[AnyStep]) -> list[AnyStep]:
        """Corpora are made first. The benchmarks then go model by model, from the one in use."""
        phases = {phase: [step for step in steps if step.phase == phase] for phase in Phase}
        writers = [self.llms[m] for step in phases[Phase.MAKE_CORPORA] for m in step.models()]
        by_model: dict[str | None, list[AnyStep]] = {model: [] for model in writers[-1:]}
        for step in phases[Phase.BENCHMARK]:
            for model in dict.fromkeys(map(self.llms.get, step.models())):
                chosen = tuple(each for each in step.models() if self.llms.get(each) == model)
                by_model.setdefault(model, []).append(step.with_detectors(chosen))
        phases[Phase.BENCHMARK] = [step for own in by_model.values() for step in own]
        return [step for own in phases.values() for step in own]

    def turns(self) -> list[tuple[str | None, list[AnyStep]]]:
        """Runs of steps, each with the model that they need on a GPU, or with None."""

        def served(step: AnyStep) -> str | None:
            models = (self.llms.get(reference) for reference in step.needs())
            return next((model for model in models if model in self.served_on_gpu), None)

        return [(model, list(steps)) for model, steps in groupby(self.steps, served)]
