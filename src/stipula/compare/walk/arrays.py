"""Edges to the items of an array."""

from collections.abc import Iterator
from functools import partial

from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Subschema, UnionBranch
from stipula.compare.walk.edits import ChildEdge
from stipula.compare.wording import Wildcard
from stipula.schema.logic.kinds import ARRAY


def differences(match: BranchPair) -> Iterator[ChildEdge]:
    if not match.kinds & ARRAY:
        return
    parts = (*match.old.parts, *match.new.parts)
    tail = max((len(part.node.get("prefixItems", ())) for part in parts), default=0)
    for index in range(tail + 1):
        versions = match.versions(partial(_applying, index=index))
        step = index if index < tail else Wildcard.ITEM
        yield from match.edge(step, versions, index)


def _applying(branch: UnionBranch, index: int) -> list[Subschema]:
    found = []
    for part in branch.having("prefixItems", "items"):
        if index < len(part.node.get("prefixItems", ())):
            found.append(part.child("prefixItems", index))
        else:
            found += part.keyword("items")
    if found or branch.having("contains"):
        return found
    return [part.child("unevaluatedItems") for part in branch.having("unevaluatedItems")]
