"""Finds the edits to an object's properties, and the edges that lead on to their values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from stipula.compare import wording
from stipula.compare.walk.annotations import DEFAULT
from stipula.compare.walk.branch_pairs import EXTRAS, BranchPair
from stipula.compare.walk.branches import Subschema, UnionBranch, are_alike
from stipula.compare.walk.edits import Difference, Edit, EditOutcome
from stipula.compare.walk.pairs import Versions
from stipula.compare.walk.properties import Property
from stipula.schema.logic.kinds import OBJECT
from stipula.schema.logic.terms import Term, Terms
from stipula.schema.patterns import search


def find_differences(match: BranchPair) -> Iterator[Difference]:
    if not match.kinds & OBJECT:
        return
    old = match.old
    new = match.new
    for name in old.declared | new.properties | old.required | new.required:
        if not _is_untouched(match, name):
            yield from _compare_property(match, name)
    # None stands for the names that match no pattern.
    for old_pattern, new_pattern in product([None, *old.patterns], [None, *new.patterns]):
        yield from _compare_unlisted(match, old_pattern, new_pattern)


def property_of(match: BranchPair, name: str) -> Property:
    old = schemas_for_name(match.old, name)
    new = schemas_for_name(match.new, name)
    return Property(match, name, match.child_versions(old, new))


def knows_name(branch: UnionBranch, name: str) -> bool:
    """Tell whether a branch mentions a name, or has a pattern that matches it."""
    return name in branch.mentioned or any(search(pattern, name) for pattern in branch.patterns)


def _is_untouched(match: BranchPair, name: str) -> bool:
    """Tell quickly whether a property is required alike, and has the same schemas, in both."""
    if (name in match.old.required) != (name in match.new.required):
        return False
    old = match.old.properties.get(name)
    new = match.new.properties.get(name)
    if old is None or new is None:
        return False
    if match.old.is_simple and match.new.is_simple:
        return are_alike([old], [new])
    return are_alike(schemas_for_name(match.old, name), schemas_for_name(match.new, name))


def _compare_property(match: BranchPair, name: str) -> Iterator[Difference]:
    """Yield the edits to one property, and the edge to its value if both versions have it."""
    old = match.old
    new = match.new
    member = property_of(match, name)
    is_still_known = any(knows_name(branch, name) for branch in (new, *match.rivals))
    # A property whose schema is `false` is as good as absent.
    if name in old.declared and not is_still_known:
        if member.versions.old.term.kinds:
            yield member.removal_edit()
            return
    elif name in new.properties and not knows_name(old, name) and member.versions.new.term.kinds:
        yield member.addition_edit()
        return

    explained: tuple[str, ...] = ()
    if (name in old.required) != (name in new.required):
        yield member.requirement_edit()
        # A default comes and goes with a property's being optional: that is one edit.
        explained = (DEFAULT,)
    if match.tag and match.tag.is_settled and name == match.tag.name:
        return
    if _is_conditional(old, name) or _is_conditional(new, name):
        return  # it is compared under its condition
    if name in old.properties or name in new.properties:
        yield from member.sunset_edits()
        yield from match.edge_to(name, member.versions, name, explained)


def _is_conditional(branch: UnionBranch, name: str) -> bool:
    return name in branch.declared and name not in branch.properties


def schemas_for_name(branch: UnionBranch, name: str) -> list[Subschema]:
    """List the subschemas that a branch applies to the property `name`."""
    found = []
    for part in branch.parts:
        own = []
        if name in part.keywords.get("properties", ()):
            own.append(part.child("properties", name))
        for pattern in part.keywords.get("patternProperties", ()):
            if search(pattern, name):
                own.append(part.child("patternProperties", pattern))
        found += own or part.under("additionalProperties")
    if found or name in branch.declared:
        return found
    return _schemas_for_unevaluated(branch)


def _schemas_for_unlisted(branch: UnionBranch, pattern: str | None) -> list[Subschema]:
    found = []
    for part in branch.parts:
        patterns = part.keywords.get("patternProperties", ())
        if pattern is not None and pattern in patterns:
            found.append(part.child("patternProperties", pattern))
        elif pattern is None or not patterns:
            found += part.under("additionalProperties")
    return found or _schemas_for_unevaluated(branch)


def _schemas_for_unevaluated(branch: UnionBranch) -> list[Subschema]:
    keyword = "unevaluatedProperties"
    return [part.child(keyword) for part in branch.parts_with(keyword)]


def _compare_unlisted(
    match: BranchPair, old_pattern: str | None, new_pattern: str | None
) -> Iterator[Difference]:
    """Compare the undeclared names that match both this old and this new pattern."""
    if _is_compared_elsewhere(match, old_pattern, new_pattern):
        return
    old = _schemas_for_unlisted(match.old, old_pattern)
    new = _schemas_for_unlisted(match.new, new_pattern)
    if are_alike(old, new):
        return
    versions = match.child_versions(old, new)
    if versions.old.term is versions.new.term and not versions.old.term.kinds:
        return

    terms = match.terms
    listed = terms.names(match.old.declared | match.new.declared)
    old_names = _names_matching(terms, match.old, old_pattern)
    new_names = _names_matching(terms, match.new, new_pattern)
    names = terms.all([terms.negate(listed), old_names, new_names])
    is_closed = not (versions.old.term.kinds and versions.new.term.kinds)
    is_limited = match.choose_receiver(*versions).term.unmarked is not terms.true
    if is_closed or (is_limited and match.invites_other_names):
        yield _extras_edit(match, names, versions, new_pattern or old_pattern)
    else:
        yield from match.edge_to(wording.Wildcard.KEY, versions, names)


def _is_compared_elsewhere(
    match: BranchPair, old_pattern: str | None, new_pattern: str | None
) -> bool:
    """Tell whether one of two different patterns is in both versions, and so meets itself."""
    if old_pattern == new_pattern:
        return False
    is_old_kept = old_pattern in match.new.patterns
    was_new_there = new_pattern in match.old.patterns
    if old_pattern is None or new_pattern is None:
        return is_old_kept or was_new_there
    return is_old_kept and was_new_there


def _names_matching(terms: Terms, branch: UnionBranch, pattern: str | None) -> Term:
    if pattern is None:
        return terms.negate(terms.names((), branch.patterns))
    return terms.names((), [pattern])


def _extras_edit(match: BranchPair, names: Term, versions: Versions, pattern: str | None) -> Edit:
    """Make the edit in which an object opened or closed itself to some undeclared names."""
    which = "undeclared properties"
    if pattern:
        which = f"properties that match {wording.quote(pattern)}"
    fact = wording.fill("{} {}", f"{_describe_extras(match, versions)} {which}")
    old = match.terms.each(names, versions.old.term)
    new = match.terms.each(names, versions.new.term)
    location = match.locate_schemas(versions)
    edit = match.constraint_edit(EXTRAS, which, location, old, new, fact, limits_names=True)

    spared = wording.end_with(fact, ". Senders that use only declared names are not affected.")
    strict_break = edit.outcomes[0].goal.unmarked
    outcomes = [*edit.outcomes, EditOutcome("extras-changed", "compatible", spared, strict_break)]
    constraints = (pattern, versions.old.term, versions.new.term)
    return replace(edit, constraints=constraints, outcomes=outcomes)


def _describe_extras(match: BranchPair, versions: Versions) -> str:
    if not versions.new.term.kinds:
        return "now forbids"
    if not versions.old.term.kinds:
        return "now allows"
    if match.direction == "input":
        return "now limits the values of"
    return "no longer limits the values of"
