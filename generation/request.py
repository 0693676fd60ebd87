"""The options of `translate` and `synthesize`."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from ..core.labels import PLUTCHIK
from ..core.requests import ARGUMENT, COMMA_LIST, Flatten, LlmBudget, Request
from ..core.specs import Language, Name, Spec

NEWS_TOPICS = (
    *("Política brasileira", "Economia global", "Tecnologia e inovação"),
    *("Saúde pública", "Esportes nacionais", "Cultura e entretenimento"),
)


class Translation(Spec):
    """What to translate, with which model, and into which language."""

    corpus: Annotated[str, ARGUMENT]
    """The corpus to translate."""
    model: str = "opus-mt-en-pt"
    """A translator or an LLM from the catalog, or a YAML spec."""
    to: Language = "pt"
    """The code of the target language."""
    name: Name | None = None
    """The new corpus's name. The default is CORPUS-LANGUAGE-MODEL."""
    temperature: float = Field(default=0.3, ge=0)
    """The sampling temperature, for an LLM."""
    tries: PositiveInt = 2
    """The most requests for one text, before it is left out of the corpus."""
    least_similarity: float = Field(default=0.6, ge=0, le=1)
    """The cosine similarity to its source that a translation needs, in a multilingual encoder."""
    seed: int = 0
    """The seed of the model's sampling."""
    template: Path | None = None
    """A Jinja file with your own prompt."""

    @model_validator(mode="after")
    def _check_model_suits_language(self) -> Self:
        if "model" not in self.model_fields_set and self.to != "pt":
            raise ValueError(
                f"name a model that translates to '{self.to}', such as nllb or t5-base"
            )
        return self

    def corpus_name(self, source: str, model: str) -> str:
        """Return the name of the translated corpus."""
        return self.name or f"{source}-{self.to}-{model}"


class Synthesis(Spec):
    """Which model writes the stories, and the grid of topics and emotions."""

    name: Annotated[Name, ARGUMENT]
    """The new corpus's name."""
    model: str
    """An LLM from the catalog of detectors, or the path of a YAML spec."""
    language: Language = "pt"
    """The code of the stories' language."""
    topics: tuple[str, ...] = Field(default=NEWS_TOPICS, min_length=1)
    """What the stories are about."""
    emotions: Annotated[tuple[str, ...], COMMA_LIST] = Field(default=PLUTCHIK, min_length=1)
    """The emotions that the stories are to evoke."""
    per_cell: PositiveInt = 100
    """Texts for each pair of topic and emotion."""
    min_words: PositiveInt = 70
    """The fewest words that a story is asked to have."""
    max_words: PositiveInt = 75
    """The most words that a story is asked to have."""
    temperature: PositiveFloat = 0.8
    """The sampling temperature."""
    tries: PositiveInt = 3
    """The most requests for each story that is needed."""
    seed: int = 0
    """The seed of the model's sampling."""
    template: Path | None = None
    """A Jinja file with your own prompt."""


class TranslateRequest(Request):
    """The options of `translate`."""

    translation: Annotated[Translation, Flatten(Translation)]
    """The corpus, the model and the target language."""
    limit: PositiveInt | None = None
    """Translate only this many texts of each split."""
    budget: LlmBudget = None


class SynthesizeRequest(Request):
    """The options of `synthesize`."""

    synthesis: Annotated[Synthesis, Flatten(Synthesis)]
    """The model, the grid of topics and emotions, and the length of a story."""
    limit: PositiveInt | None = None
    """Write only about this many texts, with fewer topics if need be."""
    budget: LlmBudget = None
