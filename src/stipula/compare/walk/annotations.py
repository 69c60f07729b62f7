"""Edits to annotations that change no verdict of a validator, but may change behaviour."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.report import Verdict
from stipula.compare.walk.branch_pairs import BranchPair, path_of
from stipula.compare.walk.branches import SchemasAtPath, Subschema
from stipula.compare.walk.edits import Edit, EditOutcome, Sentence
from stipula.compare.walk.keywords import fact
from stipula.compare.walk.pairing import tags_of
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json
from stipula.schema import formats
from stipula.schema.dialects import KEYWORDS
from stipula.schema.logic.kinds import NULL, NUMBER, STRING
from stipula.schema.traversal import map_subschemas

DEFAULT = "default"


class _Annotation(NamedTuple):
    keyword: str
    rule: str
    verdict: Verdict = "review"
    is_flag: bool = False
    meaning: Callable[[Json], Json] = lambda value: value
    """What is left of it without its spelling."""


def _without_references(node: Json) -> Json:
    """A reference has a new name in each version of what it leads to."""
    node = map_subschemas(node, _without_references)
    return (
        {k: v for k, v in node.items() if k in KEYWORDS and k != "$ref"}
        if isinstance(node, dict)
        else node
    )


_OF_WHOLE = (
    _Annotation(DEFAULT, "default-changed"),
    _Annotation("readOnly", "access-changed", is_flag=True),
    _Annotation("writeOnly", "access-changed", is_flag=True),
    _Annotation("deprecated", "deprecation-changed", "compatible", is_flag=True),
)
_OF_HTTP = (
    _Annotation("xml", "xml-changed"),
    _Annotation("contentSchema", "format-changed", meaning=_without_references),
)
_OF_BRANCHES = tuple(
    _Annotation(key, "format-changed") for key in ("format", "contentEncoding", "contentMediaType")
)


def of_whole(whole: BranchPair, matched_kinds: int) -> Iterator[Edit]:
    versions = (whole.pair.old, whole.pair.new)
    # Where only one value is possible, a default can only repeat it.
    is_constant = all(
        len(whole.compiler.summaries.of(one.term).values or ()) == 1 for one in versions
    )
    rows = [row for row in _OF_WHOLE if row.keyword != DEFAULT or not is_constant]
    rows += _OF_HTTP if whole.pair.table.is_http else ()
    yield from _edits(whole, rows, *map(_describing, versions))
    if whole.pair.table.is_http:
        yield from _of_discriminator(whole)
    if versions[0].term.kinds & versions[1].term.kinds & ~matched_kinds & (STRING | NUMBER):
        yield from _edits(whole, _OF_BRANCHES, versions[0].parts, versions[1].parts)


def _of_discriminator(whole: BranchPair) -> Iterator[Edit]:
    """A tag that fixes its branch is judged with the union. This is about the rest."""
    holders, said = [], []
    for schemas in (whole.pair.old, whole.pair.new):
        part = next((one for one in schemas.parts if "discriminator" in one.node), None)
        written = part.node["discriminator"] if part else {}
        name = written.get("propertyName")
        fixed = [
            tag for one in schemas.branches for tag in tags_of(one).get(name or "", {}).values()
        ]
        holders.append(part and path_of(part, "discriminator"))
        said.append([name, *sorted(tag for tag in written.get("mapping", ()) if tag not in fixed)])
    if said[0] != said[1]:
        is_mapping = said[0][0] == said[1][0]
        noun = "discriminator's mapping" if is_mapping else "discriminator"
        words = ("" if is_mapping else one[0] and wording.shown(one[0]) for one in said)
        edited = fact(noun, *words)
        outcome = EditOutcome(
            "discriminator-changed", "review", lambda n: f"{edited(n)}.", whole.sent
        )
        yield Edit("discriminator", whole.location(*holders), said, [outcome])


def of_branches(match: BranchPair) -> Iterator[Edit]:
    if match.kinds & (STRING | NUMBER):
        yield from _edits(match, _OF_BRANCHES, match.old.parts, match.new.parts)


def _describing(schemas: SchemasAtPath) -> Sequence[Subschema]:
    """The parts that speak for all its branches. In `anyOf: [X, null]`, X does."""
    branches = [branch for branch in schemas.branches if branch.term.kinds != NULL]
    return branches[0].parts if len(branches) == 1 else schemas.base.parts


def _edits(
    match: BranchPair,
    rows: Sequence[_Annotation],
    old: Sequence[Subschema],
    new: Sequence[Subschema],
) -> Iterator[Edit]:
    for row in rows:
        holders = [_holder(match, row, parts) for parts in (old, new)]
        if holders == [None, None]:
            continue
        before, after = ([row.meaning(part.node[row.keyword])] if part else [] for part in holders)
        if not same_json(before, after):
            location = match.location(*(part and path_of(part, row.keyword) for part in holders))
            outcome = EditOutcome(row.rule, row.verdict, _sentence(row, before, after), match.sent)
            yield Edit(row.keyword, location, (before, after), [outcome], tag=match.tag)


def _holder(match: BranchPair, row: _Annotation, parts: Sequence[Subschema]) -> Subschema | None:
    part = next((part for part in parts if row.keyword in part.node), None)
    if part is None or (row.is_flag and not part.node[row.keyword]):
        return None
    is_checked = row.keyword == "format" and match.compiler.options.formats
    return None if is_checked and part.node["format"] in formats.SAMPLES else part


def _sentence(row: _Annotation, old: list[Json], new: list[Json]) -> Sentence:
    if row.is_flag:
        return lambda name: (
            f"{wording.opening(name)} is {'now' if new else 'no longer'} {row.keyword}."
        )
    said = fact(row.keyword, *(wording.shown(one[0]) if one else None for one in (old, new)))
    return lambda name: f"{said(name)}."
