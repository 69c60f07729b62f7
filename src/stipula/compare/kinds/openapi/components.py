"""Named schemas that no operation uses. They are not on the wire, but others may refer to them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.subtypes import children_of, is_parent, written_name
from stipula.compare.pending import PendingFinding, presence_findings
from stipula.compare.policy import BOTH
from stipula.contract.http import operations_of
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.schema.graphs import reachable
from stipula.schema.linked import definition_name, referenced_names
from stipula.stack import cached_property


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

    def findings(self) -> Iterator[PendingFinding]:
        """Of the edits that the operations do not answer for."""
        old, new = self._versions
        yield from filter(
            None,
            map(self._defective_subtype, sorted(self.names.keys() & (old.unsound | new.unsound))),
        )
        edited = (name for name in self.names if not same_json(*self._entries(name)))
        names = [
            name for name in edited if name not in self._used and name not in self.standing_alone
        ]
        for finding in (*self._edits(names), *self._comings_and_goings(names)):
            if finding.verdict in ("breaking", "undecided") or finding.rule == "subject-removed":
                message = f"{finding.message} No operation uses this schema."
                finding = replace(finding, verdict="review", message=message, witness=None)
            yield finding

    def _entries(self, name: str) -> list[Json]:
        return [
            one.subjects[name].entry if name in one.subjects else None for one in self._versions
        ]

    def _edits(self, names: list[str]) -> list[PendingFinding]:
        old, new = self._versions
        opened = [
            self._context.open(name, before, after, direction, self.names)
            for name in names
            if name in old.subjects and (before := old.subjects[name].schemas.get("value"))
            if name in new.subjects and (after := new.subjects[name].schemas.get("value"))
            for direction in BOTH
        ]
        return [finding for one in opened if one for finding in one.local_findings()]

    def _comings_and_goings(self, names: list[str]) -> Iterator[PendingFinding]:
        """One that is written the same under another name was only renamed."""
        old, new = self._versions
        gone = {name: repr(self._entries(name)[0]) for name in names if name not in new.subjects}
        come = {name: repr(self._entries(name)[1]) for name in names if name not in old.subjects}
        renamed = {*gone.values()} & {*come.values()}
        for name, text in (gone | come).items():
            if text not in renamed:
                yield from presence_findings(old.subjects.get(name), new.subjects.get(name), new)

    def _defective_subtype(self, name: str) -> PendingFinding | None:
        """No operation names it, so none is spoilt by it. But its parent stands for it."""
        versions = [one for one in self._versions if name in one.subjects]
        sides = [one.subjects[name].sides["value"] for one in versions]
        bases = [side.basis for side in sides]
        defect = next((side.defect for side in reversed(sides) if side.defect), None)
        if defect is None or (bases[1:] and same_json(*bases)):
            return None
        for contract in versions:
            parents = {n for n in self._used if is_parent(contract.definitions.get(n))}
            listed = {child for n in parents for child in children_of(contract.definitions[n])}
            if name in listed or not parents.isdisjoint(_ancestors(contract, name)):
                message = (
                    f"This subtype cannot be compared, because it is defective: {defect.message}."
                )
                return PendingFinding("defective-schema", name, message, sides[-1].place, bases)
        return None


def _ancestors(contract: Contract, name: str) -> list[str]:
    def bases(name: str) -> list[str]:
        node = contract.definitions.get(name)
        extended = node.get("allOf") if isinstance(node, dict) else None
        parts = (
            (one for one in extended if isinstance(one, dict)) if isinstance(extended, list) else ()
        )
        return [definition_name(str(one["$ref"])) for one in parts if "$ref" in one]

    return reachable([name], bases)[1:]


def _named_by_operations(contract: Contract) -> Iterator[str]:
    sides = (side for operation in operations_of(contract) for side in operation.sides.values())
    for schema in {side.declared for side in sides if side.declared}:
        yield from referenced_names(schema.root)


def _closure(contract: Contract, names: Iterable[str]) -> list[str]:
    def uses(name: str) -> list[str]:
        node: Json = contract.definitions.get(name, {})
        return [*referenced_names(node), *children_of(node), written_name(name)]

    return reachable(names, uses)
