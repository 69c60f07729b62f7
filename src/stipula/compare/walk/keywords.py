"""Edits to the keywords that are judged whole. Each such keyword has a row in a table."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import (
    BOUND,
    CONSTRAINT,
    FORMAT,
    OVERLAP,
    PATTERN,
    BranchPair,
    RuleFamily,
)
from stipula.compare.walk.branches import UNIONS, Keyword, UnionBranch
from stipula.compare.walk.edits import Edit
from stipula.schema.logic.compiler import EXCLUSIVE
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NUMBER, OBJECT, STRING
from stipula.schema.logic.terms import Term


class _Row(NamedTuple):
    keywords: tuple[str, ...]
    kinds: int
    """The kinds of value that the keywords constrain."""
    family: RuleFamily
    noun: str

    @property
    def is_quotable(self) -> bool:
        """Whether the keyword's value is short enough for a sentence."""
        return self.family is not CONSTRAINT


_ROWS = (
    _Row(("minimum", "exclusiveMinimum"), NUMBER, BOUND, "minimum"),
    _Row(("maximum", "exclusiveMaximum"), NUMBER, BOUND, "maximum"),
    _Row(("multipleOf",), NUMBER, BOUND, "multipleOf"),
    _Row(("minLength",), STRING, BOUND, "minimum length"),
    _Row(("maxLength",), STRING, BOUND, "maximum length"),
    _Row(("pattern",), STRING, PATTERN, "pattern"),
    _Row(("format",), STRING, FORMAT, "format"),
    _Row(("minItems",), ARRAY, BOUND, "minimum number of items"),
    _Row(("maxItems",), ARRAY, BOUND, "maximum number of items"),
    _Row(("minProperties",), OBJECT, BOUND, "minimum number of properties"),
    _Row(("maxProperties",), OBJECT, BOUND, "maximum number of properties"),
    _Row(("uniqueItems",), ARRAY, CONSTRAINT, "uniqueItems constraint"),
    _Row(("contains",), ARRAY, CONSTRAINT, "contains constraint"),
    _Row(("propertyNames",), OBJECT, CONSTRAINT, "propertyNames constraint"),
    _Row(("dependencies",), OBJECT, CONSTRAINT, "legacy dependencies constraint"),
    _Row(("not",), EVERY_KIND, CONSTRAINT, "exclusion (not)"),
    _Row(UNIONS, EVERY_KIND, CONSTRAINT, "union"),
)
_ROW_BY_KEYWORD = {keyword: row for row in _ROWS for keyword in row.keywords}
_LONGEST_PATTERN = 100

_Constraints = dict[Term, Keyword]
"""What one version says in the keywords of one row, and where it says it."""


def find_edits(match: BranchPair) -> Iterator[Edit]:
    old = _constraints_by_row(match, match.old)
    new = _constraints_by_row(match, match.new)
    for row in old | new:
        before = old.get(row, {})
        after = new.get(row, {})
        if before.keys() == after.keys():
            continue
        if row.is_quotable:
            yield _edit(match, row, before, after)
            continue
        # Several of these may apply at once, and each is an edit of its own.
        lost = [{term: keyword} for term, keyword in before.items() if term not in after]
        gained = [{term: keyword} for term, keyword in after.items() if term not in before]
        for one_lost, one_gained in zip_longest(lost, gained):
            yield _edit(match, row, one_lost or {}, one_gained or {})
    yield from _overlap_edits(match)


def _constraints_by_row(match: BranchPair, branch: UnionBranch) -> dict[_Row, _Constraints]:
    found: dict[_Row, _Constraints] = {}
    for part in branch.parts:
        for name, term in match.compiler.keywords(part.keywords).items():
            row = _ROW_BY_KEYWORD.get(name)
            if row is None or not row.kinds & match.kinds or term.unmarked is match.terms.true:
                continue
            keyword = Keyword(part, name)
            if keyword not in branch.decided_unions:
                found.setdefault(row, {})[term.unmarked] = keyword
    return found


def _edit(match: BranchPair, row: _Row, old: _Constraints, new: _Constraints) -> Edit:
    location = match.locate_keywords(_first_unshared(old, new), _first_unshared(new, old))
    fact = wording.describe_change(row.noun, _quote(row, old), _quote(row, new))
    before = match.terms.all(old)
    after = match.terms.all(new)
    limits_names = row.kinds == OBJECT
    return match.constraint_edit(
        row.family, row.noun, location, before, after, fact, limits_names=limits_names
    )


def _first_unshared(own: _Constraints, other: _Constraints) -> Keyword | None:
    for term, keyword in own.items():
        if term not in other:
            return keyword
    return None


def _quote(row: _Row, constraints: _Constraints) -> str | None:
    """Write the constraints for `describe_change`."""
    if not constraints:
        return None
    if not row.is_quotable:
        return ""
    if row.family is PATTERN:
        # A pattern is shown as people write it, and whole or not at all.
        text = " and ".join(f"/{keyword.value}/" for keyword in constraints.values())
        if len(text) > _LONGEST_PATTERN or not text.isprintable():
            return ""
        return text
    words = []
    for keyword in constraints.values():
        word = wording.quote(keyword.value)
        if keyword.name.startswith("exclusive"):
            word += " (exclusive)"
        words.append(word)
    return " and ".join(words)


def _overlap_edits(match: BranchPair) -> Iterator[Edit]:
    """Ask of each `oneOf` of the receiver whether two branches accept a value that is sent."""
    if match.is_shadowed:
        return  # its values fit two branches in the sender's version already
    version = match.choose_receiver("old", "new")
    consequence = wording.CONSEQUENCE[match.direction]

    def sentence(name: str) -> str:
        return f"Two branches of the {version} oneOf can both match {name}{consequence}"

    for part in match.receiver.parts_with("oneOf"):
        at_most_one = match.compiler.keywords(part.keywords)[EXCLUSIVE]
        if at_most_one is match.terms.true:
            continue
        path = part.path.below("oneOf")
        if version == "new":
            location = match.locate(None, path)
        else:
            location = match.locate(path, None)
        outcome = match.breaking_outcome(match.choose_rule(OVERLAP), sentence, at_most_one)
        yield Edit("overlap", location, (match.pair.sender.term, at_most_one), [outcome])
