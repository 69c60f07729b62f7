"""Decides which old operation stands for which new one."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from stipula.contract.http import Operation

# Twin templates share a route, so exact spellings come first. A base path that moved into the
# path keeps its route. The last two pair what has only moved to another base path.
_IDENTITIES: tuple[Callable[[Operation], Iterable[Hashable]], ...] = (
    lambda operation: [(operation.name, route) for route in sorted(operation.routes)],
    lambda operation: [(operation.key, route) for route in sorted(operation.routes)],
    lambda operation: sorted(operation.routes),
    lambda operation: [operation.name],
    lambda operation: [operation.key],
)


def pair_operations(
    old: Sequence[Operation], new: Sequence[Operation]
) -> dict[Operation, Operation]:
    """For each old operation that is still there, the new one that answers its requests."""
    pairs = _by_identity(old, new)
    # A callback follows the operation that registers it, wherever that has moved.
    callbacks = {(one.method, one.path, one.parent): one for one in new if one.parent}
    keys = {before.key: after.key for before, after in pairs.items()}
    for before in (one for one in old if one.parent in keys and one not in pairs):
        if after := callbacks.get((before.method, before.path, keys[before.parent or ""])):
            pairs[before], keys[before.key] = after, after.key
    return pairs


def _by_identity(old: Sequence[Operation], new: Sequence[Operation]) -> dict[Operation, Operation]:
    pairs: dict[Operation, Operation] = {}
    for identities in _IDENTITIES:
        taken = set(pairs.values())
        free: dict[Hashable, list[Operation]] = {}
        for after in (one for one in new if one not in taken):
            for identity in identities(after):
                free.setdefault((after.kind, identity), []).append(after)
        for before in (one for one in old if one not in pairs):
            candidates = (
                one for key in identities(before) for one in free.get((before.kind, key), ())
            )
            if partner := next((one for one in candidates if one not in taken), None):
                pairs[before] = partner
                taken.add(partner)
    # Of old twins, one may be gone while the other still answers for both.
    routes = {(after.kind, route): after for after in new for route in after.routes}
    for before in (one for one in old if one not in pairs):
        if partner := routes.get((before.kind, min(before.routes))):
            pairs[before] = partner
    return pairs
