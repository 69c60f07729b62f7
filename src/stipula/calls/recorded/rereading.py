"""Reads a recorded request as the new version of its operation does.

The old version passes over a name that it does not declare, and reads an undeclared form field as
text. Only the new version can say what becomes of those.
"""

from collections.abc import Container
from dataclasses import replace

from stipula.calls.recorded.call_matcher import Values, try_to_read
from stipula.calls.recorded.conditions import HitConditions
from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.operations import CalledOperation
from stipula.calls.recorded.versions import ComparedVersions
from stipula.contract.http import Operation
from stipula.contract.model import Subject


def find_parts_to_reread(
    subject: Subject, conditions: HitConditions, versions: ComparedVersions
) -> list[str]:
    """List the inputs of the new version that are new or changed, and not judged as JSON."""
    successor = versions.successor(subject)
    if not isinstance(successor, Operation) or not conditions.is_gated:
        return []
    pool = versions.context.pool
    judged = [change.new_part for change in conditions.changes.values() if change.is_json]
    parts = []
    for part in successor.sides:
        new = versions.input_schema(successor, part)
        if new is None or part.startswith("path ") or part in judged:
            continue
        old = versions.input_schema(subject, part)
        if old is None or pool.add(old) is not pool.add(new):
            parts.append(part)
    return parts


def reread_parts(
    exchange: Exchange, successor: Operation, parts: list[str], old_parts: Container[str]
) -> Values:
    """Return what a call sends to these parts. `old_parts` are those that the old version found."""
    values = try_to_read(exchange, CalledOperation(successor, {}))
    if values is None:
        values = {}
        for part in parts:
            # A body of another media type is the matter of another finding.
            if part in old_parts or not part.startswith("body "):
                values |= _read_alone(exchange, successor, part)
    return {part: values[part] for part in parts if part in values}


def _read_alone(exchange: Exchange, operation: Operation, part: str) -> Values:
    """Read one part of a request. A part that is sent, and cannot be read, counts as null."""
    parameters = {key: one for key, one in operation.parameters.items() if one.side.name == part}
    narrowed = replace(operation, parameters=parameters)
    if parameters:
        narrowed = replace(narrowed, body=None)
    values = try_to_read(exchange, CalledOperation(narrowed, {}))
    if values is None:
        return {part: None}
    return values
