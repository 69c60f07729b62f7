"""Where a JSON value departs from the expected one."""

from stipula.documents.equality import same_json
from stipula.documents.pointers import Json, to_pointer

_Path = tuple[str | int, ...]


def first_difference(expected: Json, actual: Json, *, partial: bool) -> str | None:
    """With `partial`, objects may have more members, and arrays more items between the expected."""
    found = _difference(expected, actual, partial, ())
    if found is None:
        return None
    path, predicate = found
    return f"{to_pointer(path) or 'the value'} {predicate}"


def _difference(
    expected: Json, actual: Json, partial: bool, path: _Path
) -> tuple[_Path, str] | None:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, part in expected.items():
            if key not in actual:
                return (*path, key), "is missing"
            if found := _difference(part, actual[key], partial, (*path, key)):
                return found
        extras = () if partial else (key for key in actual if key not in expected)
        return next((((*path, key), "is not expected") for key in extras), None)
    if isinstance(expected, list) and isinstance(actual, list):
        return (
            _missing_item(expected, actual, path) if partial else _unequal(expected, actual, path)
        )
    return None if same_json(expected, actual) else (path, "differs")


def _unequal(expected: list[Json], actual: list[Json], path: _Path) -> tuple[_Path, str] | None:
    if len(expected) != len(actual):
        return path, f"has length {len(actual)}, not {len(expected)}"
    pairs = enumerate(zip(expected, actual, strict=True))
    return next(filter(None, (_difference(*pair, False, (*path, i)) for i, pair in pairs)), None)


def _missing_item(
    expected: list[Json], actual: list[Json], path: _Path
) -> tuple[_Path, str] | None:
    remaining = iter(actual)
    for index, wanted in enumerate(expected):
        if all(_difference(wanted, item, True, ()) for item in remaining):
            order = " after the one before" if index else ""
            return path, f"has no item like expected item {index}{order}"
    return None
