"""Where a JSON value departs from the expected one."""

from collections.abc import Iterator

from stipula.documents.equality import same_json
from stipula.documents.pointers import Json, to_pointer


def first_difference(expected: Json, actual: Json, *, partial: bool) -> str | None:
    """With `partial`, objects may have more members, and arrays more items between the expected."""
    return next(_differences(expected, actual, partial, ""), None)


def _differences(expected: Json, actual: Json, partial: bool, pointer: str) -> Iterator[str]:
    here = pointer or "the value"
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected if partial else expected | actual:
            below = pointer + to_pointer([key])
            if key in expected and key in actual:
                yield from _differences(expected[key], actual[key], partial, below)
            else:
                yield f"{below} is {'missing' if key in expected else 'not expected'}"
    elif not (isinstance(expected, list) and isinstance(actual, list)):
        if not same_json(expected, actual):
            yield f"{here} differs"
    elif partial:
        remaining = iter(actual)
        for index, wanted in enumerate(expected):
            if all(first_difference(wanted, item, partial=True) for item in remaining):
                order = " after the one before" if index else ""
                yield f"{here} has no item like expected item {index}{order}"
    elif len(expected) != len(actual):
        yield f"{here} has length {len(actual)}, not {len(expected)}"
    else:
        for index, wanted in enumerate(expected):
            yield from _differences(wanted, actual[index], False, f"{pointer}/{index}")
