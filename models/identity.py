"""When two specs are one detector."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from pydantic_core import to_jsonable_python

from ..core.specs import Spec


def identity_fields(spec: Spec, resolved: dict[str, Any]) -> dict[str, Any]:
    """What decides the predictions of a resolved spec of this kind, which an earlier release may have
    stored: not where its files lie, nor a field at its default, which may not have existed then.
    """
    fields = type(spec).model_fields
    defaults = _defaults(spec)
    found = {}
    for name, value in resolved.items():
        if name in fields and (name in spec.locations() or spec.is_operational(name)):
            continue
        own = getattr(spec, name) if name in fields else None
        if isinstance(own, Spec) and isinstance(value, dict):
            found[name] = identity_fields(own, value)
        elif are_specs(own) and isinstance(value, list) and len(value) == len(own):
            found[name] = [
                identity_fields(inner, each) for inner, each in zip(own, value, strict=True)
            ]
        elif name not in defaults or value != defaults[name]:
            found[name] = value
    return found


def deciding_fields(spec: Spec) -> dict[str, Any]:
    """Its fields as JSON, without the operational ones at any depth."""
    found = {}
    for name, value in spec.model_dump(mode="json").items():
        if not spec.is_operational(name):
            own = getattr(spec, name)
            found[name] = (
                deciding_fields(own)
                if isinstance(own, Spec)
                else list(map(deciding_fields, own))
                if are_specs(own)
                else value
            )
    return found


def are_specs(value: Any) -> TypeGuard[Sequence[Spec]]:
    return (
        isinstance(value, tuple | list) and bool(value) and all(isinstance(v, Spec) for v in value)
    )


def _defaults(spec: Spec) -> dict[str, Any]:
    """What a stored spec that lacks a field means by it."""
    fields = type(spec).model_fields
    optional = {
        name: f.get_default(call_default_factory=True, validated_data={})
        for name, f in fields.items()
        if not f.is_required()
    }
    return to_jsonable_python(optional | spec.former_values(), fallback=str)
