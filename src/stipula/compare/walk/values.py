"""Edits to the types, and to the listed values, that a path may hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.ids import TypeSet
from stipula.compare.walk.branch_pairs import ENUM, TYPE, BranchPair
from stipula.compare.walk.branches import SchemasAtPath, Subschema, UnionBranch
from stipula.compare.walk.edits import Edit
from stipula.compare.wording import Sentence
from stipula.documents.json_types import JsonValue
from stipula.schema.logic.kinds import EVERY_KIND, NAMES, NULL, NUMBER, each_kind, identity, kind_of
from stipula.schema.logic.terms import Op, Term, Values

_LISTING_KEYWORDS = ("enum", "const")
_NEWLY_LIMITED = {
    "input": "{} now accepts only {}.",
    "output": "{} is no longer limited to {}, as old clients expect.",
}
_UNLIMITED = {"input": "{} is no longer limited to {}.", "output": "{} is now limited to {}."}


class ValueDifferences(NamedTuple):
    edits: list[Edit]
    kinds_left: int
    """The kinds of value that both versions allow, and that these edits do not settle."""


class _Listing(NamedTuple):
    """The values that one version lists at a path."""

    values: Values | None
    """None if it does not limit the path to a list."""
    parts: Sequence[Subschema]


def compare_whole(whole: BranchPair) -> ValueDifferences:
    """Find the edits that no single branch of a union can be blamed for."""
    old = whole.pair.old
    new = whole.pair.new
    if _values_of(whole, old.term) is not None and _values_of(whole, new.term) is not None:
        return ValueDifferences(list(_whole_enum_edits(whole, EVERY_KIND)), 0)

    edits = []
    old_kinds = _kinds_of(old)
    new_kinds = _kinds_of(new)
    if old_kinds != new_kinds:
        edits.append(_type_edit(whole, whole.terms.kind(old_kinds), whole.terms.kind(new_kinds)))
    shared_kinds = old_kinds & new_kinds
    listed_kinds = 0
    for kind in each_kind(shared_kinds & ~NULL):
        if any(_listed_values(whole, schemas, kind) is not None for schemas in (old, new)):
            listed_kinds |= kind
    if listed_kinds:
        edits += _whole_enum_edits(whole, listed_kinds)
    return ValueDifferences(edits, shared_kinds & ~listed_kinds)


def find_edits(match: BranchPair) -> Iterator[Edit]:
    """Find the edits to the type and the listed values of one branch."""
    old = match.old
    new = match.new
    if match.kinds & NUMBER and _is_integer(old) != _is_integer(new):
        yield _type_edit(match, _integer_term(match, old), _integer_term(match, new))
    if old.parts_with(*_LISTING_KEYWORDS) or new.parts_with(*_LISTING_KEYWORDS):
        before = _Listing(_values_of(match, old.term), old.parts)
        after = _Listing(_values_of(match, new.term), new.parts)
        yield from _enum_edits(match, before, after)


def _kinds_of(schemas: SchemasAtPath) -> int:
    kinds = 0
    for branch in schemas.branches:
        kinds |= branch.term.kinds
    return kinds


def _is_integer(branch: UnionBranch) -> bool:
    for part in branch.parts_with("type"):
        names = part.keywords["type"]
        if isinstance(names, str):
            names = [names]
        if "integer" in names and "number" not in names:
            return True
    return False


def _integer_term(match: BranchPair, branch: UnionBranch) -> Term:
    if _is_integer(branch):
        return match.terms.atom(Op.MULTIPLE, NUMBER, 1)
    return match.terms.true


def _types_of(schemas: SchemasAtPath) -> TypeSet:
    numeric = [branch for branch in schemas.branches if branch.term.kinds & NUMBER]
    is_integer = bool(numeric) and all(map(_is_integer, numeric))
    return TypeSet(_kinds_of(schemas), is_integer)


def _type_edit(match: BranchPair, old: Term, new: Term) -> Edit:
    """Make a type edit. If both the kinds and `integer` changed, the two edits count as one."""
    pair = match.pair
    before = _types_of(pair.old)
    after = _types_of(pair.new)
    viewer = BranchPair.of_whole(pair)
    old_parts: Sequence[Subschema] = pair.old.parts
    new_parts: Sequence[Subschema] = pair.new.parts
    if before == after:
        # Only one branch of a union changed.
        before = TypeSet(NUMBER, _is_integer(match.old))
        after = TypeSet(NUMBER, _is_integer(match.new))
        viewer = match
        old_parts = match.old.parts
        new_parts = match.new.parts

    keywords: Sequence[str] = _LISTING_KEYWORDS
    if any("type" in part.keywords for part in (*old_parts, *new_parts)):
        keywords = ["type"]
    location = viewer.locate_difference(old_parts, new_parts, keywords)
    fact = _describe_type_change(before, after)
    edit = match.constraint_edit(TYPE, "type", location, old, new, fact)
    return replace(edit, constraints=(before, after), tag=None)


def _describe_type_change(before: TypeSet, after: TypeSet) -> Sentence:
    if not after.kinds:
        return wording.fill("{} {}", "is now forbidden")
    if not before.kinds:
        return wording.fill("{} {}", "is now allowed")
    return wording.describe_change("type", _describe_types(before), _describe_types(after))


def _describe_types(types: TypeSet) -> str:
    """Write a set of types, such as "string or null"."""
    if types == TypeSet(EVERY_KIND, is_integer=False):
        return "any"
    names = dict(NAMES)
    if types.is_integer:
        names[NUMBER] = "integer"
    null_last = sorted(each_kind(types.kinds), key=lambda kind: kind == NULL)
    return wording.join_words(names[kind] for kind in null_last)


def _values_of(match: BranchPair, term: Term) -> Values | None:
    return match.compiler.summaries.of(term).values


def _listed_values(whole: BranchPair, schemas: SchemasAtPath, kinds: int) -> Values | None:
    """Return all the values of these kinds, if every branch that allows such values lists them."""
    listed = {}
    for branch in schemas.branches:
        if not branch.term.kinds & kinds:
            continue
        values = _values_of(whole, branch.term)
        if values is None:
            return None
        for value in values.values():
            if kind_of(value) & kinds:
                listed[identity(value)] = value
    return listed


def _whole_enum_edits(whole: BranchPair, kinds: int) -> Iterator[Edit]:
    pair = whole.pair
    before = _Listing(_listed_values(whole, pair.old, kinds), pair.old.parts)
    after = _Listing(_listed_values(whole, pair.new, kinds), pair.new.parts)
    return _enum_edits(replace(whole, kinds=kinds), before, after)


def _enum_edits(match: BranchPair, old: _Listing, new: _Listing) -> Iterator[Edit]:
    """Yield the edit to a list of allowed values, with what its loss and its gain would mean."""
    if match.old.term.unmarked is match.new.term.unmarked:
        return
    sent = match.choose_sender(old, new).values
    accepted = match.choose_receiver(old, new).values
    if match.is_whole:
        # This is the only edit for its kinds, so it answers for all their constraints.
        promised = match.sender.term
        demanded = match.receiver.term
    else:
        promised = _enum_term(match, sent, match.terms.true)
        demanded = _enum_term(match, accepted, match.terms.true)
    loss = _describe_loss(match, sent, accepted)
    outcomes = [
        match.breaking_outcome(match.choose_rule(ENUM), loss, demanded),
        match.compatible_outcome(_describe_gain(match, sent, accepted), promised),
    ]
    constraints = [
        _enum_term(match, old.values, match.old.term),
        _enum_term(match, new.values, match.new.term),
    ]
    location = match.locate_difference(old.parts, new.parts, _LISTING_KEYWORDS)
    yield Edit("enum", location, constraints, outcomes, tag=match.tag)


def _enum_term(match: BranchPair, values: Values | None, unlisted: Term) -> Term:
    if values is None:
        return unlisted
    return match.terms.enum(values.values())


def _describe_loss(match: BranchPair, sent: Values | None, accepted: Values | None) -> Sentence:
    if sent is None:
        return _describe(match, _NEWLY_LIMITED, list((accepted or {}).values()))
    lost = _valid_only_for(match, sent, match.pair.sender, match.pair.receiver)
    return _describe(match, wording.LOST, lost)


def _describe_gain(match: BranchPair, sent: Values | None, accepted: Values | None) -> Sentence:
    if accepted is None:
        return _describe(match, _UNLIMITED, list((sent or {}).values()))
    gained = _valid_only_for(match, accepted, match.pair.receiver, match.pair.sender)
    return _describe(match, wording.GAINED, gained)


def _valid_only_for(
    match: BranchPair, values: Values, own: SchemasAtPath, other: SchemasAtPath
) -> list[JsonValue]:
    holds = match.pair.table.solver.check
    return [one for one in values.values() if holds(own.term, one) and not holds(other.term, one)]


def _describe(match: BranchPair, templates: Mapping[str, str], values: list[JsonValue]) -> Sentence:
    return wording.fill(templates[match.direction], wording.join_values(values))
