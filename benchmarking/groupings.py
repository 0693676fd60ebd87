"""Groupings, which merge a corpus's emotions into fewer classes."""

from pydantic import Field

from ..core.specs import Name, Spec, validate_spec
from ..workspace.spec_files import read_fields


class Grouping(Spec):
    """Keeps the texts that have one of these emotions, and relabels them with its group."""

    name: Name
    description: str = ""
    groups: dict[str, tuple[str, ...]] = Field(min_length=2)


def grouping_spec(reference: str) -> Grouping:
    reference = f"{reference}-classes" if reference.isdigit() else reference
    return validate_spec(Grouping, read_fields("groupings", reference), reference)
