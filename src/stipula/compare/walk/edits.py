"""What the walk finds: edits, and edges to the pairs of children."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from stipula.compare.ids import Constraint
from stipula.compare.places import EditKey, EditLocation
from stipula.compare.report import Verdict
from stipula.compare.walk.pairs import SchemaPair, Versions
from stipula.compare.wording import Sentence, Step, Wildcard
from stipula.documents.json_types import JsonValue
from stipula.schema.logic.kinds import ARRAY
from stipula.schema.logic.terms import Op, Term
from stipula.stack import cached_property


class Proof(Enum):
    """What it takes to show that an outcome applies."""

    NONE = auto()
    """The walk has established it."""
    GOAL = auto()
    """Some value meets the goal. The finding has no witness."""
    WITNESS = auto()
    """Only the sender accepts some whole value that has a part which meets the goal."""
    WITNESS_WITH_OTHER_NAMES = auto()
    """The same, for a sender that is free to use names which it does not declare."""
    WITNESS_FOR_FRAMEWORKS = auto()
    """The same, with both schemas read as frameworks read them."""


class EditOutcome(NamedTuple):
    """What an edit means, if some value satisfies `goal`."""

    rule: str
    verdict: Verdict
    sentence: Sentence
    goal: Term
    proof: Proof = Proof.GOAL
    goal_within_variant: Term | None = None
    """What the goal would be if the union had no other variants."""
    constraints: Sequence[Constraint] | None = None
    """What identifies the finding, where that is not the edit's own constraints."""
    former_rule: str | None = None
    """The rule under which earlier releases reported the edit, and teams may have accepted it."""

    @property
    def needs_witness(self) -> bool:
        return self.proof is not Proof.GOAL and self.proof is not Proof.NONE


class Tag(NamedTuple):
    """The property that tells one branch of a union from the others, with its values there."""

    name: str
    values: Sequence[JsonValue]
    is_settled: bool
    """Whether its values are spread over several branches, and were compared in pairing those."""


@dataclass(eq=False)
class Edit:
    """One difference between the two versions, with all that it may mean."""

    aspect: str
    """What was edited, such as `type` or `maximum length`."""
    location: EditLocation
    constraints: Sequence[Constraint]
    """The old and the new constraint. With the rule and the path, they identify a finding."""
    outcomes: Sequence[EditOutcome]
    """The first that applies counts."""
    steps: tuple[Step, ...] = ()
    """The way from the pair to the value concerned, for an edit to one property."""
    tag: Tag | None = None
    excused: Sequence[EditOutcome] = ()
    """The breaks that do not count, because the edit was announced."""
    is_shadowed: bool = False
    """Whether it lies in a branch that no value can take. See `BranchPair.is_shadowed`."""

    @cached_property
    def key(self) -> EditKey:
        return EditKey(self.aspect, self.steps, self.location)


@dataclass(eq=False)
class ChildEdge:
    """The step from a pair to the pair for one of its properties or items."""

    step: Step
    position: str | int | Term
    """Where a witness holds the child: a name, an index, or any name that meets a term."""
    versions: Versions
    """The child's schemas as they are written. Several spellings may lead to one `child`."""
    child: SchemaPair
    sent: Term
    """The parent values that the sender may send along this edge."""
    rejected: Term
    """The parent values that the receiver rejects."""
    owner: str | None
    """The definition in which both versions of the child are written."""
    tag: Tag | None
    is_in_variant: bool
    explained: tuple[str, ...] = ()
    """The aspects of the child that an edit of the parent accounts for."""
    is_shadowed: bool = False

    @cached_property
    def may_declare_more(self) -> bool:
        """Whether other branches here may declare more names than the child knows of."""
        return any(part.op is Op.MAY for part in self.sent.conjuncts())

    def hold(self, goal: Term) -> Term:
        """Turn a goal for the child into a goal for any value that holds such a child."""
        terms = self.child.terms
        if isinstance(self.position, Term):
            return terms.negate(terms.each(self.position, terms.negate(goal)))
        return terms.having(self.position, goal)

    def hold_anywhere(self, goal: Term) -> Term:
        """Do as `hold` does, but let an item stand at any index and not only at the first."""
        if self.step is not Wildcard.ITEM:
            return self.hold(goal)
        terms = self.child.terms
        return terms.negate(terms.atom(Op.ITEMS, ARRAY, self.position, terms.negate(goal)))

    def embed(self, goal: Term) -> Term:
        """Turn a goal for the child into a goal for the sender's value that holds it."""
        return self.child.terms.all([self.sent, self.hold(goal)])

    def embed_anywhere(self, goal: Term) -> Term:
        return self.child.terms.all([self.sent, self.hold_anywhere(goal)])


Difference = Edit | ChildEdge
