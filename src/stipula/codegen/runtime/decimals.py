"""Reads and writes decimals that are JSON numbers, which pydantic would round to floats."""

import json
import re
import secrets
from decimal import Decimal
from typing import Annotated, Any

from pydantic import PlainSerializer

from .natives import read_number

DecimalNumber = Annotated[Decimal, PlainSerializer(float, when_used="json")]
"""A `Decimal` that is a number on the wire. A plain `Decimal` is a string there."""

# A number passes through pydantic as a string that starts with this, which no data can foresee.
_PREFIX = secrets.token_hex(16)
_DISGUISED = re.compile(f'"{_PREFIX}([^"]*)"'.encode())


def disguise(number: Decimal) -> str:
    """Return a string that `reveal` turns into this number, once it stands in JSON text."""
    return f"{_PREFIX}{number}"


def reveal(text: bytes) -> bytes:
    return _DISGUISED.sub(rb"\1", text)


def parse(text: str | bytes | bytearray) -> Any:
    """Parse JSON so that its floats keep the digits that they were written with."""
    return json.loads(text, parse_float=read_number)


def write(value: object) -> bytes:
    """Write plain JSON as text, in which a `Decimal` is a number."""
    text = json.dumps(value, default=disguise, ensure_ascii=False, separators=(",", ":"))
    return reveal(text.encode())
