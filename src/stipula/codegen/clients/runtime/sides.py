"""What a client asks of its package's models."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from pydantic import MISSING


class SideType(Protocol):
    """The type of one side. Writing checks all of a value, and reading tolerates what is new."""

    def write(self, value: Any, /) -> Any: ...
    def write_json(self, value: Any, /) -> bytes: ...
    def read(self, value: Any, /) -> Any: ...
    def read_json(self, data: str | bytes, /) -> Any: ...


SideTypes = Callable[[str, str], SideType]
"""By the names of a subject and its side."""


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not MISSING}
