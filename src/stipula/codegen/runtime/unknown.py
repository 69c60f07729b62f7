"""What the tolerant reader keeps although the contract does not know it."""

from collections.abc import Iterable
from typing import Any, Self

from ...schema.explaining.violations import Path


class Unknown:
    """An enum value or a variant that came from the other side, and may go back to it."""

    __slots__ = ()


class UnknownString(Unknown, str):
    @property
    def value(self) -> Self:
        """So that code which expects a member of an enum still runs."""
        return self

    @property
    def name(self) -> str:
        return "UNKNOWN"


class UnknownInteger(Unknown, int): ...


class UnknownNumber(Unknown, float): ...


class UnknownVariant(Unknown, dict[str, Any]):
    __slots__ = ()  # or pydantic would write it as an object with attributes

    def __getattr__(self, name: str) -> Any:
        """Its keys read as attributes, so that `pet.kind == "cat"` holds for no new pet."""
        wanted = name.replace("_", "").lower()
        similar = (key for key in self if key.replace("_", "").replace("-", "").lower() == wanted)
        key = name if name in self else next(similar, None)
        if key is None or name.startswith("_"):
            raise AttributeError(f"this unknown variant has no property {name!r}")
        return self[key]


class ToleratedFields(set[str]):
    """The `model_fields_set` of an object that was read in spite of its schema.

    `paths` lead from the object to keys that it may not have, and to values that fit more than one
    alternative of a `oneOf`. Kept here, they go with copies and play no part in equality.
    """

    def __init__(self, fields: Iterable[str] = (), paths: Iterable[Path] = ()) -> None:
        super().__init__(fields)
        self.paths = frozenset(paths)


class ToleratedState(dict[str, Any]):
    """The values of such an object as they would be after an assignment."""

    def __init__(self, values: dict[str, Any], paths: Iterable[Path]) -> None:
        super().__init__(values)
        self.paths = paths


AS_UNKNOWN: dict[type, type] = {
    str: UnknownString,
    int: UnknownInteger,
    float: UnknownNumber,
    dict: UnknownVariant,
}
