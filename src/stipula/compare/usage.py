"""Which definitions of a bundle use which, and so which way each one flows."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from stipula.compare.operations import flows_in_operations
from stipula.compare.policy import BOTH, Policy
from stipula.contract.model import Contract, Direction
from stipula.schema.graphs import reachable
from stipula.schema.linked import referenced_names


class Usage:
    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self._subjects = {*old.subjects, *new.subjects}
        self._uses: dict[str, dict[str, None]] = {name: {} for name in sorted(self._subjects)}
        self._users: dict[str, list[str]] = defaultdict(list)
        self._all_users: dict[str, tuple[str, ...]] = {}
        for contract in (old, new):
            for name, node in () if "" in contract.subjects else contract.definitions.items():
                self._uses.setdefault(name, {}).update(dict.fromkeys(referenced_names(node)))
        for name, used in self._uses.items():
            for other in used:
                self._users[other].append(name)
        self._flows = self._decide_flows(policy, (old, new))

    def directions(self, name: str) -> list[Direction]:
        return [direction for direction in BOTH if name in self._flows[direction]]

    def users(self, name: str) -> tuple[str, ...]:
        """The subjects that use `name`, directly or not."""
        if name not in self._all_users:
            users = self._subjects.intersection(reachable([name], self._users.__getitem__)[1:])
            self._all_users[name] = tuple(sorted(users))
        return self._all_users[name]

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
            flows[direction].update(
                reachable(names, lambda n: self._uses.get(n, ()), fixed.__contains__)
            )

        found = [flows_in_operations(contract) for contract in contracts]
        is_told = policy.direction is None and None not in found
        told = {flow for some in found for flow in some or ()} if is_told else set()
        for direction in BOTH:
            spread(direction, named[direction])
            spread(direction, {name for name, flow in told if flow == direction} - fixed)
        rest = self._subjects - flows["input"] - flows["output"]
        for direction in BOTH:
            if policy.direction in (None, "both", direction):
                spread(direction, rest)
        return flows
