"""The suites that gate corpora and predictions, as plain values that another process can run."""

from typing import Any

from pydantic import BaseModel


class Expectation(BaseModel):
    """One Great Expectations expectation, by its class name and arguments."""

    kind: str
    """The name of a class in `great_expectations.expectations`."""
    arguments: dict[str, Any]
    observed: str
    """A template for the finding, in which `{}` stands for the observed number."""


class Suite(BaseModel):
    """A set of expectations about the rows of one query."""

    rows: str
    """The query for the rows to validate."""
    rules: dict[str, Expectation]
    """The expectations, keyed by their rule in words."""


class Check(BaseModel):
    """The result of one expectation, with the rule and the finding in words."""

    expectation: str
    success: bool
    observed: str
