"""Equality as JSON has it."""

import marshal
from contextlib import suppress

from stipula.documents.pointers import Json
from stipula.stack import stack_safe

_SCALARS = {str, int, float, bool, type(None)}


def same_json(left: Json, right: Json) -> bool:
    """`1` is `1.0`, but unlike in Python `true` is not `1`."""
    if left != right:
        return False
    with suppress(ValueError):  # a subclass of a JSON type
        if type(left) is str or spelling(left) == spelling(right):
            return True
    return _same_booleans(left, right)


def spelling(value: Json) -> bytes:
    """Equal only for values that are written alike: a key for a cache, and faster than `repr`."""
    return marshal.dumps(value, 2)  # later versions also record which parts are shared


def _same_booleans(left: Json, right: Json) -> bool:
    if left is right:
        return True
    if isinstance(left, dict):
        return all(
            isinstance(part, str) or _same_booleans(part, right[key]) for key, part in left.items()
        )
    if isinstance(left, list):
        return all(map(_same_booleans, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


@stack_safe
def copy_json(value: Json) -> Json:
    """An equal value of any depth that shares no part, with `value` or within itself."""
    if isinstance(value, dict):
        return {k: v if type(v) in _SCALARS else copy_json(v) for k, v in value.items()}
    if isinstance(value, list):
        return [item if type(item) in _SCALARS else copy_json(item) for item in value]
    return value
