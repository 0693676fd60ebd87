"""A field of a dataclass that may be given as a function, which is called if the field is read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class Deferred(Generic[T]):
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, value: T | Callable[[], T]) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: object, owner: Any = None) -> T:
        if instance is None:
            raise AttributeError(self.name)  # This tells `dataclass` that it has no default.
        if callable(value := vars(instance)[self.name]):
            value = vars(instance)[self.name] = value()
        return cast(T, value)
