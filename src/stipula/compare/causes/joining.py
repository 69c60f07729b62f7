"""Joins groups of effects that have a key in common."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from stipula.compare.causes.effects import Group
from stipula.schema.graphs import reachable

Keys = Iterable[Hashable]


def join(groups: list[Group], keys: Iterable[Keys]) -> list[Group]:
    """Make one group of any two that share a key. `keys` has an entry for each group."""
    first_holders: dict[Hashable, int] = {}
    links: dict[int, list[int]] = defaultdict(list)
    for index, own_keys in enumerate(keys):
        others = {first_holders.setdefault(key, index) for key in own_keys}
        for other in others - {index}:
            links[index].append(other)
            links[other].append(index)

    joined = []
    seen: set[int] = set()
    for index in range(len(groups)):
        if index in seen:
            continue
        members = sorted(reachable([index], links.__getitem__))
        seen.update(members)
        group: Group = []
        for member in members:
            group += groups[member]
        joined.append(group)
    return joined


def join_where_many(groups: list[Group], keys: Sequence[Hashable], many: int) -> list[Group]:
    """Join the groups that have the same key, if so many have it that it is a pattern."""
    counts = Counter(keys)
    patterns: list[Keys] = []
    for key in keys:
        if key and counts[key] >= many:
            patterns.append([key])
        else:
            patterns.append([])
    return join(groups, patterns)
