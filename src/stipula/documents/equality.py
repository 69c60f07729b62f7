"""Equality as JSON has it."""

from stipula.documents.pointers import Json


def same_json(left: Json, right: Json) -> bool:
    """`1` is `1.0`, but unlike in Python `true` is not `1`."""
    return bool(left == right) and _same_booleans(left, right)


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
