"""Where two JSON values differ."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from deepdiff import DeepDiff
from deepdiff.operator import BaseOperatorPlus

from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.documents.stack import stack_safe


class JsonChange(NamedTuple):
    kind: Literal["added", "removed", "changed"]
    path: tuple[Any, ...]
    """Names, and with `into_arrays` also indexes."""
    old: Json
    new: Json


class _Pruned(dict[str | int, Json]):
    """The members in which one container differs from its counterpart."""


class _WholeValues(BaseOperatorPlus):
    """Lets DeepDiff look inside pruned containers only. Anything else has changed as a whole."""

    def match(self, level: Any) -> bool:
        return not isinstance(level.t1, _Pruned)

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
    tree: Mapping[str, Any] = DeepDiff(
        *_pruned(old, new, into_arrays),
        view="tree",
        custom_operators=[_WholeValues()],
        threshold_to_diff_deeper=0,  # or dissimilar objects collapse into one change
        ignore_private_variables=False,  # or keys that start with `__` are skipped
    )
    added, removed = (tree.get(f"dictionary_item_{kind}", ()) for kind in ("added", "removed"))
    changed = tree.get("values_changed", ())
    changes = [
        *(JsonChange("added", _path(level), None, level.t2) for level in added),
        *(JsonChange("removed", _path(level), level.t1, None) for level in removed),
        *(JsonChange("changed", _path(level), level.t1, level.t2) for level in changed),
    ]
    return sorted(changes, key=lambda change: change.path)


def _pruned(old: Json, new: Json, into_arrays: bool) -> tuple[Json, Json]:
    """Without the members that are the same, on each of which DeepDiff would spend a visit."""
    if isinstance(old, dict) and isinstance(new, dict):
        before, after = _Pruned(old), _Pruned(new)
    elif into_arrays and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        before, after = _Pruned(enumerate(old)), _Pruned(enumerate(new))
    else:
        return old, new
    for key in before.keys() & after.keys():
        if same_json(before[key], after[key]):
            del before[key], after[key]
        else:
            before[key], after[key] = _pruned(before[key], after[key], into_arrays)
    return before, after


def _path(level: Any) -> tuple[Any, ...]:
    return tuple(level.path(output_format="list"))
