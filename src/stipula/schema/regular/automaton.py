"""Deterministic automata, built as they are explored, by Brzozowski's derivatives.

A state stands for the set of ways in which the rest of a string may go on. Intersection and
complement are states too, which is what lookaheads and questions of inclusion need.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from stipula.schema.budget import Budget
from stipula.schema.regular import characters
from stipula.schema.regular.characters import Ranges
from stipula.schema.regular.syntax import (
    Anchor,
    Chain,
    Choice,
    Lookahead,
    Lookbehind,
    OneOf,
    Repeat,
    Tree,
)
from stipula.stack import stack_safe

State = int
REJECT = 0
ACCEPT = 1

_ANY = OneOf(characters.ANY)
_EDGE = ""  # the character before the start, and the one after the end


class _Then(NamedTuple):
    """Match `tree`, from `least` to `most` times, and go on as `rest`."""

    tree: Tree
    least: int
    most: int | None
    rest: State


class _Join(NamedTuple):
    absorbing: State
    """REJECT for an intersection, ACCEPT for a union."""
    parts: frozenset[State]


class _Not(NamedTuple):
    part: State


class _Cursor(NamedTuple):
    """The character that is being read, and the one before it."""

    before: str
    character: str


class _Position(NamedTuple):
    """A point in the search for a string. Strings that reach the same one go on alike."""

    state: State
    before: str
    length: int
    """It stops growing at the least length that is wanted."""


class _Move(NamedTuple):
    origin: _Position
    letter: str


class _CharacterTest(NamedTuple):
    ranges: Ranges
    looks_back: bool


class Automaton:
    """Holds the states of any number of patterns, so that they can be combined."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        # What each state stands for. REJECT and ACCEPT need no meaning.
        self._meanings: list[_Then | _Join | _Not | None] = [None, None]
        self._states: dict[_Then | _Join | _Not, State] = {}
        self._steps: dict[tuple[State, str, str], State] = {}
        self._sets: set[Ranges] = set()
        self._sets_behind: list[Ranges] = []
        self._sorts: dict[object, str] = {}

    @property
    def size(self) -> int:
        return len(self._meanings) + len(self._steps)

    def searching(self, tree: Tree) -> State:
        """Make the state of the strings in which `tree` matches somewhere."""
        for ranges, looks_back in _character_tests(tree):
            self._sets.add(ranges)
            if looks_back and ranges not in self._sets_behind:
                self._sets_behind.append(ranges)
                self._sorts.clear()
        state = self._then(tree, ACCEPT)
        first = tree
        if isinstance(tree, Chain) and tree.parts:
            first = tree.parts[0]
        if isinstance(first, Anchor) and first.symbol == "^":
            return state
        return self._state(_Then(_ANY, 0, None, state))

    def every(self, states: Iterable[State]) -> State:
        return self._join(REJECT, states)

    def some(self, states: Iterable[State]) -> State:
        return self._join(ACCEPT, states)

    def negation(self, state: State) -> State:
        meaning = self._meanings[state]
        if meaning is None:
            return _opposite(state)
        if isinstance(meaning, _Not):
            return meaning.part
        return self._state(_Not(state))

    def accepts(self, state: State, text: str) -> bool:
        before = _EDGE
        for character in text:
            if state in (REJECT, ACCEPT):  # no character leads out of these
                break
            state = self._step(state, before, character)
            before = self._sort_of(character)
        return self._step(state, before, _EDGE) == ACCEPT

    def shortest(self, start: State, least: int, most: int | None) -> str | None:
        """Find the first of the shortest accepted strings whose length is within the bounds."""
        self.budget.spend(len(self._sets) * sum(map(len, self._sets)) // 50)
        alphabet = characters.representatives(self._sets)
        first = _Position(start, _EDGE, 0)
        moves: dict[_Position, _Move] = {}
        pending = deque([(first, 0)])
        while pending:
            here, length = pending.popleft()
            if length >= least and self._step(here.state, here.before, _EDGE) == ACCEPT:
                return _spell_way(first, here, moves)
            self.budget.spend(1 + len(alphabet) // 8)
            if length == most:
                continue
            for letter in alphabet:
                following = self._step(here.state, here.before, letter)
                sort = self._sort_of(letter)
                if following == REJECT:
                    continue
                there = _Position(following, sort, min(length + 1, least))
                if there not in moves:
                    moves[there] = _Move(here, letter)
                    pending.append((there, length + 1))
        return None

    def _sort_of(self, character: str) -> str:
        """Choose a stand-in that nothing which looks back can tell from `character`."""
        if character not in self._sorts:
            traits = tuple(characters.contains(one, character) for one in self._sets_behind)
            self._sorts[character] = self._sorts.setdefault(traits, character)
        return self._sorts[character]

    def _state(self, meaning: _Then | _Join | _Not) -> State:
        if meaning not in self._states:
            self._states[meaning] = len(self._meanings)
            self._meanings.append(meaning)
        return self._states[meaning]

    def _then(self, tree: Tree, rest: State) -> State:
        if isinstance(tree, Chain):
            for part in reversed(tree.parts):
                rest = self._then(part, rest)
            return rest
        if isinstance(tree, Repeat):
            return self._repeat(tree.part, tree.least, tree.most, rest)
        return self._repeat(tree, 1, 1, rest)

    def _repeat(self, tree: Tree, least: int, most: int | None, rest: State) -> State:
        if most == 0:
            return rest
        return self._state(_Then(tree, least, most, rest))

    def _join(self, absorbing: State, states: Iterable[State]) -> State:
        parts: set[State] = set()
        for state in states:
            meaning = self._meanings[state]
            if isinstance(meaning, _Join) and meaning.absorbing == absorbing:
                parts |= meaning.parts
            elif state == absorbing:
                return absorbing
            elif meaning is not None:
                parts.add(state)
        if not parts:
            return _opposite(absorbing)
        if len(parts) == 1:
            return parts.pop()
        self.budget.spend(len(parts) // 16)
        return self._state(_Join(absorbing, frozenset(parts)))

    def _step(self, state: State, before: str, character: str) -> State:
        key = (state, before, character)
        if key not in self._steps:
            self.budget.spend()
            self._steps[key] = self._derive(state, _Cursor(before, character))
        return self._steps[key]

    @stack_safe
    def _derive(self, state: State, cursor: _Cursor) -> State:
        """Find what the rest of the string must be, after the cursor's character."""
        match self._meanings[state]:
            case _Join(absorbing, parts):
                return self._join(absorbing, [self._step(part, *cursor) for part in parts])
            case _Not(part):
                return self.negation(self._step(part, *cursor))
            case _Then() as then:
                ways = [self._enter_repeat(then, cursor)]
                passing = self._pass_repeat(then.tree, then.least, cursor)
                if passing != REJECT:
                    ways.append(self.every([passing, self._step(then.rest, *cursor)]))
                return self.some(ways)
        return state

    def _enter_repeat(self, then: _Then, cursor: _Cursor) -> State:
        tree, least, most, rest = then
        if most == 0:
            return REJECT
        if most is not None:
            most -= 1
        ways = [self._enter(tree, self._repeat(tree, max(least - 1, 0), most, rest), cursor)]
        if least > 1:
            # Rounds that match nothing count towards `least`.
            passing = self._pass(tree, cursor)
            if passing != REJECT:
                entered = self._enter(tree, self._repeat(tree, 0, most, rest), cursor)
                ways.append(self.every([passing, entered]))
        return self.some(ways)

    def _enter(self, tree: Tree, rest: State, cursor: _Cursor) -> State:
        """Find what is left when `tree` takes the character."""
        match tree:
            case OneOf(ranges) if _is_among(ranges, cursor.character):
                return rest
            case Choice(parts):
                self.budget.spend(len(parts) // 4)
                return self.some([self._enter(part, rest, cursor) for part in parts])
            case Repeat(part, least, most):
                return self._enter_repeat(_Then(part, least, most, rest), cursor)
            case Chain(parts):
                return self._enter_chain(parts, rest, cursor)
        return REJECT

    def _enter_chain(self, parts: tuple[Tree, ...], rest: State, cursor: _Cursor) -> State:
        # Any part may take the character, if all the parts before it match nothing.
        ways = []
        passing = ACCEPT
        for index, part in enumerate(parts):
            self.budget.spend(1 + len(parts) // 8)
            following = self._then(Chain(parts[index + 1 :]), rest)
            ways.append(self.every([passing, self._enter(part, following, cursor)]))
            passing = self.every([passing, self._pass(part, cursor)])
            if passing == REJECT:
                break
        return self.some(ways)

    def _pass(self, tree: Tree, cursor: _Cursor) -> State:
        """Find what the rest of the string must be for `tree` to match nothing here."""
        match tree:
            case OneOf():
                return REJECT
            case Chain(parts):
                return self.every(self._pass(part, cursor) for part in parts)
            case Choice(parts):
                return self.some(self._pass(part, cursor) for part in parts)
            case Repeat(part, least):
                return self._pass_repeat(part, least, cursor)
            case Anchor(symbol):
                return _verdict(_is_anchored(symbol, cursor))
            case Lookahead(part, is_negative):
                ahead = self._step(self._then(part, ACCEPT), *cursor)
                if is_negative:
                    return self.negation(ahead)
                return ahead
            case Lookbehind(ranges, is_negative):
                return _verdict(_is_among(ranges, cursor.before) != is_negative)
        assert_never(tree)

    def _pass_repeat(self, tree: Tree, least: int, cursor: _Cursor) -> State:
        if least == 0:
            return ACCEPT
        return self._pass(tree, cursor)


def _verdict(is_accepted: bool) -> State:
    if is_accepted:
        return ACCEPT
    return REJECT


def _opposite(state: State) -> State:
    return _verdict(state == REJECT)


def _spell_way(first: _Position, last: _Position, moves: dict[_Position, _Move]) -> str:
    letters = []
    while last != first:
        last, letter = moves[last]
        letters.append(letter)
    return "".join(reversed(letters))


def _is_among(ranges: Ranges, character: str) -> bool:
    return character != _EDGE and characters.contains(ranges, character)


def _is_anchored(symbol: str, cursor: _Cursor) -> bool:
    if symbol == "^":
        return cursor.before == _EDGE
    if symbol == "$":
        return cursor.character == _EDGE
    is_word_before = _is_among(characters.WORD, cursor.before)
    is_word_after = _is_among(characters.WORD, cursor.character)
    is_boundary = is_word_before != is_word_after
    return is_boundary == (symbol == "b")


def _character_tests(tree: Tree) -> Iterator[_CharacterTest]:
    """Yield each set of characters that the tree asks about."""
    pending = [tree]
    seen = {tree}
    while pending:
        parts: tuple[Tree, ...] = ()
        match pending.pop():
            case OneOf(ranges):
                yield _CharacterTest(ranges, looks_back=False)
            case Lookbehind(ranges):
                yield _CharacterTest(ranges, looks_back=True)
            case Anchor("b" | "B"):
                yield _CharacterTest(characters.WORD, looks_back=True)
            case Chain(members) | Choice(members):
                parts = members
            case Repeat(part) | Lookahead(part):
                parts = (part,)
        pending += set(parts) - seen
        seen.update(parts)
