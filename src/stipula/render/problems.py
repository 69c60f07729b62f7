"""Problems, arranged for readers: by rule, errors first."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Problem = Mapping[str, Any]

SEVERITIES = ("error", "warning", "hint")


@dataclass(frozen=True)
class ProblemGroup:
    """The problems of one rule that have the same remedy."""

    rule: str
    severity: str
    clients: Sequence[str]
    fix: str
    problems: Sequence[Problem]


def group_problems(problems: Iterable[Problem]) -> list[ProblemGroup]:
    groups: dict[tuple[str, str, tuple[str, ...], str], list[Problem]] = defaultdict(list)
    for problem in problems:
        clients = tuple(problem.get("clients") or ())
        key = (problem["rule"], problem["severity"], clients, problem.get("fix") or "")
        groups[key].append(problem)
    return sorted(
        (ProblemGroup(*key, members) for key, members in groups.items()),
        key=lambda group: (SEVERITIES.index(group.severity), group.rule),
    )
