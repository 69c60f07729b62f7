"""Finds a string: by automata where patterns are regular, and by guessing where they are not."""

from collections.abc import Iterator
from itertools import count, islice, product
from string import ascii_lowercase

from stipula.schema import formats
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.evaluator import TOO_LARGE
from stipula.schema.logic.goals import Found
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Op
from stipula.schema.regular.automaton import Automaton, State
from stipula.schema.regular.syntax import exactly, parse

LONGEST = 2**21
_GUESSES = ("ab", "aa", "ba", "abc", "0", "A", "a b", "-", " ", "a/b", "%", "[", "\n", "")


def short_words() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))


def find(search: Search, branch: Branch) -> Found:
    lengths = branch.lengths()
    if not lengths:
        return None
    if lengths.start <= LONGEST:
        plainest = "a" * max(lengths.start, 1)
        if search.satisfies(branch, plainest):
            return (plainest,)
    language = _Language(search, branch, lengths)
    text = language.member()
    if text is None or search.satisfies(branch, text):
        return None if text is None else (text,)
    for guess in language.guesses(text):
        if search.satisfies(branch, guess):
            return (guess,)
    search.give_up(language.obstacle())
    return None


class _Language:
    """The strings that meet all that is regular in a branch."""

    def __init__(self, search: Search, branch: Branch, lengths: range) -> None:
        self._search, self._branch, self._lengths = search, branch, lengths
        self._automaton = Automaton(search.budget)
        self._patterns = [(atom.data, is_true) for atom, is_true in branch.literals(Op.PATTERN)]
        regular = [self._matching(*entry) for entry in self._patterns if parse(entry[0]).is_exact]
        self._state = self._automaton.every(regular)

    def member(self) -> str | None:
        enums = [atom.data for atom, _ in self._branch.literals(Op.ENUM)]
        excluded = [text for enum in enums for text in enum if isinstance(text, str)]
        text = self._shortest(self._state)
        if text in excluded:
            accepts = self._automaton.accepts
            members = [text for text in excluded if accepts(self._state, text)]
            self._state = self._without(self._state, members)
            return self._shortest(self._state)
        return text

    def guesses(self, member: str) -> Iterator[str]:
        """Strings that may also meet the formats and the patterns that are not regular."""
        samples = [*formats.SAMPLES.values(), *_GUESSES]
        yield from samples
        for sample in samples:
            yield from (self._padded(sample), sample + member, member + sample)
            yield from ("b" + sample, sample.replace("1", "2"), sample.replace("a", "b"))
        wanted = [self._matching(pattern, True) for pattern, is_true in self._patterns if is_true]
        resembling = [self._matching(*entry) for entry in self._patterns]
        for states in (resembling, wanted):
            members = self._members(self._automaton.every([self._state, *states]))
            for text in islice(members, 12):
                yield from (text, *(guess + text for guess in _GUESSES))

    def obstacle(self) -> str:
        for pattern, _ in self._patterns:
            if not parse(pattern).is_exact:
                return (
                    f"the pattern {pattern[:80]} has a backreference, a flag or a long lookbehind"
                )
        return "formats are compared by sample values only"

    def _members(self, state: State) -> Iterator[str]:
        while (text := self._shortest(state)) is not None:
            yield text
            state = self._without(state, [text])

    def _matching(self, pattern: str, is_true: bool) -> State:
        state = self._automaton.searching(parse(pattern).tree)
        return state if is_true else self._automaton.negation(state)

    def _without(self, state: State, texts: list[str]) -> State:
        automaton = self._automaton
        listed = automaton.some([automaton.searching(exactly(text)) for text in texts])
        return automaton.every([state, automaton.negation(listed)])

    def _shortest(self, state: State) -> str | None:
        least, most = self._lengths.start, self._lengths.stop - 1
        text = self._automaton.shortest(state, min(least, 1), most)
        if text is None or len(text) >= least:
            return text
        if least > LONGEST:
            self._search.give_up(TOO_LARGE)
            return None
        for padded in (self._padded(text), text.rjust(least, text[0])):
            if self._automaton.accepts(state, padded):
                return padded
        return self._automaton.shortest(state, least, most)

    def _padded(self, text: str) -> str:
        return text.ljust(min(self._lengths.start, LONGEST), text[-1:] or "a")
