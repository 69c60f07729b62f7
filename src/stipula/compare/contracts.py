"""Pairs the subjects of two contracts, and hands each pair to the judge of its kind."""

from collections.abc import Callable, Iterable, Iterator

from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds import definitions, mcp
from stipula.compare.kinds.openapi.components import Components
from stipula.compare.kinds.openapi.judging import judge_operations
from stipula.compare.pending import PendingFinding, SubjectPairs, finish, presence_findings
from stipula.compare.policy import BOTH, Policy
from stipula.compare.report import Finding
from stipula.contract import kinds
from stipula.contract.http import operations_of
from stipula.contract.model import Contract, Subject
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json

_Judge = Callable[[ComparisonContext, SubjectPairs], Iterable[PendingFinding]]
# For each kind, its judge and the sides that this knows. A change to any other is undecided.
_JUDGES: dict[kinds.SubjectKind, tuple[_Judge, tuple[str, ...]]] = {
    kinds.TOOL: (mcp.judge_tools, ("input", "output")),
    kinds.PROMPT: (mcp.judge_prompts, ()),
    kinds.RESOURCE: (mcp.judge_resources, ()),
    kinds.TEMPLATE: (mcp.judge_resources, ()),
    kinds.DEFINITION: (definitions.judge, ("value",)),
}
# Such a schema is well formed, but validators do not agree on what it means.
_LOOP = "reference-loop"


def findings_between(old: Contract, new: Contract, policy: Policy) -> tuple[Finding, ...]:
    for contract in (old, new):
        for defect in () if contract.tolerates_defects else contract.defects:
            if defect.rule != _LOOP:
                raise defect.error()
    context, kept = ComparisonContext(old, new, policy), SubjectPairs()
    found = [] if policy.subjects else [*mcp.server_findings(old, new)]
    names = dict.fromkeys(policy.subjects or [*old.subjects, *new.subjects])
    if context.is_http:
        # Operations pair by what is on the wire, and answer for the components that they use.
        components = Components(context)
        found += judge_operations(context)
        found += () if policy.subjects else components.findings()
        operations = {one.name for contract in (old, new) for one in operations_of(contract)}
        judged = operations | (components.names.keys() - components.standing_alone)
        names = {name: None for name in names if name not in judged}
    for name in names:
        before, after = old.subjects.get(name), new.subjects.get(name)
        if before and after and before.kind is after.kind:
            kept.append((before, after))
            found += _unjudged(context, before, after)
        else:
            found += presence_findings(before, after, new)
        if after and _is_unreadable(before, after) and _may_differ(before, after, old, new):
            found.append(_defective(before or after, after, old, new))
    for kind, (judge, _) in _JUDGES.items():
        found += judge(context, [pair for pair in kept if pair[0].kind is kind])
    return finish(found, {**old.subjects, **new.subjects}, policy)


def _unjudged(context: ComparisonContext, old: Subject, new: Subject) -> Iterator[PendingFinding]:
    """Any other side is judged by its direction. What has no judge at all never passes."""
    known = _JUDGES[new.kind][1] if new.kind in _JUDGES else ()
    edits: Json = {} if new.kind in _JUDGES else {"": [dict(old.metadata), dict(new.metadata)]}
    for name in (name for name in {**old.sides, **new.sides} if name not in known):
        before, after = old.sides.get(name), new.sides.get(name)
        if before and after and after.direction and before.direction == after.direction:
            yield from context.judge_sides([(new.name, before, after)])
        else:
            sides = (before, after)
            edits[name] = [s and [s.direction, s.schema and s.schema.standalone()] for s in sides]
    for name, values in edits.items():
        if not same_json(*values):
            message = f"No rule judges this change to the {name or new.kind.noun}."
            yield PendingFinding("undecided", new.name, message, new.place, values, part=name)


def _is_unreadable(*subjects: Subject | None) -> bool:
    return any(one.defects or len(one.schemas) < len(one.written) for one in subjects if one)


def _may_differ(before: Subject | None, after: Subject, old: Contract, new: Contract) -> bool:
    if before and after.kind is kinds.DEFINITION:
        bases = [side.basis for one in (before, after) for side in one.sides.values()]
        # Without a basis, what it uses is unknown.
        return not same_json(*bases) if any(bases) else not same_json(old.frozen, new.frozen)
    return before is None or not same_json(before.entry, after.entry)


def _defective(before: Subject, after: Subject, old: Contract, new: Contract) -> PendingFinding:
    is_new = _is_unreadable(after)
    subject, contract = (after, new) if is_new else (before, old)
    spoilers = [side.defect for side in subject.sides.values() if side.defect]
    defect = (subject.defects or spoilers or contract.defects)[0]
    version = "new" if is_new else "old"
    return PendingFinding(
        "defective-schema",
        after.name,
        f"This cannot be compared, because the {version} version is defective: {defect.message}.",
        defect.place if is_new else after.place,
        constraints=[dict(before.written), dict(after.written)],
        direction=next((flow for flow in BOTH if flow == defect.side), None),
    )
