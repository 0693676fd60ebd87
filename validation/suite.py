"""The suites that gate corpora and predictions, as plain values that another process can run."""

from typing import Any

from pydantic import BaseModel


class Expectation(BaseModel):
    kind: str
    """The name of a class in `great_expectations.expectations`."""
    arguments: dict[str, Any]
    observed: str
    """How to word the number that it finds."""


class Suite(BaseModel):
    rows: str
    """The query for the rows to validate."""
    rules: dict[str, Expectation]
    """By what each expects, in words."""


class Check(BaseModel):
    expectation: str
    success: bool
    observed: str
