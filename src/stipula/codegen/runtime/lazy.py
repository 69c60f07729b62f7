"""Attributes that are worked out when they are first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class lazy(Generic[_T]):
    """Works as `cached_property` does, without the lock on which Python 3.11 can deadlock."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> _T:
        value = self._compute(instance)
        # If two threads both compute it, both get the value that was stored first.
        kept: _T = vars(instance).setdefault(self._compute.__name__, value)
        return kept
