"""A codebook: the question that annotators and LLMs are asked, and its categories."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from .labels import PORTUGUESE, emotion_name
from .specs import Spec, language_code

AnnotatorLanguage = Literal["en", "pt"]
_MAX_CATEGORIES = 50
_QUESTIONS = {
    "feels": {"en": "What does the author feel?", "pt": "O que o autor sente?"},
    "evokes": {
        "en": "What does the text evoke in a reader?",
        "pt": "O que o texto desperta em quem o lê?",
    },
}
_DEFINITIONS = {
    "anger": {"en": "irritation, outrage or fury", "pt": "irritação, indignação ou fúria"},
    "anticipation": {"en": "looking ahead to something", "pt": "expectativa pelo que está por vir"},
    "disgust": {"en": "revulsion, physical or moral", "pt": "repulsa, física ou moral"},
    "fear": {"en": "worry, anxiety or dread", "pt": "preocupação, ansiedade ou pavor"},
    "joy": {"en": "contentment, fun or delight", "pt": "contentamento, diversão ou euforia"},
    "sadness": {"en": "sorrow, loss or dejection", "pt": "pesar, perda ou desânimo"},
    "surprise": {"en": "astonishment, good or bad", "pt": "espanto, bom ou ruim"},
    "trust": {"en": "faith in someone or something", "pt": "fé em alguém ou em algo"},
}


def _single_spaced(text: str) -> str:
    """Join a text's lines, so that wrapping them differently makes no new version."""
    return " ".join(text.replace("\0", "").split())


def _check_question(question: str) -> str:
    if question not in _QUESTIONS and "?" not in question:
        raise ValueError("write feels, evokes, or a question of your own with its question mark")
    return question


def _as_list(value: Any) -> Any:
    """Wrap a single example in a list, and drop blank ones."""
    if not isinstance(value, list | tuple):
        value = [value]
    return [each for each in value if each is not None and _single_spaced(str(each))]


Prose = Annotated[
    str,
    BeforeValidator(lambda value: "" if value is None else value),
    StringConstraints(max_length=4000),
    AfterValidator(_single_spaced),
]


class Category(Spec):
    """One thing that a text may show, such as anger or irony."""

    name: Annotated[Prose, StringConstraints(min_length=1)]
    """What the annotators see."""
    definition: Prose = ""
    examples: Annotated[tuple[Prose, ...], BeforeValidator(_as_list)] = ()

    @model_validator(mode="before")
    @classmethod
    def _accept_a_name_alone(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {"name": given} if isinstance(given, str) else given
        for key in given.keys() - cls.model_fields.keys():
            raise ValueError(f"a category has a name, a definition and examples, but no '{key}'")
        return given

    @property
    def emotion(self) -> str:
        """Its name in the warehouse."""
        return emotion_name(self.name)


class Codebook(Spec):
    """The annotation guidelines, in the annotators' language."""

    question: Annotated[Prose, AfterValidator(_check_question)]
    """feels, evokes, or a question of your own."""
    language: Annotated[
        AnnotatorLanguage | None, BeforeValidator(lambda code: code and language_code(str(code)))
    ] = None
    """The language of the buttons and the general rules. By default it follows the texts'."""
    instructions: Prose = ""
    """Rules that apply to all categories."""
    categories: Annotated[tuple[Category, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        names: dict[str, str] = {}
        for category in self.categories:
            if category.emotion in names:
                raise ValueError(
                    f"'{names[category.emotion]}' and '{category.name}' are one category, which is "
                    f"stored as {category.emotion}. Rename or remove one"
                )
            names[category.emotion] = category.name
        return self

    @property
    def emotions(self) -> tuple[str, ...]:
        """The categories' names in the warehouse."""
        return tuple(category.emotion for category in self.categories)

    def category(self, emotion: str) -> Category | None:
        """Return the category that has this name in the warehouse, or None."""
        return next((each for each in self.categories if each.emotion == emotion), None)

    def about(self, emotions: Sequence[str]) -> Self:
        """Return it with exactly these categories. One that it lacks gets the built-in wording."""
        language = self.language or "en"
        categories = [
            self.category(name) or _built_in_category(name, language) for name in emotions
        ]
        return self.model_copy(update={"categories": tuple(categories)})

    def check_names(self) -> Self:
        """Raise `ValueError` for names that could not be headers, keys and words of an answer."""
        if len(self.categories) > _MAX_CATEGORIES:
            raise ValueError(f"it has over {_MAX_CATEGORIES} categories")
        for category in self.categories:
            if not re.fullmatch(r"[^\W\d_][\w\u0300-\u036f -]{0,59}", category.name):
                raise ValueError(
                    f"the name '{category.name[:60]}' must start with a letter, and have up to 60 "
                    "letters, digits, spaces and hyphens. Put the rest into its definition"
                )
        return self

    def as_yaml(self) -> str:
        """Return it as a file that reads as the same codebook."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)


def question_in(question: str, language: str) -> str:
    """Return a codebook's question as a sentence. One of the user's own is never translated."""
    return _QUESTIONS.get(question, {}).get(language, question)


def annotator_language(corpus_language: str) -> AnnotatorLanguage:
    """Return the language in which the annotators of a corpus are addressed by default."""
    return "pt" if corpus_language == "pt" else "en"


def built_in_codebook(emotions: Sequence[str], corpus_language: str) -> Codebook:
    """Return the codebook that applies where the user gives none."""
    language = annotator_language(corpus_language)
    categories = tuple(_built_in_category(emotion, language) for emotion in emotions)
    return Codebook(question="feels", language=language, categories=categories)


def _built_in_category(emotion: str, language: str) -> Category:
    name = PORTUGUESE.get(emotion, emotion) if language == "pt" else emotion
    return Category(name=name, definition=_DEFINITIONS.get(emotion, {}).get(language, ""))
