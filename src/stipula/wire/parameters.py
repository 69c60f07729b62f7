"""Writes and reads one parameter or header of a contract."""

from typing import Any

from stipula.contract.http import Parameter
from stipula.documents.json_types import JsonValue
from stipula.serialising.requests import write_value
from stipula.wire.reading.parameters import ParameterReader
from stipula.wire.texts import expected_of


def write_parameter(parameter: Parameter, value: JsonValue) -> str:
    """Write a value as it stands in a path or a header, or with its name in a query or cookie."""
    return write_value(
        parameter.location, parameter.name, value, parameter.encoding, parameter.encodings
    )


def read_parameter(parameter: Parameter, text: str) -> Any:
    """Undo `write_parameter`. Return `ABSENT` if `text` does not hold the parameter."""
    return reader_of(parameter).read_text(text)


def reader_of(parameter: Parameter) -> ParameterReader:
    expected = expected_of(parameter.side)
    return ParameterReader(
        parameter.location, parameter.name, parameter.encoding, parameter.encodings, expected
    )
