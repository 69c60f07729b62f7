"""Decides which old operation stands for which new one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from stipula.contract.http import Operation

_Partners = dict[Operation, Operation]
_Clue = Callable[[Operation], Hashable]


def _path_constraints(operation: Operation) -> str:
    """Return what tells twin templates apart: the values that their path parameters may take."""
    constraints = {}
    for key, parameter in operation.parameters.items():
        written = parameter.side.written
        if parameter.location == "path" and isinstance(written, dict):
            constraints[key] = [written.get("pattern"), written.get("enum")]
    return repr(sorted(constraints.items()))


# Templates that differ only in the names of their variables share a route. grpc-gateway numbers
# those names by the order of its methods, so what the variables match says more than their names.
_CLUES_ON_ONE_ROUTE: tuple[_Clue, ...] = (
    lambda operation: (_path_constraints(operation), operation.operation_id, operation.name),
    lambda operation: (_path_constraints(operation), operation.operation_id or operation.name),
    lambda operation: (_path_constraints(operation), operation.name),
    lambda operation: (_path_constraints(operation), operation.key),
    lambda operation: operation.operation_id or operation.name,
    lambda operation: operation.name,
    lambda operation: operation.key,
    lambda operation: None,  # a base path that moved into the path keeps its route
)
# These pair what has moved to another base path.
_CLUES_ON_ANY_ROUTE: tuple[_Clue, ...] = (
    lambda operation: operation.name,
    lambda operation: operation.key,
)


def pair_operations(old: Sequence[Operation], new: Sequence[Operation]) -> _Partners:
    """Return, for each old operation that is still there, the new one that answers its requests."""
    partners: _Partners = {}
    for clue in _CLUES_ON_ONE_ROUTE:
        _pair_by(clue, old, new, partners, on_one_route=True)
    for clue in _CLUES_ON_ANY_ROUTE:
        _pair_by(clue, old, new, partners, on_one_route=False)
    _pair_merged_twins(old, new, partners)
    _pair_callbacks(old, new, partners)
    return partners


def _pair_by(
    clue: _Clue,
    old: Sequence[Operation],
    new: Sequence[Operation],
    partners: _Partners,
    *,
    on_one_route: bool,
) -> None:
    """Pair the operations that are still unpaired and have the same `clue`."""

    def list_keys(operation: Operation) -> list[Hashable]:
        routes = [""]
        if on_one_route:
            routes = sorted(operation.routes)
        return [(operation.kind, clue(operation), route) for route in routes]

    taken = set(partners.values())
    waiting: dict[Hashable, list[Operation]] = defaultdict(list)
    for after in new:
        if after not in taken:
            for key in list_keys(after):
                waiting[key].append(after)
    for before in old:
        if before in partners:
            continue
        candidates = []
        for key in list_keys(before):
            candidates += [after for after in waiting[key] if after not in taken]
        if candidates:
            partners[before] = candidates[0]
            taken.add(candidates[0])


def _pair_merged_twins(
    old: Sequence[Operation], new: Sequence[Operation], partners: _Partners
) -> None:
    """Pair an old operation with the one that now answers its route, even if that is taken.

    Of two operations with one route, one may be gone while the other still answers for both.
    """
    unpaired = [before for before in old if before not in partners]
    if not unpaired:
        return
    by_route = {}
    for after in new:
        for route in after.routes:
            by_route[after.kind, route] = after
    for before in unpaired:
        partner = by_route.get((before.kind, min(before.routes)))
        if partner:
            partners[before] = partner


def _pair_callbacks(
    old: Sequence[Operation], new: Sequence[Operation], partners: _Partners
) -> None:
    """Pair each callback by the operation that registers it, wherever that has moved."""
    callbacks = {(one.method, one.path, one.parent): one for one in new if one.parent}
    new_keys = {before.key: after.key for before, after in partners.items()}
    for before in old:
        if before in partners or before.parent not in new_keys:
            continue
        after = callbacks.get((before.method, before.path, new_keys[before.parent]))
        if after:
            partners[before] = after
            new_keys[before.key] = after.key
