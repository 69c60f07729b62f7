"""What was edited, literally."""

import json
from collections.abc import Iterator

from stipula.compare.report import Change
from stipula.contract.model import Contract, Subject
from stipula.documents.diff import JsonChange, json_changes
from stipula.documents.equality import same_json, spelling
from stipula.documents.json_types import JsonObject, JsonValue

_DEFS = "$defs"


def list_changes(old: Contract, new: Contract) -> tuple[Change, ...]:
    """List the edits to the contract as a whole, and then those to each subject."""
    differ = _Differ()
    changes = []
    for edit in differ.compare(_whole_contract(old), _whole_contract(new)):
        changes.append(Change("", None, edit.kind, edit.path, edit.old, edit.new))
    for name in sorted(old.subjects.keys() | new.subjects.keys()):
        before = old.subjects.get(name)
        after = new.subjects.get(name)
        if before and after:
            changes += _subject_changes(differ, before, after)
        elif before:
            changes.append(Change(name, None, "removed", (), before.entry, None, before.kind.name))
        elif after:
            changes.append(Change(name, None, "added", (), None, after.entry, after.kind.name))
    return tuple(changes)


class _Differ:
    """Compares JSON. Tools repeat their definitions, so it compares each pair of those once."""

    def __init__(self) -> None:
        self._known: dict[bytes, list[JsonChange]] = {}

    def compare(self, old: JsonValue, new: JsonValue) -> list[JsonChange]:
        edits: list[JsonChange] = []
        if _has_definitions(old) and _has_definitions(new):
            assert isinstance(old, dict) and isinstance(new, dict)
            shared = old[_DEFS].keys() & new[_DEFS].keys()
            for name in shared:
                edits += self._compare_definition(name, old[_DEFS][name], new[_DEFS][name])
            old = _without_definitions(old, shared)
            new = _without_definitions(new, shared)
        edits += _real_changes(old, new)
        return sorted(edits, key=lambda edit: edit.path)

    def _compare_definition(self, name: str, old: JsonValue, new: JsonValue) -> list[JsonChange]:
        if same_json(old, new):
            return []
        key = spelling([name, old, new])
        if key not in self._known:
            self._known[key] = _real_changes({_DEFS: {name: old}}, {_DEFS: {name: new}})
        return self._known[key]


def _subject_changes(differ: _Differ, old: Subject, new: Subject) -> Iterator[Change]:
    name = new.name
    kind = new.kind.name
    for edit in differ.compare(dict(old.metadata), dict(new.metadata)):
        yield Change(name, None, edit.kind, edit.path, edit.old, edit.new, kind)
    if new.kind.holds_schemas_in_metadata:
        return
    for side in sorted(old.sides.keys() | new.sides.keys()):
        if side not in new.sides:
            yield Change(name, side, "removed", (), old.written[side], None, kind)
        elif side not in old.sides:
            yield Change(name, side, "added", (), None, new.written[side], kind)
        else:
            for edit in differ.compare(old.written[side], new.written[side]):
                yield Change(name, side, edit.kind, edit.path, edit.old, edit.new, kind)


def _whole_contract(contract: Contract) -> JsonObject:
    return {**contract.metadata, "referenced": dict(contract.referenced)}


def _has_definitions(schema: JsonValue) -> bool:
    return isinstance(schema, dict) and isinstance(schema.get(_DEFS), dict)


def _without_definitions(schema: JsonObject, names: set[str]) -> JsonObject:
    rest = {name: node for name, node in schema[_DEFS].items() if name not in names}
    return schema | {_DEFS: rest}


def _real_changes(old: JsonValue, new: JsonValue) -> list[JsonChange]:
    return [edit for edit in json_changes(old, new) if not _only_moves_references(edit)]


def _only_moves_references(edit: JsonChange) -> bool:
    """Tell whether an edit only moves references between `$defs` and `components`.

    Every reference does that when a TypeSpec source gets its first operation.
    """
    return edit.kind == "changed" and _write_as_bundle(edit.old) == _write_as_bundle(edit.new)


def _write_as_bundle(value: JsonValue) -> str:
    return json.dumps(value).replace('"#/components/schemas/', '"#/$defs/')
