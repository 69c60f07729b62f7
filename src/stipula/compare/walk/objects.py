"""Edits to the properties of an object, and links to their values."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from stipula.compare import wording
from stipula.compare.walk.annotations import DEFAULT
from stipula.compare.walk.edits import Edit, Link, Outcome
from stipula.compare.walk.match import Match
from stipula.compare.walk.properties import Property
from stipula.compare.walk.shapes import Part, Shape, Slot, are_alike
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Term
from stipula.schema.patterns import search


def differences(match: Match) -> Iterator[Edit | Link]:
    if not match.kinds & OBJECT:
        return
    old, new = match.old, match.new
    names = list(old.declared | new.properties | old.required | new.required)
    for name in names:
        if not _is_untouched(match, name):
            yield from _of_property(match, name)
    listed = list(old.declared | new.declared)
    for patterns in product([None, *old.patterns], [None, *new.patterns]):
        yield from _of_unlisted(match, listed, *patterns)


def property_of(match: Match, name: str) -> Property:
    return Property(match, name, match.slots(partial(_applying, name=name)))


def knows(shape: Shape, name: str) -> bool:
    return name in shape.mentioned or any(search(pattern, name) for pattern in shape.patterns)


def _is_untouched(match: Match, name: str) -> bool:
    if (name in match.old.required) != (name in match.new.required):
        return False
    old, new = match.old.properties.get(name), match.new.properties.get(name)
    if old is None or new is None:
        return False
    if match.old.is_simple and match.new.is_simple:
        return are_alike([old], [new])
    return are_alike(_applying(match.old, name), _applying(match.new, name))


def _of_property(match: Match, name: str) -> Iterator[Edit | Link]:
    old, new, member = match.old, match.new, property_of(match, name)
    if name in old.declared and not any(knows(shape, name) for shape in (new, *match.rivals)):
        if member.slots[0].term.kinds:
            yield member.removal()
            return
    elif name in new.properties and not knows(old, name) and member.slots[1].term.kinds:
        yield member.addition()
        return
    changes_need = (name in old.required) != (name in new.required)
    if changes_need:
        yield member.requirement()
    if match.tag and match.tag.is_settled and name == match.tag.name:
        return
    listed = [name in shape.properties for shape in (old, new)]
    if any(listed) and listed == [name in shape.declared for shape in (old, new)]:
        # A default comes and goes with a property's being optional: that is one edit.
        explained = (DEFAULT,) if changes_need else ()
        yield from match.link(name, member.slots, name, explained)


def _applying(shape: Shape, name: str) -> list[Part]:
    found = []
    for part in shape.parts:
        patterns = [one for one in part.node.get("patternProperties", ()) if search(one, name)]
        own = [part.child("patternProperties", pattern) for pattern in patterns]
        if name in part.node.get("properties", ()):
            own.insert(0, part.child("properties", name))
        found += own or _rest(part, "additionalProperties")
    return found if found or name in shape.declared else _unevaluated(shape)


def _applying_to_unlisted(shape: Shape, pattern: str | None) -> list[Part]:
    found = []
    for part in shape.parts:
        patterns = part.node.get("patternProperties", ())
        if pattern is not None and pattern in patterns:
            found.append(part.child("patternProperties", pattern))
        elif pattern is None or not patterns:
            found += _rest(part, "additionalProperties")
    return found or _unevaluated(shape)


def _rest(part: Part, keyword: str) -> list[Part]:
    return [part.child(keyword)] if keyword in part.node else []


def _unevaluated(shape: Shape) -> list[Part]:
    return [rest for part in shape.parts for rest in _rest(part, "unevaluatedProperties")]


def _of_unlisted(
    match: Match, listed: list[str], old: str | None, new: str | None
) -> Iterator[Edit | Link]:
    """The names that match this old and this new pattern. None stands for "no pattern"."""
    patterns = {match.old: old, match.new: new}
    is_shared = [old in match.new.patterns, new in match.old.patterns]
    if old != new and any(is_shared) and (all(is_shared) or None in (old, new)):
        return  # a pattern that both versions have is compared with itself
    slots = match.slots(lambda shape: _applying_to_unlisted(shape, patterns[shape]))
    if slots[0].term is slots[1].term and not slots[0].term.kinds:
        return
    terms, among = match.terms, match.terms.names
    tests = [
        terms.negate(among((), shape.patterns)) if pattern is None else among((), [pattern])
        for shape, pattern in patterns.items()
    ]
    names = terms.all([terms.negate(among(listed)), *tests])
    if all(slot.term.kinds for slot in slots):
        yield from match.link(wording.Wildcard.KEY, slots, names)
    else:
        yield _extras_edit(match, names, slots, new or old)


def _extras_edit(match: Match, names: Term, slots: tuple[Slot, Slot], pattern: str | None) -> Edit:
    old, new = (match.terms.each(names, slot.term) for slot in slots)
    which = (
        f"properties that match {wording.shown(pattern)}" if pattern else "undeclared properties"
    )
    said = f"now {'allows' if slots[1].term.kinds else 'forbids'} {which}"

    def fact(name: str) -> str:
        return f"{wording.opening(name)} {said}"

    edit = match.constraint_edit("extras", which, match.slot_site(slots), old, new, fact)
    spared = Outcome(
        "extras-changed",
        "compatible",
        lambda name: f"{fact(name)}. Senders that use only declared names are not affected.",
        edit.outcomes[0].goal.unmarked,
    )
    constraints = (pattern, *(slot.term for slot in slots))
    return replace(edit, constraints=constraints, outcomes=[*edit.outcomes, spared])
