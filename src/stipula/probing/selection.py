"""Which operations the user wants a probe to test, and which it must leave alone."""

from collections.abc import Set
from dataclasses import dataclass

from stipula.contract.http import Operation
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.errors import StipulaError


@dataclass(frozen=True)
class Selection:
    """Each set holds names such as `GET /pets`, `operationId`s, or the document's tags."""

    cases: frozenset[str] = frozenset()
    tags: frozenset[str] = frozenset()
    excluded: frozenset[str] = frozenset()

    def tests(self, operation: Operation) -> bool:
        """Tell whether to test it. Others may still be called, to make and delete records."""
        wanted = self.cases | self.tags
        return not wanted or not wanted.isdisjoint(_names_of(operation))

    def forbids(self, operation: Operation) -> bool:
        return not self.excluded.isdisjoint(_names_of(operation))

    def require_known(self, names: Set[str]) -> None:
        """A misspelt exclusion would let the very call through that it was meant to prevent."""
        unknown = (self.cases | self.tags | self.excluded) - names
        if unknown:
            raise StipulaError(f"the contract has no operation or tag {min(unknown)!r}")

    def narrow_to(self, names: Set[str]) -> "Selection | None":
        """Keep only these names. Give None if something is wanted, and it is none of them."""
        narrowed = Selection(self.cases & names, self.tags & names, self.excluded & names)
        if (self.cases or self.tags) and not (narrowed.cases or narrowed.tags):
            return None
        return narrowed


def names_in(contract: Contract) -> set[str]:
    """Gather all the names by which a selection can mean a subject of the contract."""
    names: set[str] = set()
    for subject in contract.subjects.values():
        if isinstance(subject, Operation) or subject.kind is TOOL:
            names |= _names_of(subject)
    return names


def _names_of(subject: Subject) -> set[str]:
    names = {subject.name}
    if isinstance(subject, Operation):
        names.add(subject.operation_id or subject.name)
        tags = subject.metadata.get("tags")
        if isinstance(tags, list):
            names.update(map(str, tags))
    return names
