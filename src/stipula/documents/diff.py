"""Where two JSON values differ."""

from typing import Any, Literal, NamedTuple

from deepdiff import DeepDiff
from deepdiff.model import DiffLevel
from deepdiff.operator import BaseOperatorPlus

from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonValue
from stipula.stack import stack_safe

_Kind = Literal["added", "removed", "changed"]


class JsonChange(NamedTuple):
    """One member that was added, removed or changed. The version that lacks it has None."""

    kind: _Kind
    path: tuple[Any, ...]
    """The names that lead to the member, and with `into_arrays` also the indexes."""
    old: Any
    new: Any


class _JsonRules(BaseOperatorPlus):
    """Tells DeepDiff which pairs of values it need not look into.

    It would otherwise visit all that is the same, and take `1` and `1.0` to differ.
    """

    def __init__(self, into_arrays: bool) -> None:
        self._into_arrays = into_arrays

    def match(self, level: DiffLevel) -> bool:
        return True

    def give_up_diffing(self, level: DiffLevel, diff_instance: DeepDiff) -> bool:
        if same_json(level.t1, level.t2):
            return True
        if self._have_members_to_compare(level.t1, level.t2):
            return False
        diff_instance.custom_report_result("values_changed", level)  # type: ignore[no-untyped-call]
        return True

    def normalize_value_for_hashing(self, parent: object, obj: object) -> object:
        return obj

    def _have_members_to_compare(self, old: JsonValue, new: JsonValue) -> bool:
        if isinstance(old, list) and isinstance(new, list):
            return self._into_arrays and len(old) == len(new)
        return isinstance(old, dict) and isinstance(new, dict)


@stack_safe
def json_changes(old: JsonValue, new: JsonValue, *, into_arrays: bool = False) -> list[JsonChange]:
    """List the members that were added, removed or changed, sorted by path.

    An array changes as a whole. With `into_arrays`, two of one length are compared item by item.
    """
    if same_json(old, new):
        return []
    found = DeepDiff(
        *_drop_same_members(old, new),
        view="tree",
        custom_operators=[_JsonRules(into_arrays)],
        ignore_private_variables=False,  # a key may well start with two underscores
        threshold_to_diff_deeper=0,  # objects that share few keys are still compared key by key
        zip_ordered_iterables=True,
    )
    changes = []
    for level in found.get("dictionary_item_added", ()):
        changes.append(JsonChange("added", _path_of(level), None, level.t2))
    for level in found.get("dictionary_item_removed", ()):
        changes.append(JsonChange("removed", _path_of(level), level.t1, None))
    for level in found.get("values_changed", ()):
        changes.append(JsonChange("changed", _path_of(level), level.t1, level.t2))
    return sorted(changes, key=lambda change: change.path)


def _drop_same_members(old: JsonValue, new: JsonValue) -> tuple[JsonValue, JsonValue]:
    """Leave out what two objects share. DeepDiff copies its whole path for each member it meets."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    old_rest = dict(old)
    new_rest = dict(new)
    for name in old.keys() & new.keys():
        if same_json(old[name], new[name]):
            del old_rest[name], new_rest[name]
        else:
            old_rest[name], new_rest[name] = _drop_same_members(old[name], new[name])
    return old_rest, new_rest


def _path_of(level: DiffLevel) -> tuple[Any, ...]:
    return tuple(level.path(output_format="list") or ())
