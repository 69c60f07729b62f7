"""Named schemas that no operation uses. They are not on the wire, but others may refer to them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.subtypes import children_of
from stipula.compare.pending import PendingFinding, presence_findings
from stipula.compare.policy import BOTH
from stipula.contract.http import operations_of
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.documents.stack import cached_property
from stipula.schema.graphs import reachable
from stipula.schema.linked import referenced_names


class Components:
    def __init__(self, context: ComparisonContext) -> None:
        self._context, self._versions = context, (context.old, context.new)
        subjects = (one for contract in self._versions for one in contract.subjects.values())
        self.names = dict.fromkeys(one.name for one in subjects if one.kind is DEFINITION)

    @cached_property
    def standing_alone(self) -> set[str]:
        """Those that the team asks for or gives a direction are judged as in a bundle."""
        policy = self._context.policy
        globs = (*policy.inputs, *policy.outputs)
        named = [name for name in self.names if any(fnmatchcase(name, glob) for glob in globs)]
        found = {name for one in self._versions for name in _closure(one, named)}
        found.update(self.names.keys() - self._used if policy.direction else ())
        return self.names.keys() & found.union(policy.subjects)

    @cached_property
    def _used(self) -> set[str]:
        return {name for one in self._versions for name in _closure(one, _named_by_operations(one))}

    def unused_findings(self) -> Iterator[PendingFinding]:
        old, new = self._versions
        edited = [
            name
            for name in self.names
            if name not in old.subjects
            or name not in new.subjects
            or not same_json(old.subjects[name].entry, new.subjects[name].entry)
        ]
        names = [
            name for name in edited if name not in self._used and name not in self.standing_alone
        ]
        opened = [
            self._context.open(name, before, after, direction, self.names)
            for name in names
            if name in old.subjects and (before := old.subjects[name].schemas.get("value"))
            if name in new.subjects and (after := new.subjects[name].schemas.get("value"))
            for direction in BOTH
        ]
        found = [finding for one in opened if one for finding in one.local_findings()]
        gone, come = (
            {n: repr(one.subjects[n].entry) for n in names if n not in other.subjects}
            for one, other in ((old, new), (new, old))
        )
        renamed = {*gone.values()} & {*come.values()}
        for name, text in (gone | come).items():
            if text not in renamed:
                found += presence_findings(old.subjects.get(name), new.subjects.get(name), new)
        for finding in found:
            if finding.verdict in ("breaking", "undecided") or finding.rule == "subject-removed":
                message = f"{finding.message} No operation uses this schema."
                finding = replace(finding, verdict="review", message=message, witness=None)
            yield finding


def _named_by_operations(contract: Contract) -> Iterator[str]:
    sides = (side for operation in operations_of(contract) for side in operation.sides.values())
    for schema in {side.declared for side in sides if side.declared}:
        yield from referenced_names(schema.root)


def _closure(contract: Contract, names: Iterable[str]) -> list[str]:
    def uses(name: str) -> list[str]:
        node: Json = contract.definitions.get(name, {})
        return [*referenced_names(node), *children_of(node)]

    return reachable(names, uses)
