"""An old shape and the new one that stands for it, and the means to describe their edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from stipula.compare import wording
from stipula.compare.policy import Direction
from stipula.compare.walk.edits import Edit, Link, Outcome, Sentence, Side, Site, Tag, site_of
from stipula.compare.walk.shapes import Part, Shape, Slot, Spot, are_alike
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.kinds import EVERY_KIND
from stipula.schema.logic.terms import Term, Terms

if TYPE_CHECKING:
    from stipula.compare.walk.walker import Pair

T = TypeVar("T")

_BREAKING_RULES = {
    "type": ("input-type-narrowed", "output-type-widened"),
    "enum": ("input-enum-narrowed", "output-enum-widened"),
    "bound": ("input-bound-tightened", "output-bound-loosened"),
    "pattern": ("input-pattern-narrowed", "output-pattern-widened"),
    "format": ("input-format-narrowed", "output-format-widened"),
    "variant": ("input-variant-removed", "output-variant-added"),
    "overlap": ("variants-overlap", "variants-overlap"),
    "extras": ("input-extras-forbidden", "output-extras-allowed"),
    "required": ("required-property-added", "required-property-removed"),
    "constraint": ("input-constraint-narrowed", "output-constraint-widened"),
}


@dataclass(eq=False)
class Match:
    pair: "Pair"
    old: Shape
    new: Shape
    kinds: int
    scope: Term
    """The values for which the two stand for each other."""
    tag: Tag | None = None
    rivals: tuple[Shape, ...] = ()
    """Other new shapes that may have taken over a part of the old one."""
    handled: frozenset[Part] = frozenset()
    """Parts whose conditions an outer match has dealt with."""
    is_whole: bool = False

    @classmethod
    def of_slots(cls, pair: "Pair") -> "Match":
        return cls(pair, pair.old.base, pair.new.base, EVERY_KIND, pair.terms.true, is_whole=True)

    @property
    def compiler(self) -> Compiler:
        return self.pair.walker.compiler

    @property
    def terms(self) -> Terms:
        return self.pair.terms

    @property
    def direction(self) -> Direction:
        return self.pair.walker.direction

    def flow(self, old: T, new: T) -> tuple[T, T]:
        """The sender's, then the receiver's."""
        return (old, new) if self.direction == "input" else (new, old)

    @cached_property
    def sent(self) -> Term:
        sender = self.flow(self.old, self.new)[0]
        return self.terms.all([sender.term, self.terms.kind(self.kinds), self.scope])

    @cached_property
    def rejected(self) -> Term:
        return self.terms.negate(self.pair.receiver.term)

    def rule(self, family: str) -> str:
        return self.flow(*_BREAKING_RULES[family])[0]

    def breaks(self, rule: str, sentence: Sentence, demand: Term) -> Outcome:
        """The sender may send what the receiver's `demand` rejects."""
        goal = self.terms.all([self.sent, self.terms.negate(demand), self.rejected])
        return Outcome(rule, "breaking", sentence, goal, needs_witness=True)

    def eases(self, sentence: Sentence, promise: Term) -> Outcome:
        """The receiver accepts more than the sender's `promise` allows."""
        terms, receiver = self.terms, self.flow(self.old, self.new)[1]
        unsent = [terms.negate(promise), terms.negate(self.pair.sender.term)]
        goal = terms.all([receiver.term.unmarked, terms.kind(self.kinds), self.scope, *unsent])
        return Outcome(wording.SAFE_RULE[self.direction], "compatible", sentence, goal)

    def constraint_edit(
        self, family: str, aspect: str, site: Site, old: Term, new: Term, fact: Sentence
    ) -> Edit:
        """`fact` is a sentence without its full stop."""
        promise, demand = self.flow(old, new)
        consequence = wording.CONSEQUENCE[self.direction]
        breaks = self.breaks(self.rule(family), lambda name: fact(name) + consequence, demand)
        outcomes = [breaks, self.eases(lambda name: f"{fact(name)}.", promise)]
        return Edit(aspect, site, (old, new), outcomes, tag=self.tag)

    def site(self, old: Spot | None, new: Spot | None) -> Site:
        sides = [
            Side(holder, slot.parts if self.is_whole else shape.parts, _main_spot(shape, slot))
            for holder, shape, slot in (
                (old, self.old, self.pair.old),
                (new, self.new, self.pair.new),
            )
        ]
        return site_of(*sides)

    def keyword_site(
        self, old: Sequence[Part], new: Sequence[Part], keywords: Sequence[str]
    ) -> Site:
        """The first of `keywords`, in each version, that says what the other version does not."""
        said = [
            {
                repr(self.compiler.keywords(part.node).get(key, part.node[key])): (part, key)
                for part in reversed(parts)
                for key in keywords
                if key in part.node
            }
            for parts in (old, new)
        ]
        spots = [
            next((spot_of(*at) for fact, at in reversed(own.items()) if fact not in other), None)
            for own, other in (said, said[::-1])
        ]
        return self.site(*spots)

    def slots(self, roots: Callable[[Shape], list[Part]]) -> tuple[Slot, Slot]:
        slot = self.pair.walker.shapes.slot
        return (
            slot(roots(self.old), _main_spot(self.old, self.pair.old)),
            slot(roots(self.new), _main_spot(self.new, self.pair.new)),
        )

    def link(
        self,
        step: wording.Step,
        slots: tuple[Slot, Slot],
        position: str | int | Term,
        explained: tuple[str, ...] = (),
    ) -> Iterator[Link]:
        old, new = slots
        if are_alike(old.roots, new.roots):
            return
        owners = {part.spot[0] for part in (*old.roots, *new.roots)}
        owner = self.slot_site(slots).owner if len(owners) == 1 else None
        child = self.pair.walker.pair(old, new)
        yield Link(
            step, position, slots, child, self.sent, self.rejected, owner, self.tag, explained
        )

    def slot_site(self, slots: tuple[Slot, Slot]) -> Site:
        return self.site(*(slot.spot if slot.roots else None for slot in slots))


def spot_of(part: Part, keyword: str) -> Spot:
    return part.spot[0], (*part.spot[1], keyword)


def _main_spot(shape: Shape, slot: Slot) -> Spot:
    described = shape.having("properties") or shape.having("type", "enum", "const")
    return described[0].spot if described else slot.spot
