"""Filling in the settings that a spec leaves to the machine, before its identity is computed."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..core.specs import Spec
from .base import DetectorSpec
from .identity import are_specs
from .precision import InPrecision, Settled

S = TypeVar("S", bound=Spec)


def with_machine_defaults(spec: DetectorSpec, on_gpu: bool) -> DetectorSpec:
    """Return the spec with the batch size and precisions for a machine with or without a GPU."""
    return _with_precision(spec.for_machine(on_gpu), lambda model: model.best_precision(on_gpu))


def in_each_precision(spec: DetectorSpec, on_gpu: bool) -> list[DetectorSpec]:
    """Return the spec with `auto` as 32 bits and as 16 bits, as other machines may have run it."""
    spec = spec.for_machine(on_gpu)
    return [
        _with_precision(spec, lambda _: "float32"),
        _with_precision(spec, lambda _: "bfloat16"),
    ]


def _with_precision(spec: S, choose: Callable[[InPrecision], Settled]) -> S:
    """Return a copy in which each precision `auto`, at any depth, is replaced by a choice."""
    changes: dict[str, Any] = {}
    for name, value in spec:
        if isinstance(value, Spec):
            changes[name] = _with_precision(value, choose)
        elif are_specs(value):
            changes[name] = tuple(_with_precision(nested, choose) for nested in value)
    if isinstance(spec, InPrecision) and spec.precision == "auto":
        changes["precision"] = choose(spec)
    return spec.model_copy(update=changes)
