"""Attributes that are worked out when they are first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class lazy(Generic[_T]):
    """As `cached_property`, but without Python 3.11's lock, on which threads can deadlock."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> _T:
        kept: _T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return kept
