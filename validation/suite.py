"""The suites that gate corpora and predictions, as plain values that another process can run."""

from typing import Any

from pydantic import BaseModel


class Expectation(BaseModel):
    """One Great Expectations expectation, by its type and arguments."""

    kind: str
    """Its type, such as expect_column_values_to_be_unique."""
    arguments: dict[str, Any]
    observed: str | None = None
    """A template for the finding, in which `{}` stands for the observed number."""
    is_users: bool = False
    """Whether it comes from a corpus's spec, so that it may be faulty."""


def expect(kind: str, observed: str | None = None, **arguments: Any) -> Expectation:
    """Return one of our own expectations. `kind` is its type without the leading expect_."""
    return Expectation(kind=f"expect_{kind}", arguments=arguments, observed=observed)


class Suite(BaseModel):
    """A set of expectations about the rows of one query."""

    title: str
    rows: str
    """The query for the rows to validate. Its columns id and text identify a row that fails."""
    rules: dict[str, Expectation]
    """The expectations, keyed by their rule in words."""


class Check(BaseModel):
    """The result of one expectation, with the rule and the finding in words."""

    expectation: str
    success: bool
    observed: str
    """It holds numbers only, and none of the user's values."""
    sample_rows: list[dict[str, Any]] = []
    """Some of the rows that fail."""


class Outcome(BaseModel):
    """The results of a suite."""

    checks: list[Check]
    data_docs: str
    """Its section of the run's Data Docs, as HTML."""
