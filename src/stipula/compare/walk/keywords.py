"""Edits to keywords that are judged whole. Each is a row."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import BranchPair, path_of
from stipula.compare.walk.branches import UNIONS, Subschema, UnionBranch
from stipula.compare.walk.edits import Edit, Sentence
from stipula.schema.logic.compiler import EXCLUSIVE
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NUMBER, OBJECT, STRING
from stipula.schema.logic.terms import Term


class _KeywordRow(NamedTuple):
    keywords: tuple[str, ...]
    kinds: int
    family: str
    noun: str
    is_quotable: bool = True


_ROWS = (
    _KeywordRow(("minimum", "exclusiveMinimum"), NUMBER, "bound", "minimum"),
    _KeywordRow(("maximum", "exclusiveMaximum"), NUMBER, "bound", "maximum"),
    _KeywordRow(("multipleOf",), NUMBER, "bound", "multipleOf"),
    _KeywordRow(("minLength",), STRING, "bound", "minimum length"),
    _KeywordRow(("maxLength",), STRING, "bound", "maximum length"),
    _KeywordRow(("pattern",), STRING, "pattern", "pattern"),
    _KeywordRow(("format",), STRING, "format", "format"),
    _KeywordRow(("minItems",), ARRAY, "bound", "minimum number of items"),
    _KeywordRow(("maxItems",), ARRAY, "bound", "maximum number of items"),
    _KeywordRow(("minProperties",), OBJECT, "bound", "minimum number of properties"),
    _KeywordRow(("maxProperties",), OBJECT, "bound", "maximum number of properties"),
    _KeywordRow(("uniqueItems",), ARRAY, "constraint", "uniqueItems constraint", False),
    _KeywordRow(("contains",), ARRAY, "constraint", "contains constraint", False),
    _KeywordRow(("propertyNames",), OBJECT, "constraint", "propertyNames constraint", False),
    _KeywordRow(("dependencies",), OBJECT, "constraint", "legacy dependencies constraint", False),
    _KeywordRow(("not",), EVERY_KIND, "constraint", "exclusion (not)", False),
    _KeywordRow(UNIONS, EVERY_KIND, "constraint", "union", False),
)
_ROW_OF = {keyword: row for row in _ROWS for keyword in row.keywords}

_Said = dict[Term, tuple[Subschema, str]]
_NONE: _Said = {}
_LONGEST_PATTERN = 100


def differences(match: BranchPair) -> Iterator[Edit]:
    old, new = _said(match, match.old), _said(match, match.new)
    for row in old | new:
        before, after = old.get(row, {}), new.get(row, {})
        if before.keys() == after.keys():
            continue
        if row.is_quotable:
            yield _edit(match, row, before, after)
            continue
        gone = [{term: at} for term, at in before.items() if term not in after]
        come = [{term: at} for term, at in after.items() if term not in before]
        yield from (_edit(match, row, *pair) for pair in zip_longest(gone, come, fillvalue=_NONE))
    yield from _overlaps(match)


def fact(noun: str, old: str | None, new: str | None) -> Sentence:
    """None is no constraint, and "" one that is too large to quote."""
    if old is not None and new is not None:
        change = f" from {old} to {new}" if old and new else ""
        return lambda name: f"The {noun} of {name} changed{change}"
    if new is None:
        return lambda name: f"The {noun} of {name}{old and f', {old},'} was removed"
    article = "an" if noun[0] in "aeio" else "a"
    return lambda name: f"{wording.opening(name)} now has {article} {noun}{new and f' of {new}'}"


def _said(match: BranchPair, branch: UnionBranch) -> dict[_KeywordRow, _Said]:
    said: dict[_KeywordRow, _Said] = {}
    for part in branch.parts:
        for keyword, term in match.compiler.keywords(part.node).items():
            row = _ROW_OF.get(keyword)
            is_open = row and row.kinds & match.kinds and (part, keyword) not in branch.chosen
            if row and is_open and term.unmarked is not match.terms.true:
                said.setdefault(row, {})[term.unmarked] = (part, keyword)
    return said


def _edit(match: BranchPair, row: _KeywordRow, old: _Said, new: _Said) -> Edit:
    paths = [
        next((path_of(*at) for term, at in own.items() if term not in other), None)
        for own, other in ((old, new), (new, old))
    ]
    words = [_quoted(row, said) if said else None for said in (old, new)]
    before, after = match.terms.all(old), match.terms.all(new)
    location = match.location(*paths)
    return match.constraint_edit(
        row.family, row.noun, location, before, after, fact(row.noun, *words)
    )


def _quoted(row: _KeywordRow, said: _Said) -> str:
    if not row.is_quotable:
        return ""
    if row.keywords == ("pattern",):  # as people write it, and whole or not at all
        text = " and ".join(f"/{part.node['pattern']}/" for part, _ in said.values())
        return text if len(text) <= _LONGEST_PATTERN and text.isprintable() else ""
    return " and ".join(
        wording.shown(part.node[keyword]) + " (exclusive)" * keyword.startswith("exclusive")
        for part, keyword in said.values()
    )


def _overlaps(match: BranchPair) -> Iterator[Edit]:
    """A `oneOf` rejects a value that two of its branches accept."""
    receiver = match.flow(match.old, match.new)[1]
    version = match.flow("new", "old")[0]
    consequence = wording.CONSEQUENCE[match.direction]

    def sentence(name: str) -> str:
        return f"Two branches of the {version} oneOf can both match {name}{consequence}"

    for part in receiver.having("oneOf"):
        accepted = match.compiler.keywords(part.node)[EXCLUSIVE]
        if accepted is not match.terms.true:
            location = match.location(*match.flow(None, path_of(part, "oneOf")))
            outcome = match.breaks(match.rule("overlap"), sentence, accepted)
            yield Edit("overlap", location, (match.pair.sender.term, accepted), [outcome])
