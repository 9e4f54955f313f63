"""Attributes that are worked out on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Out = TypeVar("Out")


class lazy(Generic[Out]):
    """As `cached_property`, whose one lock for all instances in Python 3.11 would make threads take turns."""

    def __init__(self, compute: Callable[[Any], Out]) -> None:
        self._compute, self._name = compute, compute.__name__

    def __get__(self, owner: object, kind: type | None = None) -> Out:
        if owner is None:
            return self  # type: ignore[return-value]
        value = owner.__dict__[self._name] = self._compute(owner)
        return value
