"""Edits to which types, and which listed values, a path may hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.ids import TypeSet
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import SchemasAtPath, Subschema, UnionBranch
from stipula.compare.walk.edits import Edit, Sentence
from stipula.compare.walk.keywords import fact
from stipula.schema.logic.kinds import EVERY_KIND, NAMES, NULL, NUMBER, each_kind, identity, kind_of
from stipula.schema.logic.terms import Op, Term, Values

_LISTING = ("enum", "const")
_NEWLY_LIMITED = {
    "input": "{} now accepts only {}.",
    "output": "{} is no longer limited to {}, as old clients expect.",
}
_UNLIMITED = {"input": "{} is no longer limited to {}.", "output": "{} is now limited to {}."}


def of_whole(whole: BranchPair) -> tuple[list[Edit], int]:
    """The edits that no branch of a union can be blamed for, and the kinds left to compare."""
    terms, versions = whole.terms, (whole.pair.old, whole.pair.new)
    old, new = (_kinds(one) for one in versions)
    if all(whole.compiler.summaries.of(one.term).values is not None for one in versions):
        return list(_listed_edit(whole, EVERY_KIND)), 0
    edits = [_type_edit(whole, terms.kind(old), terms.kind(new))] if old != new else []
    shared = each_kind(old & new & ~NULL)
    listed = sum(k for k in shared if any(_values(whole, one, k) is not None for one in versions))
    if listed:
        edits += _listed_edit(whole, listed)
    return edits, old & new & ~listed


def differences(match: BranchPair) -> Iterator[Edit]:
    terms, branches = match.terms, (match.old, match.new)
    integer = terms.atom(Op.MULTIPLE, NUMBER, 1)
    old, new = (integer if _is_integer(branch) else terms.true for branch in branches)
    if match.kinds & NUMBER and old is not new:
        yield _type_edit(match, old, new)
    if any(branch.having(*_LISTING) for branch in branches):
        tables = [match.compiler.summaries.of(branch.term).values for branch in branches]
        yield from _enum_edit(match, tables, [branch.parts for branch in branches])


def _types(schemas: SchemasAtPath) -> TypeSet:
    numeric = [branch for branch in schemas.branches if branch.term.kinds & NUMBER]
    return TypeSet(_kinds(schemas), bool(numeric) and all(map(_is_integer, numeric)))


def _in_words(types: TypeSet) -> str:
    """Such as "string or null". Empty where no value is valid."""
    if types == (EVERY_KIND, False):
        return "any"
    names = NAMES | ({NUMBER: "integer"} if types.is_integer else {})
    return wording.listed(names[kind] for kind in sorted(each_kind(types.kinds), key=NULL.__eq__))


def _kinds(schemas: SchemasAtPath) -> int:
    return sum({kind for branch in schemas.branches for kind in each_kind(branch.term.kinds)})


def _is_integer(branch: UnionBranch) -> bool:
    types = (part.node["type"] for part in branch.having("type"))
    lists = ([one] if isinstance(one, str) else one for one in types)
    return any("integer" in names and "number" not in names for names in lists)


def _type_edit(match: BranchPair, old: Term, new: Term) -> Edit:
    """Where both the kinds and `integer` changed, the two edits get one key, and so count once."""
    versions = (match.pair.old, match.pair.new)
    before, after = map(_types, versions)
    viewer, parts = BranchPair.of_whole(match.pair), [list(one.parts) for one in versions]
    if before == after:  # only one branch of a union changed
        branches = (match.old, match.new)
        viewer, parts = match, [list(branch.parts) for branch in branches]
        before, after = (TypeSet(NUMBER, _is_integer(branch)) for branch in branches)
    has_type = any("type" in part.node for some in parts for part in some)
    location = viewer.keyword_location(parts[0], parts[1], ["type"] if has_type else _LISTING)
    said = fact("type", _in_words(before), _in_words(after))
    if not before.kinds or not after.kinds:
        said = wording.about("{} {}", "is now allowed" if after.kinds else "is now forbidden")
    edit = match.constraint_edit("type", "type", location, old, new, said)
    return replace(edit, constraints=(before, after), tag=None)


def _values(whole: BranchPair, schemas: SchemasAtPath, kinds: int) -> Values | None:
    """All values of these kinds, if the schemas list them."""
    branches = [branch for branch in schemas.branches if branch.term.kinds & kinds]
    tables = [whole.compiler.summaries.of(branch.term).values for branch in branches]
    if None in tables:
        return None
    values = (value for table in tables for value in (table or {}).values())
    return {identity(value): value for value in values if kind_of(value) & kinds}


def _listed_edit(whole: BranchPair, kinds: int) -> Iterator[Edit]:
    versions = (whole.pair.old, whole.pair.new)
    tables = [_values(whole, one, kinds) for one in versions]
    return _enum_edit(replace(whole, kinds=kinds), tables, [one.parts for one in versions])


def _enum_edit(
    match: BranchPair, tables: list[Values | None], parts: list[Sequence[Subschema]]
) -> Iterator[Edit]:
    terms, wholes = match.terms, [match.old.term, match.new.term]
    if wholes[0].unmarked is wholes[1].unmarked:
        return
    lists = [terms.true if table is None else terms.enum(table.values()) for table in tables]
    # Over whole schemas this edit is the only one for its kinds, so it answers for all constraints.
    promised, demanded = match.flow(*(wholes if match.is_whole else lists))
    sent, accepted = match.flow(*tables)
    outcomes = [
        match.breaks(match.rule("enum"), _loss(match, sent, accepted), demanded),
        match.compatible_outcome(_gain(match, sent, accepted), promised),
    ]
    pairs = zip(lists, wholes, strict=True)
    constraints = [whole if listed is terms.true else listed for listed, whole in pairs]
    location = match.keyword_location(parts[0], parts[1], _LISTING)
    yield Edit("enum", location, constraints, outcomes, tag=match.tag)


def _loss(match: BranchPair, sent: Values | None, accepted: Values | None) -> Sentence:
    if sent is None:
        return _sentence(match, _NEWLY_LIMITED, accepted)
    lost = _beyond(match, sent, match.pair.sender, match.pair.receiver)
    return _sentence(match, wording.LOST, lost)


def _gain(match: BranchPair, sent: Values | None, accepted: Values | None) -> Sentence:
    if accepted is None:
        return _sentence(match, _UNLIMITED, sent)
    gained = _beyond(match, accepted, match.pair.receiver, match.pair.sender)
    return _sentence(match, wording.GAINED, gained)


def _beyond(match: BranchPair, values: Values, own: SchemasAtPath, other: SchemasAtPath) -> Values:
    holds = match.pair.table.holds
    return {
        k: one for k, one in values.items() if holds(own.term, one) and not holds(other.term, one)
    }


def _sentence(match: BranchPair, templates: Mapping[str, str], values: Values | None) -> Sentence:
    return wording.about(templates[match.direction], wording.any_of((values or {}).values()))
