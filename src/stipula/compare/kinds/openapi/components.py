"""Named schemas in a document with operations. Those that no operation uses are not on the wire."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from stipula.compare.comparison import Question, open_comparison
from stipula.compare.context import ComparisonContext
from stipula.compare.defects import find_readable_sides
from stipula.compare.kinds.openapi.subtypes import (
    children_of,
    find_unreadable_definitions,
    is_parent,
    written_name,
)
from stipula.compare.pending import PendingFinding, judge_presence
from stipula.compare.policy import BOTH
from stipula.compare.usage import match_names
from stipula.contract.http import Operation, basis_of, operations_of, read_bases
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonValue
from stipula.schema.graphs import reachable
from stipula.schema.linked import definition_name, referenced_names


def find_judged_by_operations(context: ComparisonContext) -> set[str]:
    """Name the schemas that count only as far as operations use them."""
    return set(_list_names(context)) - _find_standing_alone(context)


def judge_unused(context: ComparisonContext) -> Iterator[PendingFinding]:
    """Judge the edits to named schemas that the operations do not answer for."""
    old = context.old
    new = context.new
    names = _list_names(context)
    edited = [name for name in names if not same_json(_entry(old, name), _entry(new, name))]
    unreadable = find_unreadable_definitions(old, new)
    if unreadable:
        used = _find_used(context)
        for name in sorted(unreadable):
            yield from _judge_defective_subtype(context, name, used)

    unused = _keep_unused(context, edited)
    for finding in (*_judge_edits(context, unused, names), *_judge_presence(context, unused)):
        # Other documents may refer to the schema, so the edit is still worth a look.
        if finding.verdict in ("breaking", "undecided") or finding.rule == "subject-removed":
            message = f"{finding.message} No operation uses this schema."
            finding = replace(finding, verdict="review", message=message, witness=None)
        yield finding


def _list_names(context: ComparisonContext) -> dict[str, None]:
    subjects = (*context.old.subjects.values(), *context.new.subjects.values())
    return dict.fromkeys(subject.name for subject in subjects if subject.kind is DEFINITION)


def _find_standing_alone(context: ComparisonContext) -> set[str]:
    """Name the schemas that the team asks for or gives a direction. They count as in a bundle."""
    policy = context.policy
    names = _list_names(context)
    directed = match_names(names, (*policy.inputs, *policy.outputs))
    found = set(policy.subjects)
    found.update(_with_all_used(context.old, directed), _with_all_used(context.new, directed))
    if policy.direction:
        found.update(names.keys() - _find_used(context))
    return names.keys() & found


def _keep_unused(context: ComparisonContext, names: list[str]) -> list[str]:
    """Keep the names that no other judge answers for. A search of all operations comes last."""
    old = context.old
    new = context.new
    answered = _find_standing_alone(context)
    answered.update(one.name for one in context.pool.definitions.values() if one.name)
    for own, other in ((old, new), (new, old)):
        unpaired = [one for one in operations_of(own) if one.name not in other.subjects]
        answered.update(_with_all_used(own, _named_by(unpaired)))
    if not answered.issuperset(names):
        answered.update(_find_used(context))
    return [name for name in names if name not in answered]


def _find_used(context: ComparisonContext) -> set[str]:
    used = set()
    for contract in (context.old, context.new):
        used.update(_with_all_used(contract, _named_by(operations_of(contract))))
    return used


def _named_by(operations: list[Operation]) -> set[str]:
    schemas = set()
    for operation in operations:
        for side in operation.sides.values():
            schemas.add((side.readable or side).declared)
    names = set()
    for schema in schemas:
        if schema:
            names.update(referenced_names(schema.root))
    return names


def _with_all_used(contract: Contract, names: Iterable[str]) -> list[str]:
    def list_used(name: str) -> list[str]:
        node = contract.definitions.get(name, {})
        return [*referenced_names(node), *children_of(node), written_name(name)]

    return reachable(names, list_used)


def _entry(contract: Contract, name: str) -> JsonValue:
    if name not in contract.subjects:
        return None
    entry: JsonValue = contract.subjects[name].entry
    return entry


def _judge_edits(
    context: ComparisonContext, names: list[str], peers: Collection[str]
) -> Iterator[PendingFinding]:
    comparisons = []
    for name in names:
        if name not in context.kept_definitions:
            continue
        old = context.old.subjects[name].sides["value"]
        new = context.new.subjects[name].sides["value"]
        sides = find_readable_sides(old, new)
        if sides and sides.old.schema and sides.new.schema:
            for direction in BOTH:
                question = Question(name, sides.old.schema, sides.new.schema, direction, peers)
                comparisons.append(open_comparison(context, question))
    for comparison in comparisons:
        if comparison:
            yield from comparison.judge_own_edits()


def _judge_presence(context: ComparisonContext, names: list[str]) -> Iterator[PendingFinding]:
    old = context.old
    new = context.new
    gone = {name: repr(_entry(old, name)) for name in names if name not in new.subjects}
    come = {name: repr(_entry(new, name)) for name in names if name not in old.subjects}
    # A schema that is written the same under another name was only renamed.
    renamed = set(gone.values()) & set(come.values())
    for name, text in (gone | come).items():
        if text not in renamed:
            yield from judge_presence(old.subjects.get(name), new.subjects.get(name), new)


def _judge_defective_subtype(
    context: ComparisonContext, name: str, used: set[str]
) -> Iterator[PendingFinding]:
    """Report a changed defect in a subtype whose parent is in use.

    No operation names the subtype, so none is marked as defective. But its parent stands for it.
    """
    versions = [contract for contract in (context.old, context.new) if name in contract.subjects]
    sides = [contract.subjects[name].sides["value"] for contract in versions]
    defects = [side.defect for side in sides if side.defect]
    is_unchanged = len(sides) == 2 and basis_of(sides[0]) == basis_of(sides[1])
    if is_unchanged or not defects:
        return
    if any(_is_subtype_in_use(contract, name, used) for contract in versions):
        reason = defects[-1].message
        message = f"This subtype cannot be compared, because it is defective: {reason}."
        yield PendingFinding("defective-schema", name, message, sides[-1].place, read_bases(sides))


def _is_subtype_in_use(contract: Contract, name: str, used: set[str]) -> bool:
    parents = {one for one in used if is_parent(contract.definitions.get(one))}
    if any(name in children_of(contract.definitions[parent]) for parent in parents):
        return True

    def list_bases(child: str) -> list[str]:
        node = contract.definitions.get(child)
        if not isinstance(node, dict):
            return []
        parts = [part for part in node.get("allOf", ()) if isinstance(part, dict)]
        return [definition_name(part["$ref"]) for part in parts if "$ref" in part]

    ancestors = reachable([name], list_bases)[1:]
    return not parents.isdisjoint(ancestors)
