"""What a client asks of its package's models."""

from collections.abc import Mapping
from typing import Any, Protocol

from pydantic import MISSING


class SideType(Protocol):
    """The type of one side. Writing checks all of a value, and reading tolerates what is new."""

    def write(self, value: Any, /) -> Any: ...
    def write_json(self, value: Any, /) -> bytes: ...
    def read(self, value: Any, /) -> Any: ...
    def read_json(self, data: str | bytes, /) -> Any: ...


class SideTypes(Protocol):
    """The types of all the sides in a package."""

    def side(self, subject: str, side: str, /) -> SideType: ...


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the arguments that the caller passed."""
    return {name: value for name, value in values.items() if value is not MISSING}
