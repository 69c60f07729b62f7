"""Valid arguments of the sorts that tools forget: zero, negative, empty, and beyond ASCII."""

from collections.abc import Callable, Iterable, Iterator

from stipula.documents.pointers import Json

_Path = tuple[str | int, ...]

# No large number: as a count or a duration it would keep a sound tool busy until the timeout.
_EDGE_VALUES = (0, -1, "", "Zoë 日本語 🙂")


def edge_variants(valid: list[dict[str, Json]], is_valid: Callable[[Json], bool]) -> Iterator[Json]:
    """Each edge value wherever it fits at once, and then in one required place at a time."""

    def filled(arguments: Json, paths: Iterable[_Path], edge: Json) -> Json:
        for path in paths:
            if is_valid(variant := _replaced(arguments, path, edge)):
                arguments = variant
        return arguments

    smallest = fullest = valid[0]
    for other in valid:
        for name, part in other.items():
            is_fuller = len(list(_leaves(part))) > len(list(_leaves(fullest.get(name))))
            if is_fuller and is_valid(fullest | {name: part}):
                fullest = fullest | {name: part}
    for edge in _EDGE_VALUES:
        yield filled(fullest, _places(fullest, edge), edge)
    for edge in _EDGE_VALUES:
        yield from (filled(smallest, [path], edge) for path in _places(smallest, edge))


def _places(value: Json, edge: Json) -> Iterator[_Path]:
    is_text = isinstance(edge, str)
    return (path for path, leaf in _leaves(value) if isinstance(leaf, str) == is_text)


def _leaves(value: Json, path: _Path = ()) -> Iterator[tuple[_Path, Json]]:
    """The texts and numbers in `value`."""
    if isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, (*path, step))
    elif not isinstance(value, bool | None):
        yield path, value


def _replaced(value: Json, path: _Path, leaf: Json) -> Json:
    if not path:
        return leaf
    copy = value.copy()
    copy[path[0]] = _replaced(value[path[0]], path[1:], leaf)
    return copy
