"""Edges to the items of an array."""

from collections.abc import Iterator

from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Subschema, UnionBranch
from stipula.compare.walk.edits import ChildEdge
from stipula.compare.wording import Step, Wildcard
from stipula.schema.logic.kinds import ARRAY


def find_edges(match: BranchPair) -> Iterator[ChildEdge]:
    """Yield an edge for each index of a tuple, and one for all the items after those."""
    if not match.kinds & ARRAY:
        return
    parts = (*match.old.parts, *match.new.parts)
    tuple_length = max((len(part.keywords.get("prefixItems", ())) for part in parts), default=0)
    steps: list[Step] = [*range(tuple_length), Wildcard.ITEM]
    for index, step in enumerate(steps):
        old = schemas_for_item(match.old, index)
        new = schemas_for_item(match.new, index)
        yield from match.edge_to(step, match.child_versions(old, new), index)


def schemas_for_item(branch: UnionBranch, index: int) -> list[Subschema]:
    found = []
    for part in branch.parts_with("prefixItems", "items"):
        if index < len(part.keywords.get("prefixItems", ())):
            found.append(part.child("prefixItems", index))
        else:
            found += part.under("items")
    # With `contains`, whether an item counts as evaluated depends on its value.
    if found or branch.parts_with("contains"):
        return found
    return [part.child("unevaluatedItems") for part in branch.parts_with("unevaluatedItems")]
