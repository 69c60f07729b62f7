"""Writes a value as one version of a part does, and reads it as the other does."""

from typing import Any

from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.contract.http import Content, Parameter
from stipula.documents.json_types import JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.wire.bodies import read_body, write_body
from stipula.wire.parameters import read_parameter, write_parameter
from stipula.wire.reading.values import ABSENT, WireError


def write_part(part: Part, value: JsonValue) -> object:
    if isinstance(part, Content):
        return write_body(part, value)
    return write_parameter(part, value)


def read_back(writer: Part, reader: Part, value: JsonValue) -> Any:
    """Return what the reader makes of the written value, or `ABSENT`. May raise `WireError`."""
    if isinstance(writer, Content) and isinstance(reader, Content):
        content_type, data = write_body(writer, value)
        return read_body(reader, content_type, data)
    assert isinstance(writer, Parameter) and isinstance(reader, Parameter)
    text = write_parameter(writer, value)
    if writer.location == "path" and not text:
        return ABSENT
    return read_parameter(reader, text)


def is_refused(pair: PartPair, value: JsonValue) -> bool:
    """Tell whether the sender may write a value, and the receiver refuses what it then reads."""
    try:
        for as_frameworks_do in (False, True):
            is_sent = _takes(pair, pair.sender, value, as_frameworks_do)
            if is_sent and not _takes(pair, pair.receiver, value, as_frameworks_do):
                return True
    except OutOfBudget:
        pass  # nothing is shown
    return False


def _takes(pair: PartPair, reader: Part, value: JsonValue, as_frameworks_do: bool) -> bool:
    try:
        read = read_back(pair.sender, reader, value)
    except WireError:
        return False
    if read is ABSENT:
        return isinstance(reader, Content) or not reader.required
    schema = reader.side.schema
    if schema is None:
        return True
    return pair.messages.context.validator_of(schema, as_frameworks_do).is_valid(read)
