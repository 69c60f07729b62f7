"""Makes a witness look like a real call, where the solver has filled it with "a" and 1."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from stipula.compare.places import SchemaPath
from stipula.compare.walk.arrays import schemas_for_item
from stipula.compare.walk.branches import Flattener, SchemasAtPath, UnionBranch, find_keyword
from stipula.compare.walk.objects import schemas_for_name
from stipula.compare.walk.pairing import tags_of
from stipula.compare.wording import Step, Wildcard
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.kinds import identity, kind_of
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Term
from stipula.schema.values.vocabulary import suggest_numbers, suggest_texts

# The solver's value stays as it is below this depth, past this many members, and in longer texts.
_DEEPEST = 16
_MOST_MEMBERS = 200
_LONGEST_TEXT = 10_000
_PLAIN_WORDS = ("example", "some text")
_NOWHERE = SchemaPath(None)  # no finding is placed by the schemas that are gathered here


class Fault(NamedTuple):
    """The part of a witness that shows the break, and the goal that it has to go on meeting."""

    steps: tuple[Step, ...]
    goal: Term
    is_in_format: bool = False
    """Whether a format is what rejects it. Frameworks parse those leniently, "19" as a date."""


class Spot(NamedTuple):
    """A place in a value, with all that is known about what belongs there."""

    sender: SchemasAtPath
    receiver: SchemasAtPath
    name: str = ""
    """The nearest property or parameter."""
    examples: Sequence[JsonValue] = ()
    """What the examples of the values around it hold here."""
    fault: Fault | None = None
    """The fault, if it lies here or below."""
    ordinal: int = 0
    """Which of the distinct items of the nearest array this is."""
    depth: int = 0


class WitnessPolisher:
    """Replaces texts and numbers with the contract's examples, or with what their names suggest.

    Each replacement leaves both versions' verdicts on that part as they were. Constraints that
    span several parts are not looked at, so the caller has to confirm the result.
    """

    def __init__(self, solver: Solver, flattener: Flattener) -> None:
        self._solver = solver
        self._flattener = flattener
        self._polished: dict[Hashable, JsonValue] = {}
        self._members: dict[tuple[UnionBranch, str], SchemasAtPath] = {}
        self._originals: list[JsonValue] = []  # kept, so that no other value takes over an id

    def polish(self, value: JsonValue, spot: Spot) -> JsonValue:
        try:
            return self._polish(value, spot)
        except OutOfBudget:
            return value

    def _polish(self, value: JsonValue, spot: Spot) -> JsonValue:
        """Polish a part once for each spot, since witnesses share most of their parts."""
        if not _may_improve(value) or spot.depth > _DEEPEST:
            return value
        if spot.examples:
            return self._polish_anew(value, spot)
        key = (id(value), spot.sender, spot.receiver, spot.name, spot.fault, spot.ordinal)
        if key not in self._polished:
            self._polished[key] = self._polish_anew(value, spot)
            self._originals.append(value)
        return self._polished[key]

    def _polish_anew(self, value: JsonValue, spot: Spot) -> JsonValue:
        branch = self._find_branch(spot.sender, value)
        if len(self._solver.compiler.summaries.of(branch.term).values or ()) == 1:
            return value  # it is a tag or another constant
        examples = [*spot.examples, *_examples_in(branch)]
        if isinstance(value, dict):
            candidates: Iterator[JsonValue] = self._polish_object(value, spot, branch, examples)
        elif isinstance(value, list):
            candidates = self._polish_array(value, spot, branch, examples)
        else:
            candidates = self._suggest_scalars(value, spot, branch, examples)
        for candidate in candidates:
            if self._keeps_fault(candidate, spot):
                return candidate
        return value

    def _keeps_fault(self, candidate: JsonValue, spot: Spot) -> bool:
        if spot.fault is None or spot.fault.steps:
            return True
        return self._solver.check(spot.fault.goal.unmarked, candidate)

    def _polish_object(
        self, value: JsonObject, spot: Spot, branch: UnionBranch, examples: JsonArray
    ) -> Iterator[JsonObject]:
        if len(value) > _MOST_MEMBERS:
            return
        theirs = self._find_branch(spot.receiver, value)
        polished = dict(value)
        for name, member in value.items():
            if not _may_improve(member):
                continue
            inner = Spot(
                self._find_member(branch, name),
                self._find_member(theirs, name),
                name,
                [one[name] for one in examples if isinstance(one, dict) and name in one],
                _fault_below(spot.fault, name, is_listed=name in branch.properties),
                spot.ordinal,
                spot.depth + 1,
            )
            polished[name] = self._polish(member, inner)
        yield polished

    def _polish_array(
        self, value: JsonArray, spot: Spot, branch: UnionBranch, examples: JsonArray
    ) -> Iterator[JsonArray]:
        if len(value) > _MOST_MEMBERS:
            return
        theirs = self._find_branch(spot.receiver, value)
        lists = [example for example in examples if isinstance(example, list)]
        polished = []
        for index, item in enumerate(value):
            # Equal items stay equal and others stay apart, which matters to `uniqueItems`.
            ordinal = value.index(item)
            inner = Spot(
                self._flattener.schemas_at(schemas_for_item(branch, index), _NOWHERE),
                self._flattener.schemas_at(schemas_for_item(theirs, index), _NOWHERE),
                spot.name,
                [items[ordinal] for items in lists if ordinal < len(items)],
                _fault_below(spot.fault, index, is_listed=False),
                ordinal,
                spot.depth + 1,
            )
            polished.append(self._polish(item, inner))
        yield polished

    def _suggest_scalars(
        self, value: JsonValue, spot: Spot, branch: UnionBranch, examples: JsonArray
    ) -> Iterator[JsonValue]:
        holds = self._solver.check
        sent = spot.sender.term.unmarked
        accepted = spot.receiver.term.unmarked
        is_accepted = holds(accepted, value)
        candidates = [one for one in examples if kind_of(one) == kind_of(value) and one != ""]
        if spot.ordinal and not spot.examples:
            candidates = candidates[spot.ordinal :]
        for candidate in (*candidates, *_suggest_by_name(value, spot, branch)):
            if holds(sent, candidate) and holds(accepted, candidate) == is_accepted:
                yield candidate

    def _find_member(self, branch: UnionBranch, name: str) -> SchemasAtPath:
        if (branch, name) not in self._members:
            roots = schemas_for_name(branch, name)
            self._members[branch, name] = self._flattener.schemas_at(roots, _NOWHERE)
        return self._members[branch, name]

    def _find_branch(self, schemas: SchemasAtPath, value: JsonValue) -> UnionBranch:
        """Return the branch that the value takes, or comes nearest to."""
        branches = schemas.branches
        if len(branches) > 1:
            branches = [branch for branch in branches if _may_take(branch, value)]
        if len(branches) > 1:
            for branch in branches:
                if self._solver.check(branch.own_term, value):
                    return branch
        if branches:
            return branches[0]
        return schemas.base


def _may_improve(value: JsonValue) -> bool:
    return not isinstance(value, bool) and value not in (None, [], {})


def _may_take(branch: UnionBranch, value: JsonValue) -> bool:
    if not branch.term.kinds & kind_of(value):
        return False
    if isinstance(value, dict):
        for tag, labels in tags_of(branch).items():
            if tag in value and identity(value[tag]) not in labels:
                return False
    return True


def _examples_in(branch: UnionBranch) -> JsonArray:
    examples: JsonArray = []
    for part in branch.parts_with("examples", "example"):
        if isinstance(part.keywords.get("examples"), list):
            examples += part.keywords["examples"]
        if "example" in part.keywords:
            examples.append(part.keywords["example"])
    default = find_keyword(branch.parts, "default")
    if default:
        examples.append(default.value)
    return examples


def _fault_below(fault: Fault | None, key: str | int, *, is_listed: bool) -> Fault | None:
    """Return the fault as one member sees it, or None if it lies elsewhere."""
    if fault is None or not fault.steps:
        return None
    step = fault.steps[0]
    if step == key or (isinstance(step, Wildcard) and not is_listed):
        return fault._replace(steps=fault.steps[1:])
    return None


def _suggest_by_name(value: JsonValue, spot: Spot, branch: UnionBranch) -> Iterator[JsonValue]:
    """Suggest replacements for a filler. A boundary such as 51 says more than any of them."""
    if isinstance(value, str) and _is_filler(value):
        yield from _suggest_texts(len(value), spot, branch)
    elif value == 1:
        for number in suggest_numbers(spot.name, spot.ordinal):
            yield number
            yield math.ceil(number)


def _is_filler(text: str) -> bool:
    if len(text) == 1:
        return text.isascii() and text.islower()
    return 1 < len(text) <= _LONGEST_TEXT and not text.strip("a")


def _suggest_texts(length: int, spot: Spot, branch: UnionBranch) -> Iterator[str]:
    texts = list(_PLAIN_WORDS)
    if not (spot.fault and spot.fault.is_in_format):
        text_format = ""
        keyword = find_keyword(branch.parts, "format")
        if keyword:
            text_format = str(keyword.value)
        texts[:0] = suggest_texts(spot.name, text_format, spot.ordinal)
    if length == 1:
        yield from texts
        yield from ("".join(filter(str.isalpha, text.lower())) for text in texts)
    # The solver chose any other length for a reason.
    for text in texts:
        if "@" in text:
            yield text.rjust(length, text[0])
        else:
            yield (text * length)[:length]
