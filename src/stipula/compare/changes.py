"""What was edited, literally."""

import json
from collections.abc import Iterator

from stipula.compare.report import Change
from stipula.contract.http import Operation
from stipula.contract.model import Contract, Subject
from stipula.documents.diff import JsonChange, json_changes
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json

_DEFS = "$defs"
_SAME_PLACE = ('"#/components/schemas/', '"#/$defs/')


class _Differ:
    """Tools repeat their definitions, so each distinct pair of those is compared once."""

    def __init__(self) -> None:
        self._known: dict[str, list[JsonChange]] = {}

    def changes(
        self, subject: str, kind: str, side: str | None, old: Json, new: Json
    ) -> list[Change]:
        edits: list[JsonChange] = []
        tables = [one.get(_DEFS) if isinstance(one, dict) else None for one in (old, new)]
        if isinstance(before := tables[0], dict) and isinstance(after := tables[1], dict):
            for name in before.keys() & after.keys():
                edits += self._of_definition(name, before[name], after[name])
            old = old | {_DEFS: {name: before[name] for name in before.keys() - after.keys()}}
            new = new | {_DEFS: {name: after[name] for name in after.keys() - before.keys()}}
        edits += json_changes(old, new)
        edits.sort(key=lambda edit: edit.path)
        return [Change(subject, side, *edit, kind) for edit in edits if not _is_respelling(edit)]

    def _of_definition(self, name: str, old: Json, new: Json) -> list[JsonChange]:
        if same_json(old, new):
            return []
        if (key := repr((name, old, new))) not in self._known:
            self._known[key] = json_changes({_DEFS: {name: old}}, {_DEFS: {name: new}})
        return self._known[key]


def _is_respelling(edit: JsonChange) -> bool:
    """Every reference changes so when a TypeSpec source gets its first operation."""
    if edit.kind != "changed":
        return False
    old, new = (json.dumps(one).replace(*_SAME_PLACE) for one in (edit.old, edit.new))
    return old == new


def literal_changes(old: Contract, new: Contract) -> tuple[Change, ...]:
    differ = _Differ()
    changes = differ.changes("", "", None, _whole_contract(old), _whole_contract(new))
    for name in sorted(old.subjects.keys() | new.subjects.keys()):
        pair = old.subjects.get(name), new.subjects.get(name)
        kind = next(one.kind.name for one in reversed(pair) if one)
        changes += _subject_changes(differ, name, kind, *pair)
    return tuple(changes)


def _whole_contract(contract: Contract) -> dict[str, Json]:
    return {**contract.metadata, "referenced": dict(contract.referenced)}


def _subject_changes(
    differ: _Differ, name: str, kind: str, old: Subject | None, new: Subject | None
) -> Iterator[Change]:
    if old and new:
        yield from differ.changes(name, kind, None, old.metadata, new.metadata)
        # An operation's schemas are written in it, or in its components.
        for side in () if isinstance(new, Operation) else sorted({*old.sides, *new.sides}):
            if side in old.written and side in new.written:
                yield from differ.changes(name, kind, side, old.written[side], new.written[side])
            elif side in old.written:
                yield Change(name, side, "removed", (), old.written[side], None, kind)
            else:
                yield Change(name, side, "added", (), None, new.written[side], kind)
    elif old:
        yield Change(name, None, "removed", (), old.entry, None, kind)
    elif new:
        yield Change(name, None, "added", (), None, new.entry, kind)
