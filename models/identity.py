"""The fields that make up a detector's identity, and so decide when two specs are one detector."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from pydantic_core import to_jsonable_python

from ..core.specs import Spec


def identity_fields(spec: Spec, resolved: dict[str, Any]) -> dict[str, Any]:
    """Reduce a resolved spec to what decides its predictions, so that two can be compared.

    Operational fields and paths are dropped. So are fields at their defaults, because a spec that
    an earlier release stored lacks the fields that were added since. If a new field's default is
    not the earlier behaviour, a migration must write the earlier value into the stored specs.

    Args:
        spec: A spec of the same kind, which supplies the declarations of the fields.
        resolved: The result of `DetectorSpec.resolved`, possibly from an earlier release.
    """
    declared = type(spec).model_fields
    defaults = _defaults(spec)
    fields = {}
    for name, value in resolved.items():
        if name in declared and (name in spec.locations() or spec.is_operational(name)):
            continue
        nested = getattr(spec, name) if name in declared else None
        if isinstance(nested, Spec) and isinstance(value, dict):
            fields[name] = identity_fields(nested, value)
        elif are_specs(nested) and isinstance(value, list) and len(value) == len(nested):
            fields[name] = list(map(identity_fields, nested, value))
        elif name not in defaults or value != defaults[name]:
            fields[name] = value
    return fields


def deciding_fields(spec: Spec) -> dict[str, Any]:
    """Return a spec's fields as JSON, without the operational ones at any depth."""
    fields = {}
    for name, json_value in spec.model_dump(mode="json").items():
        if spec.is_operational(name):
            continue
        value = getattr(spec, name)
        if isinstance(value, Spec):
            fields[name] = deciding_fields(value)
        elif are_specs(value):
            fields[name] = [deciding_fields(nested) for nested in value]
        else:
            fields[name] = json_value
    return fields


def are_specs(value: Any) -> TypeGuard[Sequence[Spec]]:
    """Return whether a value is a non-empty tuple or list of specs."""
    if not isinstance(value, tuple | list) or not value:
        return False
    return all(isinstance(item, Spec) for item in value)


def _defaults(spec: Spec) -> dict[str, Any]:
    """Return the defaults of a spec's optional fields, as JSON."""
    defaults = {
        name: field.get_default(call_default_factory=True, validated_data={})
        for name, field in type(spec).model_fields.items()
        if not field.is_required()
    }
    return to_jsonable_python(defaults, fallback=str)
