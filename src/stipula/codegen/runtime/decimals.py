"""Decimals that are JSON numbers. pydantic can write no number that a float does not hold."""

import json
import re
import secrets
from decimal import Decimal
from typing import Annotated, Any

from pydantic import PlainSerializer

from ...schema.explaining.definitions import Json
from .natives import read_number

DecimalNumber = Annotated[Decimal, PlainSerializer(float, when_used="json")]
"""A `Decimal` that is a number on the wire. A plain `Decimal` is a string there."""

# A number passes through pydantic as a string that starts with this, which no data can foresee.
_PREFIX = secrets.token_hex(16)
_DISGUISED = re.compile(f'"{_PREFIX}([^"]*)"'.encode())


def disguise(number: Decimal) -> str:
    return f"{_PREFIX}{number}"


def reveal(text: bytes) -> bytes:
    return _DISGUISED.sub(rb"\1", text)


def parse(text: str | bytes | bytearray) -> Json:
    """JSON whose floats keep the digits that they were written with."""
    return json.loads(text, parse_float=read_number)


def write(value: Json) -> bytes:
    """Plain JSON as text, in which a `Decimal` is a number."""
    options: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
    return reveal(json.dumps(value, default=disguise, **options).encode())
