"""Edits to keywords that are judged whole. Each is a row."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.walk.edits import Edit, Sentence
from stipula.compare.walk.match import Match, spot_of
from stipula.compare.walk.shapes import UNIONS, Part, Shape
from stipula.schema.logic.compiler import EXCLUSIVE
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NUMBER, OBJECT, STRING
from stipula.schema.logic.terms import Term


class _Row(NamedTuple):
    keywords: tuple[str, ...]
    kinds: int
    family: str
    noun: str
    is_quotable: bool = True


_ROWS = (
    _Row(("minimum", "exclusiveMinimum"), NUMBER, "bound", "minimum"),
    _Row(("maximum", "exclusiveMaximum"), NUMBER, "bound", "maximum"),
    _Row(("multipleOf",), NUMBER, "bound", "multipleOf"),
    _Row(("minLength",), STRING, "bound", "minimum length"),
    _Row(("maxLength",), STRING, "bound", "maximum length"),
    _Row(("pattern",), STRING, "pattern", "pattern"),
    _Row(("format",), STRING, "format", "format"),
    _Row(("minItems",), ARRAY, "bound", "minimum number of items"),
    _Row(("maxItems",), ARRAY, "bound", "maximum number of items"),
    _Row(("minProperties",), OBJECT, "bound", "minimum number of properties"),
    _Row(("maxProperties",), OBJECT, "bound", "maximum number of properties"),
    _Row(("uniqueItems",), ARRAY, "constraint", "uniqueItems constraint", False),
    _Row(("contains",), ARRAY, "constraint", "contains constraint", False),
    _Row(("propertyNames",), OBJECT, "constraint", "propertyNames constraint", False),
    _Row(("dependencies",), OBJECT, "constraint", "legacy dependencies constraint", False),
    _Row(("not",), EVERY_KIND, "constraint", "exclusion (not)", False),
    _Row(UNIONS, EVERY_KIND, "constraint", "union", False),
)
_ROW_OF = {keyword: row for row in _ROWS for keyword in row.keywords}

_Said = dict[Term, tuple[Part, str]]
_NONE: _Said = {}
_LONGEST_PATTERN = 100


def differences(match: Match) -> Iterator[Edit]:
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


def _said(match: Match, shape: Shape) -> dict[_Row, _Said]:
    said: dict[_Row, _Said] = {}
    for part in shape.parts:
        for keyword, term in match.compiler.keywords(part.node).items():
            row = _ROW_OF.get(keyword)
            is_open = row and row.kinds & match.kinds and (part, keyword) not in shape.chosen
            if row and is_open and term.unmarked is not match.terms.true:
                said.setdefault(row, {})[term.unmarked] = (part, keyword)
    return said


def _edit(match: Match, row: _Row, old: _Said, new: _Said) -> Edit:
    spots = [
        next((spot_of(*at) for term, at in own.items() if term not in other), None)
        for own, other in ((old, new), (new, old))
    ]
    words = [_quoted(row, said) if said else None for said in (old, new)]
    before, after = match.terms.all(old), match.terms.all(new)
    site = match.site(*spots)
    return match.constraint_edit(row.family, row.noun, site, before, after, fact(row.noun, *words))


def _quoted(row: _Row, said: _Said) -> str:
    if not row.is_quotable:
        return ""
    if row.keywords == ("pattern",):  # as people write it, and whole or not at all
        text = " and ".join(f"/{part.node['pattern']}/" for part, _ in said.values())
        return text if len(text) <= _LONGEST_PATTERN and text.isprintable() else ""
    return " and ".join(
        wording.shown(part.node[keyword]) + " (exclusive)" * keyword.startswith("exclusive")
        for part, keyword in said.values()
    )


def _overlaps(match: Match) -> Iterator[Edit]:
    """A `oneOf` rejects a value that two of its branches accept."""
    receiver = match.flow(match.old, match.new)[1]
    version = match.flow("new", "old")[0]
    consequence = wording.CONSEQUENCE[match.direction]

    def sentence(name: str) -> str:
        return f"Two branches of the {version} oneOf can both match {name}{consequence}"

    for part in receiver.having("oneOf"):
        demand = match.compiler.keywords(part.node)[EXCLUSIVE]
        if demand is not match.terms.true:
            site = match.site(*match.flow(None, spot_of(part, "oneOf")))
            outcome = match.breaks(match.rule("overlap"), sentence, demand)
            yield Edit("overlap", site, (match.pair.sender.term, demand), [outcome])
