"""Where two JSON values differ."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from deepdiff import DeepDiff
from deepdiff.operator import BaseOperatorPlus

from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.stack import stack_safe

_Kind = Literal["added", "removed", "changed"]
_KINDS: dict[str, _Kind] = {
    "dictionary_item_added": "added",
    "dictionary_item_removed": "removed",
    "values_changed": "changed",
}
_ABSENT = object()


class JsonChange(NamedTuple):
    kind: _Kind
    path: tuple[Any, ...]
    """Names, and with `into_arrays` also indexes."""
    old: Json
    new: Json


class _WholeValues(BaseOperatorPlus):
    """Lets DeepDiff look inside the outermost object only."""

    def match(self, level: Any) -> bool:
        return level.up is not None

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        diff_instance.custom_report_result("values_changed", level)
        return True

    def normalize_value_for_hashing(self, parent: Any, obj: Any) -> Any:
        return obj


@stack_safe
def json_changes(old: Json, new: Json, *, into_arrays: bool = False) -> list[JsonChange]:
    """The members that were added, removed or changed, sorted by path.

    An array changes as a whole. With `into_arrays`, two of one length are compared item by item.
    """
    if same_json(old, new):
        return []
    # DeepDiff copies the chain of parents at each step, and would visit all that is the same. So
    # it gets only the members that differ, side by side.
    paths: dict[str, tuple[Any, ...]] = {}
    before: dict[str, Json] = {}
    after: dict[str, Json] = {}
    for path, *values in _unequal_members(old, new, (), into_arrays):
        paths[number := str(len(paths))] = path  # DeepDiff would parse a key that is no string
        for version, value in zip((before, after), values, strict=True):
            if value is not _ABSENT:
                version[number] = value
    tree: Mapping[str, Any] = DeepDiff(
        before, after, view="tree", custom_operators=[_WholeValues()], threshold_to_diff_deeper=0
    )
    changes = [
        JsonChange(kind, paths[number], before.get(number), after.get(number))
        for report, kind in _KINDS.items()
        for level in tree.get(report, ())
        for number in level.path(output_format="list")
    ]
    return sorted(changes, key=lambda change: change.path)


def _unequal_members(
    old: Json, new: Json, path: tuple[Any, ...], into_arrays: bool
) -> Iterator[tuple[tuple[Any, ...], Json, Json]]:
    if into_arrays and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield path, old, new
        return
    for key in old | new:
        if not same_json(before := old.get(key, _ABSENT), after := new.get(key, _ABSENT)):
            yield from _unequal_members(before, after, (*path, key), into_arrays)
