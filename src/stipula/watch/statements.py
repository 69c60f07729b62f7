"""Finds each change to the words that a server puts before a model.

A model reads all of a tool's definition, so an edit to any part of it can poison the tool. Each
subject is flattened into statements, and two versions are compared as sets of those.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stipula.contract.kinds import LISTINGS, TOOL
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.traversal import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

Path = tuple[str, ...]

_ANY_ITEM = "*"
_PROSE = ("description", "instructions", "title", "$comment")
_SCHEMAS = ("inputSchema", "outputSchema")
# Writing one of these out says nothing new.
_DEFAULT_HINTS = {
    "readOnlyHint": False,
    "destructiveHint": True,
    "idempotentHint": False,
    "openWorldHint": True,
}
# A resource's size and age change by themselves.
_VOLATILE = (("size",), ("annotations", "lastModified"))
_TYPE_NAMES = {"array", "boolean", "integer", "null", "number", "object", "string"}
_CONSTRAINTS = {
    *("type", "required", "multipleOf", "uniqueItems", _ANY_ITEM),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
    *SCHEMA_KEYWORDS,
    *LIST_KEYWORDS,
    *MAP_KEYWORDS,
}


class Statement(NamedTuple):
    """One plain value in the definition of a tool, a prompt or a resource, with its path.

    The path holds no positions, so a value that only moves within a list is the same statement.
    """

    path: Path
    text: str
    """The value as JSON. Prose is plain text, with single spaces."""

    @property
    def is_prose(self) -> bool:
        return bool(self.path) and self.path[-1] in _PROSE


@dataclass
class Rewording:
    """The statements of one subject that differ between two versions."""

    subject: str
    is_new: bool = False
    """Whether the accepted version lacks the subject. Then `written` is all that it says."""
    written: list[Statement] = field(default_factory=list)
    """The new statements that bring new words or values."""
    erased: list[Statement] = field(default_factory=list)
    reshaped: list[Statement] = field(default_factory=list)
    """The new and the lost statements that only change what a schema accepts."""


def find_rewordings(accepted: JsonObject, later: Sequence[JsonObject]) -> Iterator[Rewording]:
    """Compare each subject in the last of `later` with how it was when it was first seen.

    So a tool that came after the accepted version cannot be rewritten unnoticed either.
    """
    known = _index_subjects(accepted)
    first_seen = dict(known)
    for snapshot in later:
        first_seen = _index_subjects(snapshot) | first_seen
    for subject, entry in _index_subjects(later[-1]).items():
        new = _list_statements(entry)
        rewording = _compare(subject, _list_statements(first_seen[subject]), new)
        if rewording.written or rewording.erased or rewording.reshaped:
            yield rewording
        if subject not in known:
            wordy = [one for one in new if one.text.startswith('"') or one.is_prose]
            yield Rewording(subject, is_new=True, written=wordy)


def _compare(subject: str, old: dict[Statement, None], new: dict[Statement, None]) -> Rewording:
    """Sort the differences between a subject's old and new statements."""
    rewording = Rewording(subject)
    old_places = _collect_places(old)
    new_places = _collect_places(new)
    old_names = {step for path in old_places for step in path}
    for statement in new:
        if statement in old:
            continue
        if _only_constrains(statement, old_places, old_names):
            rewording.reshaped.append(statement)
        else:
            rewording.written.append(statement)
    rewritten = {one.path for one in (*rewording.written, *rewording.reshaped)}
    for statement in old:
        is_replaced = statement.path in rewritten and statement.path[-1] != _ANY_ITEM
        if statement in new or is_replaced:
            continue
        # A description that goes with its property is a part of that removal.
        is_lone_prose = statement.is_prose and statement.path[:-1] in new_places
        if statement.path[0] in _SCHEMAS and not is_lone_prose:
            rewording.reshaped.append(statement._replace(text=f"no longer {statement.text}"))
        else:
            rewording.erased.append(statement)
    return rewording


def _only_constrains(statement: Statement, old_places: set[Path], old_names: set[str]) -> bool:
    """Tell whether a new statement is made of JSON Schema's own words, or of names it had."""
    path = statement.path
    if path[0] not in _SCHEMAS or statement.is_prose or path[-1] not in _CONSTRAINTS:
        return False
    keyword = path[-2] if path[-1] == _ANY_ITEM else path[-1]
    if keyword not in _CONSTRAINTS:  # It is an item of `enum` or of `examples`.
        return False
    for length in range(1, len(path) + 1):
        step = path[length - 1]
        is_name = length > 1 and path[length - 2] in MAP_KEYWORDS
        if path[:length] not in old_places and (is_name or step not in _CONSTRAINTS):
            return False
    value = json.loads(statement.text)
    return not isinstance(value, str) or value in _TYPE_NAMES or value in old_names


def _collect_places(statements: dict[Statement, None]) -> set[Path]:
    """Return each statement's path, and all the paths that lead there."""
    return {one.path[:length] for one in statements for length in range(len(one.path) + 1)}


def _index_subjects(snapshot: JsonObject) -> JsonObject:
    """Index a snapshot's entries by subject. The instructions are the subject with no name."""
    subjects: JsonObject = {"": {"instructions": snapshot.get("instructions")}}
    for section, listing in LISTINGS.items():
        prefix = "" if listing.kind is TOOL else f"{listing.kind.name}:"
        for index, entry in enumerate(snapshot.get(section) or ()):
            name = prefix + listing.name_of(entry)
            if name in subjects:
                name += f"[{index}]"
            if listing.kind is TOOL:
                entry = _with_default_hints(entry)
            subjects[name] = entry
    return subjects


def _with_default_hints(tool: JsonValue) -> JsonValue:
    if not isinstance(tool, dict) or not isinstance(tool.get("annotations") or {}, dict):
        return tool
    given = tool.get("annotations") or {}
    hints = {key: value for key, value in given.items() if value is not None}
    return {**tool, "annotations": _DEFAULT_HINTS | hints}


def _list_statements(entry: JsonValue) -> dict[Statement, None]:
    """List the statements in the order in which they are written."""
    statements: dict[Statement, None] = {}
    pending: list[tuple[Path, JsonValue]] = [((), entry)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict | list) and value:
            pending += reversed([((*path, step), part) for step, part in _list_parts(value, path)])
        elif path and path not in _VOLATILE and not _says_nothing(path, value):
            statement = Statement(path, json.dumps(value, ensure_ascii=False))
            if statement.is_prose and isinstance(value, str):
                statement = Statement(path, " ".join(value.split()))
            statements[statement] = None
    return statements


def _list_parts(container: JsonObject | list[JsonValue], path: Path) -> list[tuple[str, JsonValue]]:
    if isinstance(container, dict):
        return list(container.items())
    parts = []
    for index, item in enumerate(container):
        step = _ANY_ITEM
        if path == ("arguments",) and isinstance(item, dict):  # A prompt's go by their names.
            step = str(item.get("name"))
        elif path[-1:] == ("prefixItems",):  # Here the position is the meaning.
            step = str(index)
        parts.append((step, item))
    return parts


def _says_nothing(path: Path, value: JsonValue) -> bool:
    """Tell whether this is an empty optional field, which one server writes and another omits."""
    is_empty = value in (None, {}, []) or (isinstance(value, str) and not value.strip())
    is_name = len(path) > 1 and path[-2] in MAP_KEYWORDS
    is_optional = path[-1] in (*_PROSE, "properties", "required", "arguments", "icons", "_meta")
    return is_empty and not is_name and (is_optional or path == ("outputSchema",))
