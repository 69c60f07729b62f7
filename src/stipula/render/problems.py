"""Problems, arranged for readers: by rule, errors first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.render.findings import label_of

ProblemJson = Mapping[str, Any]

SEVERITIES = ("error", "warning", "hint")
_TOLD_APART = 3


@dataclass(frozen=True)
class ProblemGroup:
    """The problems of one rule that have the same remedy."""

    rule: str
    severity: str
    clients: Sequence[str]
    fix: str
    problems: Sequence[ProblemJson]

    def told_once(self) -> Iterator[tuple[ProblemJson, list[str]]]:
        """Each problem. Of many with one message only the first, with the others' subjects."""
        by_message: dict[str, list[ProblemJson]] = defaultdict(list)
        for problem in self.problems:
            by_message[problem["message"]].append(problem)
        for first, *others in by_message.values():
            if len(others) > _TOLD_APART and all(map(label_of, others)):
                yield first, list(map(label_of, others))
            else:
                yield from ((problem, []) for problem in (first, *others))


def group_problems(problems: Iterable[ProblemJson]) -> list[ProblemGroup]:
    groups: dict[tuple[str, str, tuple[str, ...], str], list[ProblemJson]] = defaultdict(list)
    for problem in problems:
        clients = tuple(problem.get("clients") or ())
        key = (problem["rule"], problem["severity"], clients, problem.get("fix") or "")
        groups[key].append(problem)
    return sorted(
        (ProblemGroup(*key, members) for key, members in groups.items()),
        key=lambda group: (SEVERITIES.index(group.severity), group.rule),
    )
