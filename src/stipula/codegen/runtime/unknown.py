"""What the tolerant and lenient readers keep, although the contract does not allow it."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self

from ...schema.explaining.violations import Path


class Unknown:
    """An enum value or a variant that came from the other side, and may go back to it."""

    # No subclass has a `__dict__` either, or pydantic would write it as an object with attributes.
    __slots__ = ()


class UnknownString(Unknown, str):
    """It has `value` and `name`, so that code which expects a member of an enum still runs."""

    __slots__ = ()

    @property
    def value(self) -> Self:
        return self

    @property
    def name(self) -> str:
        return "UNKNOWN"


class UnknownInteger(Unknown, int):
    __slots__ = ()


class UnknownNumber(Unknown, float):
    __slots__ = ()


class UnknownVariant(Unknown, dict[str, Any]):
    """Its keys also read as attributes, so that `pet.kind == "cat"` is just false for a new pet."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            if name in self:
                return self[name]
            for key, value in self.items():
                if _fold(key) == _fold(name):
                    return value
        raise AttributeError(f"this unknown variant has no property {name!r}")


UNKNOWN_TYPES: dict[type, type] = {
    str: UnknownString,
    int: UnknownInteger,
    float: UnknownNumber,
    dict: UnknownVariant,
}


class Excuse(NamedTuple):
    """A place where a reader let a violation pass, so that later checks let it pass again."""

    path: Path
    kind: Literal["new key", "new value", "misfit"]
    """A value that fits two alternatives of a `oneOf` counts as a new key. A misfit is anything."""

    def below(self, prefix: Iterable[str | int]) -> "Excuse":
        """Return the same excuse, as seen from a value that holds this one at `prefix`."""
        return Excuse((*prefix, *self.path), self.kind)


class ExcusedFields(set[str]):
    """The `model_fields_set` of an object that was read in spite of its schema.

    Kept here, the excuses go with each copy of the object, and play no part in equality.
    """

    def __init__(self, fields: Iterable[str] = (), excuses: Iterable[Excuse] = ()) -> None:
        super().__init__(fields)
        self.excuses = frozenset(excuses)


class ExcusedValues(dict[str, Any]):
    """The values of such an object, by wire name, as they would be after an assignment."""

    def __init__(self, values: dict[str, Any], excuses: Iterable[Excuse]) -> None:
        super().__init__(values)
        self.excuses = frozenset(excuses)


def _fold(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()
