"""Groups problems for readers by their rule, with errors first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.render.entries import ProblemEntry, Severity, label_of

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "hint")
# Up to this many repeats of a message are each shown.
_TOLD_APART = 3


class ToldProblem(NamedTuple):
    problem: ProblemEntry
    others: list[str]
    """These subjects have the same problem, and get no line of their own."""


@dataclass(frozen=True)
class ProblemGroup:
    """Holds the problems of one rule that have the same remedy."""

    rule: str
    severity: Severity
    clients: Sequence[str]
    fix: str
    problems: Sequence[ProblemEntry]

    def told_once(self) -> Iterator[ToldProblem]:
        """Yield each problem, but of many with one message only the first."""
        by_message: dict[str, list[ProblemEntry]] = defaultdict(list)
        for problem in self.problems:
            by_message[problem["message"]].append(problem)
        for alike in by_message.values():
            others = [label_of(problem) for problem in alike[1:]]
            if len(others) > _TOLD_APART and all(others):
                yield ToldProblem(alike[0], others)
            else:
                yield from (ToldProblem(problem, []) for problem in alike)


def group_problems(problems: Iterable[ProblemEntry]) -> list[ProblemGroup]:
    members: dict[tuple[str, Severity, tuple[str, ...], str], list[ProblemEntry]]
    members = defaultdict(list)
    for problem in problems:
        clients = tuple(problem.get("clients") or ())
        fix = problem.get("fix") or ""
        members[problem["rule"], problem["severity"], clients, fix].append(problem)
    groups = [ProblemGroup(*shared, own) for shared, own in members.items()]
    return sorted(groups, key=lambda group: (SEVERITIES.index(group.severity), group.rule))
