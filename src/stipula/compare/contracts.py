"""Hands the subjects of two contracts to the judges of their kinds and of their protocol."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from stipula.compare.context import ComparisonContext, SchemaRules
from stipula.compare.kinds import definitions, mcp
from stipula.compare.kinds.named import NamedSubjects
from stipula.compare.kinds.openapi import components, keywords, operations
from stipula.compare.pending import PendingFinding, finish_findings
from stipula.compare.policy import Policy
from stipula.compare.report import Finding
from stipula.contract import kinds, protocols
from stipula.contract.http import operations_of
from stipula.contract.model import Contract, Subject

_Judge = Callable[[ComparisonContext, list[Subject], list[Subject]], Iterable[PendingFinding]]
"""Takes the old and the new subjects of some kinds, pairs them and judges them."""

_JUDGES: dict[tuple[kinds.SubjectKind, ...], _Judge] = {
    (kinds.OPERATION, kinds.WEBHOOK, kinds.CALLBACK): operations.judge_operations,
    (kinds.TOOL,): NamedSubjects(mcp.judge_tools, sides=("input", "output")),
    (kinds.PROMPT,): NamedSubjects(mcp.judge_prompts),
    (kinds.RESOURCE, kinds.TEMPLATE): NamedSubjects(mcp.judge_resources),
    (kinds.DEFINITION,): NamedSubjects(definitions.judge_definitions, sides=("value",)),
}


@dataclass(frozen=True)
class _ProtocolRules:
    """What one protocol adds to the judges of the kinds."""

    schemas: SchemaRules = field(default_factory=SchemaRules)
    judge_whole: Callable[[ComparisonContext], Iterable[PendingFinding]] = lambda context: ()
    """Judges what belongs to no subject, and the subjects that `find_claimed` names."""
    find_claimed: Callable[[ComparisonContext], Collection[str]] = lambda context: ()
    """Names the subjects that the protocol answers for, in place of the judge of their kind."""


_PLAIN = _ProtocolRules()
_PROTOCOLS = {
    protocols.MCP: _ProtocolRules(judge_whole=mcp.judge_capabilities),
    protocols.HTTP: _ProtocolRules(
        keywords.SCHEMA_RULES, components.judge_unused, components.find_judged_by_operations
    ),
}

# A schema with such a loop is well formed, but validators do not agree on what it means.
_LOOP = "reference-loop"


def judge_contracts(old: Contract, new: Contract, policy: Policy) -> tuple[Finding, ...]:
    _refuse_defects(old)
    _refuse_defects(new)
    context = create_context(old, new, policy)
    protocol = _rules_for(old)
    claimed = protocol.find_claimed(context)

    old_subjects = [one for name, one in old.subjects.items() if name not in claimed]
    new_subjects = [one for name, one in new.subjects.items() if name not in claimed]
    found: list[PendingFinding] = []
    for group, judge in _judges_for([*old_subjects, *new_subjects]).items():
        before = [subject for subject in old_subjects if subject.kind in group]
        after = [subject for subject in new_subjects if subject.kind in group]
        if before or after:
            found += judge(context, before, after)
    if not policy.subjects:
        found += protocol.judge_whole(context)
    return finish_findings(found, {**old.subjects, **new.subjects}, policy)


def create_context(old: Contract, new: Contract, policy: Policy) -> ComparisonContext:
    return ComparisonContext(old, new, policy, _rules_for(old).schemas)


def _rules_for(old: Contract) -> _ProtocolRules:
    """Choose by the old contract, since that is what existing clients were written against."""
    if old.protocol is protocols.HTTP and not operations_of(old):
        return _PLAIN  # such a document is only a bundle of schemas
    return _PROTOCOLS.get(old.protocol, _PLAIN)


def _judges_for(subjects: list[Subject]) -> dict[tuple[kinds.SubjectKind, ...], _Judge]:
    """Return the table, with a row for any other kinds, whose changes then never pass."""
    others = {subject.kind for subject in subjects}.difference(*_JUDGES)
    return _JUDGES | {tuple(others): NamedSubjects(None)}


def _refuse_defects(contract: Contract) -> None:
    if contract.protocol.tolerates_defects:
        return
    for defect in contract.defects:
        if defect.rule != _LOOP:
            raise defect.error()
