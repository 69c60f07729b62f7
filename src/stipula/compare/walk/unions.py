"""Matches the branches of two unions, and finds the edits in those that have no partner."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.walk.edits import Edit, Outcome, Site, Tag
from stipula.compare.walk.match import Match
from stipula.compare.walk.objects import knows, property_of
from stipula.compare.walk.pairing import discriminator, name_of, pair_shapes, tags_of
from stipula.compare.walk.shapes import Shape
from stipula.schema.logic.kinds import NAMES, OBJECT, each_kind
from stipula.schema.logic.terms import Op, Term, Values


def pair_up(whole: Match, kinds: int) -> tuple[list[Edit], list[Match]]:
    """Kind by kind, so that a list of types and an `anyOf` of them come to the same."""
    groups: dict[tuple[tuple[Shape, ...], ...], int] = defaultdict(int)
    for kind in each_kind(kinds):
        slots = (whole.pair.old, whole.pair.new)
        groups[tuple(tuple(s for s in slot.shapes if s.term.kinds & kind) for slot in slots)] |= (
            kind
        )
    edits, matches = list[Edit](), list[Match]()
    for (old, new), shared in groups.items():
        union = _Union(replace(whole, kinds=shared), old, new)
        edits += union.edits()
        matches += union.matches()
    return edits, matches


class _Union:
    def __init__(self, whole: Match, old: tuple[Shape, ...], new: tuple[Shape, ...]) -> None:
        self._whole, self._terms = whole, whole.terms
        self._old, self._new = old, new
        is_choice = len(old) + len(new) > 2 and whole.kinds & OBJECT
        self._tag = discriminator(old, new) if is_choice else None
        self._pairs = pair_shapes(old, new, self._tag)
        self._partners: dict[Shape, list[Shape]] = {shape: [] for shape in (*old, *new)}
        for before, after in self._pairs:
            self._partners[before].append(after)
            self._partners[after].append(before)

    def matches(self) -> Iterator[Match]:
        single = [shape for shape in self._new if not self._partners[shape]]
        for old, new in self._pairs:
            shared = {
                key: one for key, one in self._labels(old).items() if key in self._labels(new)
            }
            is_split = self._is_split(old, new)
            rivals = [*self._partners[old], *(s for s in single if not self._are_apart(old, s))]
            yield replace(
                self._whole,
                old=old,
                new=new,
                scope=self._labelled(shared) if is_split else self._terms.true,
                tag=Tag(self._tag, list(shared.values()), is_split)
                if self._tag is not None and shared
                else None,
                rivals=tuple(rivals),
                is_whole=False,
            )

    def edits(self) -> Iterator[Edit]:
        whole, terms = self._whole, self._terms
        sent, accepted = (self._leftovers(shapes) for shapes in whole.flow(self._old, self._new))
        for shape, term in sent.items():
            yield from self._loss(shape, term)
        if accepted:
            words = self._described(list(accepted))
            unsent = terms.negate(terms.any(accepted.values()))
            outcome = whole.eases(wording.about(wording.GAINED[whole.direction], words), unsent)
            site = self._site(next(iter(accepted)))
            yield Edit("variant", site, [terms.any(s.own_term for s in accepted)], [outcome])

    def _loss(self, shape: Shape, term: Term) -> Iterator[Edit]:
        whole, words = self._whole, self._described([shape])
        others = whole.flow(self._old, self._new)[1]
        # No branch may accept the value. That two do, or that a sibling keyword does not, is
        # another edit's doing.
        outcome = whole.breaks(
            whole.rule("variant"),
            wording.about(wording.LOST[whole.direction], words),
            self._terms.any([other.own_term for other in others]),
        )
        outcomes = [outcome._replace(goal=self._terms.all([term, outcome.goal]))]
        if whole.direction == "input" and whole.kinds & OBJECT:
            outcomes += self._silent_loss(shape)
        yield Edit("variant", self._site(shape), [shape.own_term], outcomes)

    def _silent_loss(self, shape: Shape) -> Iterator[Outcome]:
        """Another branch may accept a removed one's values without knowing their properties."""
        others = [other for other in self._new if not self._are_apart(shape, other)]
        lost = [name for name in shape.properties if not any(knows(o, name) for o in others)]
        if lost and others:
            match = replace(self._whole, old=shape, new=others[0], is_whole=False)
            outcome = property_of(match, lost[0]).removal().outcomes[-1]
            said = f"lost the variant that declared {wording.listed(lost, 'and')}."
            ignored = "Calls that use it still validate, but those may have no effect."
            yield outcome._replace(
                sentence=lambda name: f"{wording.opening(name)} {said} {ignored}"
            )

    def _leftovers(self, shapes: tuple[Shape, ...]) -> dict[Shape, Term]:
        """The shapes without a partner, or the part of a split one that none stands for."""
        found = {}
        for shape in shapes:
            partners = self._partners[shape]
            is_split = any(self._is_split(shape, partner) for partner in partners)
            if not partners or (is_split and self._own_labels(shape)):
                covered = self._terms.any([self._labelled(self._labels(one)) for one in partners])
                found[shape] = self._terms.all([shape.term, self._terms.negate(covered)])
        return found

    def _is_split(self, one: Shape, other: Shape) -> bool:
        return len(self._partners[one]) + len(self._partners[other]) > 2

    def _labels(self, shape: Shape) -> Values:
        return {} if self._tag is None else tags_of(shape).get(self._tag, {})

    def _own_labels(self, shape: Shape) -> Values:
        taken = {key for partner in self._partners[shape] for key in self._labels(partner)}
        return {key: label for key, label in self._labels(shape).items() if key not in taken}

    def _labelled(self, labels: Values) -> Term:
        return self._terms.atom(Op.PROPERTY, OBJECT, self._tag, self._terms.enum(labels.values()))

    def _are_apart(self, one: Shape, other: Shape) -> bool:
        labels = self._labels(one), self._labels(other)
        return all(labels) and labels[0].keys().isdisjoint(labels[1])

    def _site(self, shape: Shape) -> Site:
        spot = shape.branches[-1].spot if shape.branches else None
        return self._whole.site(*((spot, None) if shape in self._old else (None, spot)))

    def _described(self, shapes: list[Shape]) -> str:
        if all(map(self._own_labels, shapes)):
            labels = {k: one for shape in shapes for k, one in self._own_labels(shape).items()}
            return f"an object whose {self._tag} is {_words(labels)}"
        return wording.listed(dict.fromkeys(map(self._sketch, shapes)))

    def _sketch(self, shape: Shape) -> str:
        if name := name_of(shape):
            return f"the variant {name}"
        if values := self._whole.compiler.summaries.of(shape.term).values:
            return _words(values)
        if self._whole.kinds & OBJECT and (names := shape.required or shape.properties):
            return f"an object with {wording.listed(names, 'and')}"
        if shape.branches:
            return f"the variant {wording.shown(self._unpooled(shape))}"
        return "some " + wording.listed(f"{NAMES[kind]}s" for kind in each_kind(self._whole.kinds))

    def _unpooled(self, shape: Shape) -> object:
        """The simple keywords of its last branch."""
        node = shape.branches[-1].node
        said = self._whole.compiler.keywords(node) if isinstance(node, dict) else ()
        simple = (key for key in said if key in node and key != "$ref")
        return {key: "…" if isinstance(node[key], dict | list) else node[key] for key in simple}


def _words(values: Values) -> str:
    return wording.any_of(values.values())
