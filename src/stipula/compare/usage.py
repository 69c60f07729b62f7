"""Which definitions of a bundle use which, and so which way each one flows."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from stipula.compare.policy import BOTH, Policy
from stipula.contract.http import operations_of
from stipula.contract.model import Contract, Direction
from stipula.schema.graphs import reachable
from stipula.schema.linked import referenced_names


class Usage:
    """The references among the definitions of two contracts, taken together."""

    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self._subjects = {*old.subjects, *new.subjects}
        self._uses: dict[str, dict[str, None]] = {name: {} for name in sorted(self._subjects)}
        for contract in (old, new):
            # The inner definitions of a single schema are no subjects.
            if "" in contract.subjects:
                continue
            for name, node in contract.definitions.items():
                self._uses.setdefault(name, {}).update(dict.fromkeys(referenced_names(node)))
        self._direct_users: dict[str, list[str]] = defaultdict(list)
        for name, used_names in self._uses.items():
            for used in used_names:
                self._direct_users[used].append(name)
        self._users: dict[str, tuple[str, ...]] = {}
        self.flows = self._decide_flows(policy, (old, new))
        """The names of the definitions that flow in each direction."""

    def users_of(self, name: str) -> tuple[str, ...]:
        """Return the subjects that use a definition, directly or not."""
        if name not in self._users:
            users = reachable([name], self._direct_users.__getitem__)[1:]
            self._users[name] = tuple(sorted(self._subjects.intersection(users)))
        return self._users[name]

    def rank_used_first(self) -> dict[str, int]:
        """Give each name a rank that is lower than its users', unless they form a cycle."""
        ranks: dict[str, int] = {}
        entered: set[str] = set()
        # A name is taken twice: first to queue what it uses, and after those to be ranked.
        pending = [(name, False) for name in reversed(self._uses)]
        while pending:
            name, is_finished = pending.pop()
            if is_finished:
                ranks[name] = len(ranks)
            elif name not in entered:
                entered.add(name)
                pending.append((name, True))
                pending += [(used, False) for used in reversed(self._uses[name])]
        return ranks

    def _decide_flows(
        self, policy: Policy, contracts: Iterable[Contract]
    ) -> dict[Direction, set[str]]:
        """Name the definitions that flow in each direction.

        The configuration decides first, and then the use in a contract. What is left flows both
        ways, or as the policy's direction says.
        """
        configured: dict[Direction, set[str]] = {
            "input": match_names(self._subjects, policy.inputs),
            "output": match_names(self._subjects, policy.outputs),
        }
        fixed = configured["input"] | configured["output"]

        def with_all_used(names: Iterable[str]) -> set[str]:
            return set(reachable(names, self._uses.__getitem__, fixed.__contains__))

        flows = {direction: with_all_used(configured[direction]) for direction in BOTH}
        if not policy.direction:
            free = self._uses.keys() - fixed
            for contract in contracts:
                for direction in BOTH:
                    flows[direction] |= with_all_used(free & _used_in(contract, direction))

        undirected = self._subjects - flows["input"] - flows["output"]
        for direction in BOTH:
            if policy.direction in (None, "both", direction):
                flows[direction] |= with_all_used(undirected)
        return flows


def match_names(names: Iterable[str], globs: Iterable[str]) -> set[str]:
    globs = list(globs)
    return {name for name in names if any(fnmatchcase(name, glob) for glob in globs)}


def _used_in(contract: Contract, direction: Direction) -> set[str]:
    """Return the definitions that operations name in what flows one way."""
    names = set()
    for operation in operations_of(contract):
        for side in operation.sides.values():
            if side.direction == direction and side.declared:
                names.update(referenced_names(side.declared.root))
    return names
