"""What a corpus's spec says that its data must be like, under `expect`."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, NonNegativeFloat, field_validator, model_validator

from ..core.specs import Spec

Split = Literal["train", "dev", "test"]
_ALLOWED_TYPES = (
    "expect_column_",
    "expect_compound_columns_",
    "expect_multicolumn_",
    "expect_select_column_",
    "expect_table_row_count_to_be_between",
)
"""The others run SQL of their own, read other tables, or are about the choice of columns."""


class Bounds(Spec):
    """The range of a ratio."""

    min: NonNegativeFloat = 0
    max: NonNegativeFloat | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.max is not None and (self.max < self.min or not self.max):
            raise ValueError("max must be above 0, and at least min")
        return self


class Rule(Spec):
    """An expectation of Great Expectations. All its further fields are that expectation's arguments."""

    model_config = ConfigDict(extra="allow")

    type: str
    """Its type, such as expect_column_values_to_be_in_set."""
    rows: Literal["all", "new"] = "all"
    """Whether it is about all texts, or only those that the last valid version lacks."""

    @field_validator("type")
    @classmethod
    def _check_type(cls, name: str) -> str:
        if not name.startswith(_ALLOWED_TYPES):
            raise ValueError(
                "give an expectation about columns, such as expect_column_values_to_be_unique"
            )
        return name

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        for name in ("kwargs", "row_condition", "severity", "result_format", "meta"):
            if name in self.arguments:
                advice = ". Write the arguments beside the type" if name == "kwargs" else ""
                raise ValueError(f"{name} is not supported{advice}")
        return self

    @property
    def arguments(self) -> dict[str, Any]:
        """The expectation's arguments."""
        return self.model_extra or {}

    @property
    def columns(self) -> list[str]:
        """The columns that it names."""
        single = [self.arguments.get(name) for name in ("column", "column_A", "column_B")]
        listed = self.arguments.get("column_list")
        names = [*single, *(listed if isinstance(listed, list) else ())]
        return [str(name) for name in names if name is not None]

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in sorted(self.arguments.items()))
        return f"{self.rows} texts meet {self.type}({arguments})"


class Expected(Spec):
    """What a corpus must be like to pass validation."""

    texts: int | None = None
    """The number of texts."""
    splits: dict[Split, int] = {}
    """The number of texts in each split."""
    emotions: dict[str, int] = {}
    """The number of texts in which each emotion is present."""
    size_ratio: Bounds | None = None
    """The `min` and `max` of the number of texts, divided by that of the last version. For an
    unchanged query, `min` is 0.5 by default."""
    batch_ratio: Bounds | None = None
    """The `min` and `max` of the number of texts gained, divided by that of the last batch."""
    numbers: tuple[str, ...] = ()
    """The columns that must hold numbers, and that `rules` compare as numbers."""
    dates: tuple[str, ...] = ()
    """Likewise for dates and times in ISO 8601. Their time zones are ignored."""
    rules: tuple[Rule, ...] = ()
    """Expectations of Great Expectations, each with its `type`, its arguments, and if wanted `rows: new`."""
