"""Defines what a reader gives or raises when it has no value, and parses JSON text."""

import json
from enum import Enum
from typing import Any, Final, NoReturn


class WireError(ValueError):
    """A message is not written as its operation says."""


class Absent(Enum):
    """Stands for a value that was not sent, as opposed to one that is null."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


def parse_json_text(text: str | bytes) -> Any:
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise WireError(f"it is not JSON: {error}") from error


def _refuse_constant(token: str) -> NoReturn:
    raise ValueError(f"{token} is no JSON number")
