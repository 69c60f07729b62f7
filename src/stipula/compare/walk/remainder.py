"""The breaks at one path that no edit there, and none below it, accounts for.

The walk takes keywords one by one, which is not enough where they interact. Without this, such a
break would hide behind any other, and pass with it once that is accepted.
"""

from collections.abc import Iterator, Sequence

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import CONSTRAINT, BranchPair
from stipula.compare.walk.branches import Subschema
from stipula.compare.walk.edits import Difference, Edit, Proof
from stipula.schema.logic.compiler import EXCLUSIVE
from stipula.schema.logic.terms import Term

_INTERACTING_KEYWORDS = frozenset(
    {"if", "dependentSchemas", "patternProperties", "unevaluatedItems", "unevaluatedProperties"}
)


def find_edits(whole: BranchPair, found: Sequence[Difference]) -> Iterator[Edit]:
    old = whole.pair.old
    new = whole.pair.new
    parts = (*old.base.parts, *new.base.parts, *old.parts, *new.parts)
    if not any(_interacts(whole, part) for part in parts):
        return
    known = whole.terms.any(goal for difference in found for goal in _known_breaks(difference))
    fact = "The constraints on {}, taken together, changed"
    sentence = wording.end_with(fact.format, wording.CONSEQUENCE[whole.direction])
    outcome = whole.breaking_outcome(whole.choose_rule(CONSTRAINT), sentence, known)
    location = whole.locate_schemas(whole.pair.versions)
    yield Edit("remainder", location, (old.term, new.term), [outcome])


def _interacts(whole: BranchPair, part: Subschema) -> bool:
    if not _INTERACTING_KEYWORDS.isdisjoint(part.keywords):
        return True
    if "oneOf" not in part.keywords:
        return False
    return whole.compiler.keywords(part.keywords)[EXCLUSIVE] is not whole.terms.true


def _known_breaks(difference: Difference) -> list[Term]:
    if isinstance(difference, Edit):
        outcomes = (*difference.outcomes, *difference.excused)
        return [outcome.goal for outcome in outcomes if outcome.proof is Proof.WITNESS]
    child = difference.child
    goal = child.terms.all([child.sender.term, child.terms.negate(child.receiver.term)])
    return [difference.embed_anywhere(goal)]
