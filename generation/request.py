"""What a user says about LLM work: budgets, variants, groupings, translations and syntheses."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from ..core.labels import PLUTCHIK
from ..core.specs import Language, Name, Spec

PAPER_A_TOPICS = (
    *("Política brasileira", "Economia global", "Tecnologia e inovação"),
    *("Saúde pública", "Esportes nacionais", "Cultura e entretenimento"),
)


class Translation(Spec):
    corpus: str
    """The corpus to translate."""
    model: str = "opus-mt-en-pt"
    """A translator or an LLM from the catalog, or a YAML spec. The default is for English to Portuguese."""
    to: Language = "pt"
    name: Name | None = None
    """The new corpus's name. The default is CORPUS-LANGUAGE-MODEL."""
    temperature: float = Field(default=0.3, ge=0)
    tries: PositiveInt = 2
    """How often a text is asked for before it is given up."""
    least_similarity: float = Field(default=0.6, ge=0, le=1)
    """The cosine to its source, in a multilingual sentence encoder, that a translation needs."""
    seed: int = 0
    template: Path | None = None

    @model_validator(mode="after")
    def _has_a_model_for_its_language(self) -> Self:
        if "model" not in self.model_fields_set and self.to != "pt":
            raise ValueError(
                f"name a model that translates to '{self.to}', such as nllb or t5-base"
            )
        return self

    def corpus_name(self, source: str, model: str) -> str:
        return self.name or f"{source}-{self.to}-{model}"


class Synthesis(Spec):
    name: Name
    """The new corpus's name."""
    model: str
    """An LLM from the catalog of detectors, or the path of a YAML spec."""
    language: Language = "pt"
    topics: tuple[str, ...] = Field(default=PAPER_A_TOPICS, min_length=1)
    emotions: tuple[str, ...] = Field(default=PLUTCHIK, min_length=1)
    per_cell: PositiveInt = 100
    """Texts for each pair of topic and emotion."""
    min_words: PositiveInt = 70
    max_words: PositiveInt = 75
    temperature: PositiveFloat = 0.8
    tries: PositiveInt = 3
    """A cell gets at most this many requests for each text that it needs."""
    seed: int = 0
    template: Path | None = None
