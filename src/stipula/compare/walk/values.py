"""Edits to which types, and which listed values, a spot may hold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.ids import TypeSet
from stipula.compare.walk.edits import Edit, Sentence
from stipula.compare.walk.keywords import fact
from stipula.compare.walk.match import Match
from stipula.compare.walk.shapes import Part, Shape, Slot
from stipula.schema.logic.kinds import EVERY_KIND, NAMES, NULL, NUMBER, each_kind, identity, kind_of
from stipula.schema.logic.terms import Op, Term, Values

_LISTING = ("enum", "const")
_NEWLY_LIMITED = {
    "input": "{} now accepts only {}.",
    "output": "{} is no longer limited to {}, as old clients expect.",
}
_UNLIMITED = {"input": "{} is no longer limited to {}.", "output": "{} is now limited to {}."}


def of_slots(whole: Match) -> tuple[list[Edit], int]:
    """The edits that no branch of a union can be blamed for, and the kinds left to compare."""
    terms, slots = whole.terms, (whole.pair.old, whole.pair.new)
    old, new = (_kinds(slot) for slot in slots)
    if all(whole.compiler.summaries.of(slot.term).values is not None for slot in slots):
        return list(_listed_edit(whole, EVERY_KIND)), 0
    edits = [_type_edit(whole, terms.kind(old), terms.kind(new))] if old != new else []
    shared = each_kind(old & new & ~NULL)
    listed = sum(k for k in shared if any(_values(whole, slot, k) is not None for slot in slots))
    if listed:
        edits += _listed_edit(whole, listed)
    return edits, old & new & ~listed


def differences(match: Match) -> Iterator[Edit]:
    terms, shapes = match.terms, (match.old, match.new)
    integer = terms.atom(Op.MULTIPLE, NUMBER, 1)
    old, new = (integer if _is_integer(shape) else terms.true for shape in shapes)
    if match.kinds & NUMBER and old is not new:
        yield _type_edit(match, old, new)
    if any(shape.having(*_LISTING) for shape in shapes):
        tables = [match.compiler.summaries.of(shape.term).values for shape in shapes]
        yield from _enum_edit(match, tables, [shape.parts for shape in shapes])


def _types(slot: Slot) -> TypeSet:
    numeric = [shape for shape in slot.shapes if shape.term.kinds & NUMBER]
    return TypeSet(_kinds(slot), bool(numeric) and all(map(_is_integer, numeric)))


def _in_words(types: TypeSet) -> str:
    """Such as "string or null". Empty where no value is valid."""
    if types == (EVERY_KIND, False):
        return "any"
    names = NAMES | ({NUMBER: "integer"} if types.is_integer else {})
    return wording.listed(names[kind] for kind in sorted(each_kind(types.kinds), key=NULL.__eq__))


def _kinds(slot: Slot) -> int:
    return sum({kind for shape in slot.shapes for kind in each_kind(shape.term.kinds)})


def _is_integer(shape: Shape) -> bool:
    types = (part.node["type"] for part in shape.having("type"))
    lists = ([one] if isinstance(one, str) else one for one in types)
    return any("integer" in names and "number" not in names for names in lists)


def _type_edit(match: Match, old: Term, new: Term) -> Edit:
    """Where both the kinds and `integer` changed, the two edits get one key, and so count once."""
    slots = (match.pair.old, match.pair.new)
    before, after = map(_types, slots)
    viewer, parts = Match.of_slots(match.pair), [list(slot.parts) for slot in slots]
    if before == after:  # only one branch of a union changed
        shapes = (match.old, match.new)
        viewer, parts = match, [list(shape.parts) for shape in shapes]
        before, after = (TypeSet(NUMBER, _is_integer(shape)) for shape in shapes)
    has_type = any("type" in part.node for some in parts for part in some)
    site = viewer.keyword_site(parts[0], parts[1], ["type"] if has_type else _LISTING)
    said = fact("type", _in_words(before), _in_words(after))
    if not before.kinds or not after.kinds:
        said = wording.about("{} {}", "is now allowed" if after.kinds else "is now forbidden")
    edit = match.constraint_edit("type", "type", site, old, new, said)
    return replace(edit, constraints=(before, after), tag=None)


def _values(whole: Match, slot: Slot, kinds: int) -> Values | None:
    """All values of these kinds, if the slot lists them."""
    shapes = [shape for shape in slot.shapes if shape.term.kinds & kinds]
    tables = [whole.compiler.summaries.of(shape.term).values for shape in shapes]
    if None in tables:
        return None
    values = (value for table in tables for value in (table or {}).values())
    return {identity(value): value for value in values if kind_of(value) & kinds}


def _listed_edit(whole: Match, kinds: int) -> Iterator[Edit]:
    slots = (whole.pair.old, whole.pair.new)
    tables = [_values(whole, slot, kinds) for slot in slots]
    return _enum_edit(replace(whole, kinds=kinds), tables, [slot.parts for slot in slots])


def _enum_edit(
    match: Match, tables: list[Values | None], parts: list[Sequence[Part]]
) -> Iterator[Edit]:
    terms, wholes = match.terms, [match.old.term, match.new.term]
    if wholes[0].unmarked is wholes[1].unmarked:
        return
    lists = [terms.true if table is None else terms.enum(table.values()) for table in tables]
    # Over whole slots this edit is the only one for its kinds, so it answers for all constraints.
    promise, demand = match.flow(*(wholes if match.is_whole else lists))
    sent, accepted = match.flow(*tables)
    outcomes = [
        match.breaks(match.rule("enum"), _loss(match, sent, accepted), demand),
        match.eases(_gain(match, sent, accepted), promise),
    ]
    pairs = zip(lists, wholes, strict=True)
    constraints = [whole if listed is terms.true else listed for listed, whole in pairs]
    site = match.keyword_site(parts[0], parts[1], _LISTING)
    yield Edit("enum", site, constraints, outcomes, tag=match.tag)


def _loss(match: Match, sent: Values | None, accepted: Values | None) -> Sentence:
    if sent is None:
        return _sentence(match, _NEWLY_LIMITED, accepted)
    return _sentence(
        match, wording.LOST, _beyond(match, sent, match.pair.sender, match.pair.receiver)
    )


def _gain(match: Match, sent: Values | None, accepted: Values | None) -> Sentence:
    if accepted is None:
        return _sentence(match, _UNLIMITED, sent)
    gained = _beyond(match, accepted, match.pair.receiver, match.pair.sender)
    return _sentence(match, wording.GAINED, gained)


def _beyond(match: Match, values: Values, own: Slot, other: Slot) -> Values:
    holds = match.pair.walker.holds
    return {
        k: one for k, one in values.items() if holds(own.term, one) and not holds(other.term, one)
    }


def _sentence(match: Match, templates: Mapping[str, str], values: Values | None) -> Sentence:
    return wording.about(templates[match.direction], wording.any_of((values or {}).values()))
