"""What was edited, literally."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from deepdiff import DeepDiff
from deepdiff.operator import BaseOperatorPlus

from stipula.compare.report import Change
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.equality import same_json
from stipula.documents.limits import deep_recursion
from stipula.documents.pointers import Json
from stipula.sources.tool_list import SCHEMA_FIELDS

_SIDES: tuple[Side, ...] = ("input", "output", "value")
_DEFS = "$defs"


class _Edit(NamedTuple):
    kind: Literal["added", "removed", "changed"]
    path: tuple[str, ...]
    old: Json
    new: Json


class _WholeValues(BaseOperatorPlus):
    """Lets DeepDiff look inside objects only. Anything else has changed as a whole."""

    def match(self, level: Any) -> bool:
        return True

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if isinstance(level.t1, dict) and isinstance(level.t2, dict):
            return False
        diff_instance.custom_report_result("values_changed", level)
        return True

    def normalize_value_for_hashing(self, parent: Any, obj: Any) -> Any:
        return obj


class _Differ:
    """Tools repeat their definitions, so each distinct pair of those is compared once."""

    def __init__(self) -> None:
        self._known: dict[str, list[_Edit]] = {}

    def changes(self, subject: str, side: Side | None, old: Json, new: Json) -> list[Change]:
        edits: list[_Edit] = []
        tables = [one.get(_DEFS) if isinstance(one, dict) else None for one in (old, new)]
        if isinstance(before := tables[0], dict) and isinstance(after := tables[1], dict):
            for name in before.keys() & after.keys():
                edits += self._of_definition(name, before[name], after[name])
            old = old | {_DEFS: {name: before[name] for name in before.keys() - after.keys()}}
            new = new | {_DEFS: {name: after[name] for name in after.keys() - before.keys()}}
        edits += _edits(old, new)
        edits.sort(key=lambda edit: edit.path)
        return [Change(subject, side, *edit) for edit in edits]

    def _of_definition(self, name: str, old: Json, new: Json) -> list[_Edit]:
        if same_json(old, new):
            return []
        if (key := repr((name, old, new))) not in self._known:
            self._known[key] = _edits({_DEFS: {name: old}}, {_DEFS: {name: new}})
        return self._known[key]


def literal_changes(old: Contract, new: Contract) -> tuple[Change, ...]:
    differ = _Differ()
    with deep_recursion():
        changes = differ.changes("", None, _whole_contract(old), _whole_contract(new))
        for name in sorted(old.subjects.keys() | new.subjects.keys()):
            pair = old.subjects.get(name), new.subjects.get(name)
            changes += _subject_changes(differ, name, *pair)
    return tuple(changes)


def _whole_contract(contract: Contract) -> dict[str, Json]:
    return {**contract.metadata, "referenced": dict(contract.referenced)}


def _subject_changes(
    differ: _Differ, name: str, old: Subject | None, new: Subject | None
) -> Iterator[Change]:
    if old and new:
        yield from differ.changes(name, None, old.metadata, new.metadata)
        for side in _SIDES:
            if side in old.written and side in new.written:
                yield from differ.changes(name, side, old.written[side], new.written[side])
            elif side in old.written:
                yield Change(name, side, "removed", (), old=old.written[side])
            elif side in new.written:
                yield Change(name, side, "added", (), new=new.written[side])
    elif old:
        yield Change(name, None, "removed", (), old=_as_written(old))
    elif new:
        yield Change(name, None, "added", (), new=_as_written(new))


def _as_written(subject: Subject) -> Json:
    if "value" in subject.written:
        return subject.written["value"]
    return {
        **subject.metadata,
        **{SCHEMA_FIELDS[side]: part for side, part in subject.written.items()},
    }


def _edits(old: Json, new: Json) -> list[_Edit]:
    if same_json(old, new):
        return []
    tree: Mapping[str, Any] = DeepDiff(
        *_differing_parts(old, new),
        view="tree",
        custom_operators=[_WholeValues()],
        threshold_to_diff_deeper=0,  # or dissimilar objects collapse into one change
        ignore_private_variables=False,  # or keys that start with `__` are skipped
    )
    added, removed = (tree.get(f"dictionary_item_{kind}", ()) for kind in ("added", "removed"))
    return [
        *(_Edit("added", _path(level), None, level.t2) for level in added),
        *(_Edit("removed", _path(level), level.t1, None) for level in removed),
        *(
            _Edit("changed", _path(level), level.t1, level.t2)
            for level in tree.get("values_changed", ())
        ),
    ]


def _differing_parts(old: Json, new: Json) -> tuple[Json, Json]:
    """Without the members that are the same, on each of which DeepDiff would spend a visit."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    before, after = dict(old), dict(new)
    for key in old.keys() & new.keys():
        if same_json(old[key], new[key]):
            del before[key], after[key]
        else:
            before[key], after[key] = _differing_parts(old[key], new[key])
    return before, after


def _path(level: Any) -> tuple[str, ...]:
    return tuple(level.path(output_format="list"))
