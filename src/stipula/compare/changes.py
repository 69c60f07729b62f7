"""What was edited, literally."""

from collections.abc import Iterator, Mapping
from typing import Any

from deepdiff import DeepDiff
from deepdiff.operator import BaseOperatorPlus

from stipula.compare.report import Change
from stipula.contract import Contract, Side, Subject
from stipula.documents import Json, deep_recursion, same_json

_SIDES: tuple[Side, ...] = ("input", "output", "value")
_FIELDS = {"input": "inputSchema", "output": "outputSchema"}


class _WholeValues(BaseOperatorPlus):
    """Leaves to DeepDiff only objects that differ. It compares everything else whole."""

    def match(self, level: Any) -> bool:
        return True

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if same_json(level.t1, level.t2):
            return True
        if isinstance(level.t1, dict) and isinstance(level.t2, dict):
            return False
        diff_instance.custom_report_result("values_changed", level)
        return True

    def normalize_value_for_hashing(self, parent: Any, obj: Any) -> Any:
        return obj


def literal_changes(old: Contract, new: Contract) -> tuple[Change, ...]:
    with deep_recursion():
        changes = list(_edits("", None, _whole_contract(old), _whole_contract(new)))
        for name in sorted(old.subjects.keys() | new.subjects.keys()):
            changes += _subject_changes(name, old.subjects.get(name), new.subjects.get(name))
    return tuple(changes)


def _whole_contract(contract: Contract) -> dict[str, Json]:
    return {**contract.metadata, "referenced": dict(contract.referenced)}


def _subject_changes(name: str, old: Subject | None, new: Subject | None) -> Iterator[Change]:
    if old and new:
        yield from _edits(name, None, old.metadata, new.metadata)
        for side in _SIDES:
            if side in old.written and side in new.written:
                yield from _edits(name, side, old.written[side], new.written[side])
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
    return {**subject.metadata, **{_FIELDS[side]: part for side, part in subject.written.items()}}


def _edits(subject: str, side: Side | None, old: Json, new: Json) -> list[Change]:
    if same_json(old, new):
        return []
    tree: Mapping[str, Any] = DeepDiff(
        old,
        new,
        view="tree",
        custom_operators=[_WholeValues()],
        threshold_to_diff_deeper=0,  # or dissimilar objects collapse into one change
        ignore_private_variables=False,  # or keys that start with `__` are skipped
    )
    changes = [
        *(
            Change(subject, side, "added", _path(level), new=level.t2)
            for level in tree.get("dictionary_item_added", ())
        ),
        *(
            Change(subject, side, "removed", _path(level), old=level.t1)
            for level in tree.get("dictionary_item_removed", ())
        ),
        *(
            Change(subject, side, "changed", _path(level), level.t1, level.t2)
            for level in tree.get("values_changed", ())
        ),
    ]
    return sorted(changes, key=lambda change: change.path)


def _path(level: Any) -> tuple[str, ...]:
    return tuple(level.path(output_format="list"))
