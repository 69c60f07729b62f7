"""Which definitions of a bundle use which, and so which way each one flows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache

from stipula.compare.policy import BOTH, Policy
from stipula.contract.http import operations_of
from stipula.contract.model import Contract, Direction
from stipula.schema.graphs import reachable
from stipula.schema.linked import referenced_names


class Usage:
    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self._subjects = {*old.subjects, *new.subjects}
        self._uses: dict[str, dict[str, None]] = {name: {} for name in sorted(self._subjects)}
        self._users: dict[str, list[str]] = defaultdict(list)
        self.users = cache(self._find_users)
        for contract in (old, new):
            for name, node in () if "" in contract.subjects else contract.definitions.items():
                uses = () if name in contract.unsound else referenced_names(node)
                self._uses.setdefault(name, {}).update(dict.fromkeys(uses))
        for name, used in self._uses.items():
            for other in used:
                self._users[other].append(name)
        self.flows = self._decide_flows(policy, (old, new))

    def _find_users(self, name: str) -> tuple[str, ...]:
        """The subjects that use `name`, directly or not."""
        users = reachable([name], self._users.__getitem__)[1:]
        return tuple(sorted(self._subjects.intersection(users)))

    def used_first(self) -> dict[str, int]:
        """A rank for each name, lower than that of its users unless they form a cycle."""
        ranks: dict[str, int] = {}
        entered: set[str] = set()

        def visit(name: str) -> None:
            if name not in entered:
                entered.add(name)
                for used in self._uses[name]:
                    visit(used)
                ranks[name] = len(ranks)

        for name in self._uses:
            visit(name)
        return ranks

    def _decide_flows(
        self, policy: Policy, contracts: tuple[Contract, ...]
    ) -> dict[Direction, set[str]]:
        named = {
            direction: {n for n in self._subjects if any(fnmatchcase(n, glob) for glob in globs)}
            for direction, globs in zip(BOTH, (policy.inputs, policy.outputs), strict=True)
        }
        fixed = named["input"] | named["output"]
        flows: dict[Direction, set[str]] = {direction: set() for direction in BOTH}

        def spread(direction: Direction, names: Iterable[str]) -> None:
            flows[direction].update(reachable(names, self._uses.__getitem__, fixed.__contains__))

        free = self._uses.keys() - fixed
        told = {
            flow for one in contracts for flow in _flows_in_operations(one) if not policy.direction
        }
        for direction in BOTH:
            spread(direction, named[direction])
            spread(direction, {name for name, flow in told if flow == direction} & free)
        rest = self._subjects - flows["input"] - flows["output"]
        for direction in BOTH:
            if policy.direction in (None, "both", direction):
                spread(direction, rest)
        return flows


def _flows_in_operations(contract: Contract) -> Iterator[tuple[str, Direction | None]]:
    for side in (side for one in operations_of(contract) for side in one.sides.values()):
        names = referenced_names(side.declared.root) if side.declared else ()
        yield from ((name, side.direction) for name in names)
