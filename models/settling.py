"""Settling what a spec leaves to the machine, before that becomes part of an identity."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..core.specs import Spec
from .base import DetectorSpec
from .identity import are_specs
from .precision import InPrecision, Settled

S = TypeVar("S", bound=Spec)


def settled(spec: DetectorSpec, on_card: bool) -> DetectorSpec:
    return _with_precision(spec.for_machine(on_card), lambda each: each.best_precision(on_card))


def in_each_precision(spec: DetectorSpec, on_card: bool) -> list[DetectorSpec]:
    """What other machines would make of it."""
    spec = spec.for_machine(on_card)
    return [
        _with_precision(spec, lambda _: "float32"),
        _with_precision(spec, lambda _: "bfloat16"),
    ]


def _with_precision(spec: S, choose: Callable[[InPrecision], Settled]) -> S:
    changes: dict[str, Any] = {}
    for name, value in spec:
        if isinstance(value, Spec):
            changes[name] = _with_precision(value, choose)
        elif are_specs(value):
            changes[name] = tuple(_with_precision(each, choose) for each in value)
    if isinstance(spec, InPrecision) and spec.precision == "auto":
        changes["precision"] = choose(spec)
    return spec.model_copy(update=changes)
