"""An old branch and the new one that stands for it, and the means to describe their edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from stipula.compare import wording
from stipula.compare.places import EditLocation, SchemaPath
from stipula.compare.policy import receiver_of, sender_of
from stipula.compare.walk.branches import (
    Keyword,
    SchemasAtPath,
    Subschema,
    UnionBranch,
    are_alike,
)
from stipula.compare.walk.edits import ChildEdge, Edit, EditOutcome, Proof, Tag
from stipula.compare.walk.pairs import SchemaPair, Versions
from stipula.compare.wording import Sentence
from stipula.contract.model import Direction
from stipula.schema.logic.kinds import EVERY_KIND, OBJECT
from stipula.schema.logic.open_objects import is_open
from stipula.schema.logic.terms import Op, Term
from stipula.stack import cached_property

_T = TypeVar("_T")


class RuleFamily(NamedTuple):
    """The rules under which one sort of edit breaks an input and an output."""

    input: str
    output: str

    def choose(self, direction: Direction) -> str:
        if direction == "input":
            return self.input
        return self.output


TYPE = RuleFamily("input-type-narrowed", "output-type-widened")
ENUM = RuleFamily("input-enum-narrowed", "output-enum-widened")
BOUND = RuleFamily("input-bound-tightened", "output-bound-loosened")
PATTERN = RuleFamily("input-pattern-narrowed", "output-pattern-widened")
FORMAT = RuleFamily("input-format-narrowed", "output-format-widened")
VARIANT = RuleFamily("input-variant-removed", "output-variant-added")
OVERLAP = RuleFamily("variants-overlap", "variants-overlap")
EXTRAS = RuleFamily("input-extras-forbidden", "output-extras-allowed")
REQUIRED = RuleFamily("required-property-added", "required-property-removed")
CONSTRAINT = RuleFamily("input-constraint-narrowed", "output-constraint-widened")

_FOR_OTHER_NAMES = ("additionalProperties", "unevaluatedProperties")


@dataclass(eq=False)
class BranchPair:
    """One branch of each version of a `SchemaPair`. A schema without a union is its only branch."""

    pair: SchemaPair
    old: UnionBranch
    new: UnionBranch
    kinds: int
    """The kinds of value for which the two branches stand for each other."""
    scope: Term
    """Among values of those kinds, the ones for which they do."""
    tag: Tag | None = None
    rivals: tuple[UnionBranch, ...] = ()
    """Other new branches that may have taken over a part of the old one."""
    handled: frozenset[Subschema] = frozenset()
    """The parts whose conditions an outer pair has dealt with."""
    is_whole: bool = False
    """Whether it stands for the whole schemas, with no branch chosen."""
    is_variant: bool = False
    """Whether it is one of several sorts of object that no tag tells apart."""

    def __post_init__(self) -> None:
        table = self.pair.table
        self.compiler = table.compiler
        self.terms = table.compiler.terms
        self.direction = table.direction
        self.settings = table.settings
        self.sender = self.choose_sender(self.old, self.new)
        self.receiver = self.choose_receiver(self.old, self.new)

    @classmethod
    def of_whole(cls, pair: SchemaPair) -> "BranchPair":
        return cls(pair, pair.old.base, pair.new.base, EVERY_KIND, pair.terms.true, is_whole=True)

    def choose_sender(self, old: _T, new: _T) -> _T:
        return sender_of(self.direction, old, new)

    def choose_receiver(self, old: _T, new: _T) -> _T:
        return receiver_of(self.direction, old, new)

    def choose_rule(self, family: RuleFamily) -> str:
        return family.choose(self.direction)

    @cached_property
    def sent(self) -> Term:
        """The values that the sender may send by this branch."""
        term = self.sender.term
        if self.is_shadowed:
            term = self.sender.lenient_term
        return self.terms.all([term, self.terms.kind(self.kinds), self.scope])

    @cached_property
    def rejected(self) -> Term:
        """The values that no branch of the receiver accepts."""
        if self.is_shadowed:
            return self.terms.negate(self.receiver.lenient_term)
        return self.terms.negate(self.pair.receiver.term)

    @cached_property
    def is_shadowed(self) -> bool:
        """Whether a `oneOf` rejects all values of the sender's branch, because others fit them too.

        By the letter no edit to such a branch matters, but real programs do send its values.
        """
        if self.settings.is_strict or not self.pair.sender.has_overlapping_branches:
            return False
        if not any(union.name == "oneOf" for union in self.sender.decided_unions):
            return False
        solve = self.pair.table.solver.solve
        return solve(self.sender.term).is_empty and not solve(self.sender.lenient_term).is_empty

    @cached_property
    def invites_other_names(self) -> bool:
        """Whether the sender is an open object that writes out `additionalProperties: true`.

        Senders are assumed to use only declared names, but such a schema invites others.
        """
        if not self.sender.parts_with(*_FOR_OTHER_NAMES):
            return False
        marks = self.sender.term.conjuncts()
        return is_open(mark.data for mark in marks if mark.op is Op.DECLARES)

    def breaking_outcome(self, rule: str, sentence: Sentence, accepted: Term) -> EditOutcome:
        """Make the outcome in which the sender may send what fails the receiver's `accepted`."""
        terms = self.terms
        refused = terms.negate(accepted)
        goal = terms.all([self.sent, refused, self.rejected])
        within_variant = None
        if self.is_variant:
            sent = [self.sender.own_marked_term, terms.kind(OBJECT), self.scope]
            within_variant = terms.all([*sent, refused, terms.negate(self.receiver.own_term)])
        return EditOutcome(rule, "breaking", sentence, goal, Proof.WITNESS, within_variant)

    def compatible_outcome(self, sentence: Sentence, promised: Term) -> EditOutcome:
        """Make the outcome in which the receiver accepts what fails the sender's `promised`."""
        terms = self.terms
        accepted = [self.receiver.term.unmarked, terms.kind(self.kinds), self.scope]
        never_sent = [terms.negate(promised), terms.negate(self.pair.sender.term)]
        goal = terms.all([*accepted, *never_sent])
        return EditOutcome(wording.SAFE_RULE[self.direction], "compatible", sentence, goal)

    def constraint_edit(
        self,
        family: RuleFamily,
        aspect: str,
        location: EditLocation,
        old: Term,
        new: Term,
        fact: Sentence,
        *,
        limits_names: bool = False,
    ) -> Edit:
        """Make the edit in which one constraint gave way to another.

        `fact` is a sentence without its full stop. `limits_names` says that the constraint is
        about the names which an object may hold.
        """
        harm = wording.end_with(fact, wording.CONSEQUENCE[self.direction])
        accepted = self.choose_receiver(old, new)
        breaks = self.breaking_outcome(self.choose_rule(family), harm, accepted)
        outcomes = [breaks]
        if limits_names and self.invites_other_names:
            proof = Proof.WITNESS_WITH_OTHER_NAMES
            outcomes.append(breaks._replace(goal=breaks.goal.unmarked, proof=proof))
        promised = self.choose_sender(old, new)
        outcomes.append(self.compatible_outcome(wording.end_with(fact, "."), promised))
        return Edit(aspect, location, (old, new), outcomes, tag=self.tag)

    def locate(self, old: SchemaPath | None, new: SchemaPath | None) -> EditLocation:
        """Place an edit. What only one version holds is given the nearest place in the other."""
        old_place = old or self._find_nearest(new, self.old, self.pair.old)
        new_place = new or self._find_nearest(old, self.new, self.pair.new)
        return EditLocation(old_place, new_place)

    def locate_keywords(self, old: Keyword | None, new: Keyword | None) -> EditLocation:
        return self.locate(old and old.path, new and new.path)

    def locate_schemas(self, versions: Versions) -> EditLocation:
        return self.locate(_written_path(versions.old), _written_path(versions.new))

    def locate_difference(
        self, old: Sequence[Subschema], new: Sequence[Subschema], names: Sequence[str]
    ) -> EditLocation:
        """Place an edit at the first of these keywords that says what the other does not."""
        old_meanings = self._index_by_meaning(old, names)
        new_meanings = self._index_by_meaning(new, names)
        lost = _last_unshared(old_meanings, new_meanings)
        gained = _last_unshared(new_meanings, old_meanings)
        return self.locate_keywords(lost, gained)

    def child_versions(self, old: Sequence[Subschema], new: Sequence[Subschema]) -> Versions:
        """Gather the subschemas that apply to one child in each version."""
        flattener = self.pair.table.flattener
        old_schemas = flattener.schemas_at(old, self._old_path)
        return Versions(old_schemas, flattener.schemas_at(new, self._new_path))

    def edge_to(
        self,
        step: wording.Step,
        versions: Versions,
        position: str | int | Term,
        explained: tuple[str, ...] = (),
    ) -> Iterator[ChildEdge]:
        """Yield the edge to a child, unless nothing was edited there or below."""
        if are_alike(versions.old.roots, versions.new.roots):
            return
        holders = {part.path.definition for part in (*versions.old.roots, *versions.new.roots)}
        owner = None
        if len(holders) == 1:
            owner = self.locate_schemas(versions).owner
        yield ChildEdge(
            step=step,
            position=position,
            versions=versions,
            child=self.pair.table.pair(versions),
            sent=self.sent,
            rejected=self.rejected,
            owner=owner,
            tag=self.tag,
            is_in_variant=self.is_variant,
            explained=explained,
        )

    @cached_property
    def _old_path(self) -> SchemaPath:
        return _main_path(self.old, self.pair.old)

    @cached_property
    def _new_path(self) -> SchemaPath:
        return _main_path(self.new, self.pair.new)

    def _find_nearest(
        self, other: SchemaPath | None, branch: UnionBranch, schemas: SchemasAtPath
    ) -> SchemaPath:
        """Take the other version's place, if this version uses the same definition here."""
        parts: Sequence[Subschema] = branch.parts
        if self.is_whole:
            parts = schemas.parts
        if other and any(part.path.definition == other.definition for part in parts):
            return other
        return _main_path(branch, schemas)

    def _index_by_meaning(
        self, parts: Sequence[Subschema], names: Sequence[str]
    ) -> dict[str, Keyword]:
        """Index keywords by their terms, the innermost first."""
        meanings = {}
        for part in reversed(parts):
            for name in names:
                if name in part.keywords:
                    meaning = self.compiler.keywords(part.keywords).get(name, part.keywords[name])
                    meanings[repr(meaning)] = Keyword(part, name)
        return meanings


def _last_unshared(own: dict[str, Keyword], other: dict[str, Keyword]) -> Keyword | None:
    for meaning, keyword in reversed(own.items()):
        if meaning not in other:
            return keyword
    return None


def _written_path(schemas: SchemasAtPath) -> SchemaPath | None:
    if schemas.roots:
        return schemas.path
    return None


def _main_path(branch: UnionBranch, schemas: SchemasAtPath) -> SchemaPath:
    """Return the place of the subschema that a reader would take for the branch's own."""
    described = branch.parts_with("properties") or branch.parts_with("type", "enum", "const")
    if described:
        return described[0].path
    return schemas.path
