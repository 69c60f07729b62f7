"""The breaks at one path that no edit there, and none below it, accounts for.

The walk takes keywords one by one, which is not enough where they interact. Without this, such a
break would hide behind any other, and pass with it once that is accepted.
"""

from collections.abc import Iterator, Sequence

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Subschema
from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.schema.logic.compiler import EXCLUSIVE
from stipula.schema.logic.kinds import ARRAY
from stipula.schema.logic.terms import Op, Term

_INTERACTING = frozenset(
    {"if", "dependentSchemas", "patternProperties", "unevaluatedItems", "unevaluatedProperties"}
)


def unexplained(whole: BranchPair, found: Sequence[Edit | ChildEdge]) -> Iterator[Edit]:
    terms, old, new = whole.terms, whole.pair.old, whole.pair.new
    parts = (*old.base.parts, *new.base.parts, *old.parts, *new.parts)
    if not any(_interacts(whole, part) for part in parts):
        return
    known = terms.any(goal for item in found for goal in _breaks(item))
    consequence = wording.CONSEQUENCE[whole.direction]
    outcome = whole.breaks(
        whole.rule("constraint"),
        lambda name: f"The constraints on {name}, taken together, changed{consequence}",
        known,
    )
    yield Edit("remainder", whole.schemas_location((old, new)), (old.term, new.term), [outcome])


def _interacts(whole: BranchPair, part: Subschema) -> bool:
    true = whole.terms.true
    may_overlap = whole.compiler.keywords(part.node).get(EXCLUSIVE, true) is not true
    return may_overlap or not _INTERACTING.isdisjoint(part.node)


def _breaks(item: Edit | ChildEdge) -> list[Term]:
    if isinstance(item, Edit):
        return [outcome.goal for outcome in item.outcomes if outcome.needs_witness]
    terms, child = item.child.terms, item.child
    goal = terms.all([child.sender.term, terms.negate(child.receiver.term)])
    if item.step is not wording.Wildcard.ITEM:
        return [item.embed(goal)]
    in_none = terms.atom(Op.ITEMS, ARRAY, item.position, terms.negate(goal))
    return [terms.all([item.sent, terms.negate(in_none)])]
