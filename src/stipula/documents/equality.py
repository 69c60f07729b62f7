"""Equality as JSON has it."""

import marshal
from typing import Any, TypeVar

from stipula.documents.pointers import members_of

_Value = TypeVar("_Value")


def same_json(left: object, right: object) -> bool:
    """Compare two JSON values. `1` is `1.0`, but unlike in Python `true` is not `1`."""
    if left != right:
        return False
    if type(left) is str:
        return True
    try:  # `suppress` would take longer than most comparisons
        if spelling(left) == spelling(right):
            return True
    except ValueError:
        pass  # a subclass of a JSON type has no spelling
    return _have_same_booleans(left, right)


def spelling(value: Any) -> bytes:
    """Make a key that is equal only for values that are written alike. It is faster than `repr`."""
    return marshal.dumps(value, 2)  # later versions also record which parts are shared


def copy_json(value: _Value) -> _Value:
    """Copy a value of any depth. The copy shares no part, with `value` or within itself."""
    holder = [value]
    pending: list[Any] = [holder]
    for container in pending:
        for key, member in members_of(container):
            if isinstance(member, dict):
                container[key] = dict(member)
            elif isinstance(member, list):
                container[key] = list(member)
            else:
                continue
            pending.append(container[key])
    return holder[0]


def _have_same_booleans(left: object, right: object) -> bool:
    """Tell whether two values that Python calls equal have their booleans at the same places."""
    pending: list[tuple[Any, Any]] = [(left, right)]
    for one, other in pending:
        if one is other:
            continue
        if isinstance(one, dict | list):
            for key, member in members_of(one):
                if not isinstance(member, str):
                    pending.append((member, other[key]))
        elif isinstance(one, bool) != isinstance(other, bool):
            return False
    return True
