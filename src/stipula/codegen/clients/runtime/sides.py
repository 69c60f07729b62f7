"""What a client asks of its package's models."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from pydantic import MISSING

logger = logging.getLogger("stipula.client")

_MOST_LOGGED = 10


class Misfit(Protocol):
    """A part of a value that breaks its schema."""

    @property
    def pointer(self) -> str: ...
    @property
    def message(self) -> str: ...


class SideType(Protocol):
    """The type of one side. Writing checks all of a value, and reading tolerates what is new."""

    def write(self, value: Any, /) -> Any: ...
    def write_json(self, value: Any, /) -> bytes: ...
    def read(self, value: Any, /) -> Any: ...
    def read_json(self, data: str | bytes, /) -> Any: ...
    def read_leniently(self, value: Any, /) -> tuple[Any, Sequence[Misfit]]: ...
    def read_json_leniently(self, data: bytes, /) -> tuple[Any, Sequence[Misfit]]: ...


class SideTypes(Protocol):
    """The types of all the sides in a package."""

    def side(self, subject: str, side: str, /) -> SideType: ...


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the arguments that the caller passed."""
    return {name: value for name, value in values.items() if value is not MISSING}


def log_misfits(subject: str, misfits: Sequence[Misfit]) -> None:
    """Say what a lenient client has kept. The values are left out, as they are a user's data."""
    if misfits:
        faults = [f"{each.pointer or 'the whole'}: {each.message}" for each in misfits]
        logger.warning("%s: kept what does not fit: %s", subject, "; ".join(faults[:_MOST_LOGGED]))
