"""Edits to the properties of an object, and edges to their values."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from stipula.compare import wording
from stipula.compare.walk.annotations import DEFAULT
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Subschema, UnionBranch, are_alike
from stipula.compare.walk.edits import ChildEdge, Edit, EditOutcome
from stipula.compare.walk.pairs import Versions
from stipula.compare.walk.properties import Property
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Term
from stipula.schema.patterns import search


def differences(match: BranchPair) -> Iterator[Edit | ChildEdge]:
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


def property_of(match: BranchPair, name: str) -> Property:
    return Property(match, name, match.versions(partial(_applying, name=name)))


def knows(branch: UnionBranch, name: str) -> bool:
    return name in branch.mentioned or any(search(pattern, name) for pattern in branch.patterns)


def _is_untouched(match: BranchPair, name: str) -> bool:
    if (name in match.old.required) != (name in match.new.required):
        return False
    old, new = match.old.properties.get(name), match.new.properties.get(name)
    if old is None or new is None:
        return False
    if match.old.is_simple and match.new.is_simple:
        return are_alike([old], [new])
    return are_alike(_applying(match.old, name), _applying(match.new, name))


def _of_property(match: BranchPair, name: str) -> Iterator[Edit | ChildEdge]:
    old, new, member = match.old, match.new, property_of(match, name)
    if name in old.declared and not any(knows(branch, name) for branch in (new, *match.rivals)):
        if member.versions[0].term.kinds:
            yield member.removal()
            return
    elif name in new.properties and not knows(old, name) and member.versions[1].term.kinds:
        yield member.addition()
        return
    changes_need = (name in old.required) != (name in new.required)
    if changes_need:
        yield member.requirement()
    if match.tag and match.tag.is_settled and name == match.tag.name:
        return
    listed = [name in branch.properties for branch in (old, new)]
    if any(listed) and listed == [name in branch.declared for branch in (old, new)]:
        # A default comes and goes with a property's being optional: that is one edit.
        explained = (DEFAULT,) if changes_need else ()
        yield from match.edge(name, member.versions, name, explained)


def _applying(branch: UnionBranch, name: str) -> list[Subschema]:
    found = []
    for part in branch.parts:
        patterns = [one for one in part.node.get("patternProperties", ()) if search(one, name)]
        own = [part.child("patternProperties", pattern) for pattern in patterns]
        if name in part.node.get("properties", ()):
            own.insert(0, part.child("properties", name))
        found += own or part.keyword("additionalProperties")
    return found if found or name in branch.declared else _unevaluated(branch)


def _applying_to_unlisted(branch: UnionBranch, pattern: str | None) -> list[Subschema]:
    found = []
    for part in branch.parts:
        patterns = part.node.get("patternProperties", ())
        if pattern is not None and pattern in patterns:
            found.append(part.child("patternProperties", pattern))
        elif pattern is None or not patterns:
            found += part.keyword("additionalProperties")
    return found or _unevaluated(branch)


def _unevaluated(branch: UnionBranch) -> list[Subschema]:
    return [rest for part in branch.parts for rest in part.keyword("unevaluatedProperties")]


def _of_unlisted(
    match: BranchPair, listed: list[str], old: str | None, new: str | None
) -> Iterator[Edit | ChildEdge]:
    """The names that match this old and this new pattern. None stands for "no pattern"."""
    patterns = {match.old: old, match.new: new}
    is_shared = [old in match.new.patterns, new in match.old.patterns]
    if old != new and any(is_shared) and (all(is_shared) or None in (old, new)):
        return  # a pattern that both versions have is compared with itself
    versions = match.versions(lambda branch: _applying_to_unlisted(branch, patterns[branch]))
    if versions[0].term is versions[1].term and not versions[0].term.kinds:
        return
    terms, among = match.terms, match.terms.names
    tests = [
        terms.negate(among((), branch.patterns)) if pattern is None else among((), [pattern])
        for branch, pattern in patterns.items()
    ]
    names = terms.all([terms.negate(among(listed)), *tests])
    if all(one.term.kinds for one in versions):
        yield from match.edge(wording.Wildcard.KEY, versions, names)
    else:
        yield _extras_edit(match, names, versions, new or old)


def _extras_edit(match: BranchPair, names: Term, versions: Versions, pattern: str | None) -> Edit:
    old, new = (match.terms.each(names, one.term) for one in versions)
    which = (
        f"properties that match {wording.shown(pattern)}" if pattern else "undeclared properties"
    )
    said = f"now {'allows' if versions[1].term.kinds else 'forbids'} {which}"

    def fact(name: str) -> str:
        return f"{wording.opening(name)} {said}"

    edit = match.constraint_edit("extras", which, match.schemas_location(versions), old, new, fact)
    spared = EditOutcome(
        "extras-changed",
        "compatible",
        lambda name: f"{fact(name)}. Senders that use only declared names are not affected.",
        edit.outcomes[0].goal.unmarked,
    )
    constraints = (pattern, *(one.term for one in versions))
    return replace(edit, constraints=constraints, outcomes=[*edit.outcomes, spared])
