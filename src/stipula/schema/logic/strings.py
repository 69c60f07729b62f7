"""Finds a string: by automata where patterns are regular, and by guessing where they are not."""

from collections.abc import Iterator
from itertools import count, islice, product
from string import ascii_lowercase

from stipula.schema import formats
from stipula.schema.logic.branch import Branch, Literal
from stipula.schema.logic.evaluator import TOO_LARGE
from stipula.schema.logic.goals import Found
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Op
from stipula.schema.regular.automaton import Automaton, State
from stipula.schema.regular.syntax import exactly, parse

LONGEST = 2**21
_GUESSES = ("ab", "aa", "ba", "abc", "0", "A", "a b", "-", " ", "a/b", "%", "[", "\n", "")
_MEMBERS_TO_GUESS = 12


def short_words() -> Iterator[str]:
    """Yield a, b and so on to z, then aa, ab, without end."""
    for length in count(1):
        for letters in product(ascii_lowercase, repeat=length):
            yield "".join(letters)


def find_string(search: Search, branch: Branch) -> Found | None:
    """Find a short and plain string that satisfies the atoms of a branch."""
    lengths = branch.lengths()
    if not lengths:
        return None
    if lengths.start <= LONGEST:
        plainest = "a" * max(lengths.start, 1)
        if search.satisfies(branch, plainest):
            return Found(plainest)
    language = _Language(search, branch, lengths)
    member = language.find_member()
    if member is None:
        return None
    if search.satisfies(branch, member):
        return Found(member)
    # A format, or a pattern that is not regular, is in the way.
    for guess in language.guess(member):
        if search.satisfies(branch, guess):
            return Found(guess)
    search.give_up(language.name_obstacle())
    return None


class _Language:
    """The strings that meet all that is regular in a branch."""

    def __init__(self, search: Search, branch: Branch, lengths: range) -> None:
        self._search = search
        self._branch = branch
        self._lengths = lengths
        self._automaton = Automaton(search.budget)
        self._patterns = branch.literals(Op.PATTERN)
        regular = [one for one in self._patterns if parse(one.atom.data).is_exact]
        self._state = self._automaton.every([self._state_of(one) for one in regular])

    def find_member(self) -> str | None:
        # A branch with a true enum never gets here, so these are all negated.
        excluded: list[str] = []
        for enum, _ in self._branch.literals(Op.ENUM):
            excluded += [text for text in enum.data if isinstance(text, str)]
        shortest = self._find_shortest(self._state)
        if shortest not in excluded:
            return shortest
        in_the_way = [text for text in excluded if self._automaton.accepts(self._state, text)]
        self._state = self._without(self._state, in_the_way)
        return self._find_shortest(self._state)

    def guess(self, member: str) -> Iterator[str]:
        """Yield strings that may also meet the formats and the patterns that are not regular."""
        samples = [*formats.SAMPLES.values(), *_GUESSES]
        yield from samples
        for sample in samples:
            yield from (self._pad(sample), sample + member, member + sample)
            yield from ("b" + sample, sample.replace("1", "2"), sample.replace("a", "b"))
        # The tree of a pattern that is not regular still resembles it.
        wanted = [self._state_of(pattern) for pattern in self._patterns if pattern.is_true]
        resembling = [self._state_of(pattern) for pattern in self._patterns]
        for states in (resembling, wanted):
            members = self._list_members(self._automaton.every([self._state, *states]))
            for text in islice(members, _MEMBERS_TO_GUESS):
                yield text
                for prefix in _GUESSES:
                    yield prefix + text

    def name_obstacle(self) -> str:
        for atom, _ in self._patterns:
            if not parse(atom.data).is_exact:
                shown = atom.data[:80]
                return f"the pattern {shown} has a backreference, a flag or a long lookbehind"
        return "formats are compared by sample values only"

    def _list_members(self, state: State) -> Iterator[str]:
        while True:
            text = self._find_shortest(state)
            if text is None:
                return
            yield text
            state = self._without(state, [text])

    def _state_of(self, pattern: Literal) -> State:
        state = self._automaton.searching(parse(pattern.atom.data).tree)
        if pattern.is_true:
            return state
        return self._automaton.negation(state)

    def _without(self, state: State, texts: list[str]) -> State:
        automaton = self._automaton
        listed = automaton.some([automaton.searching(exactly(text)) for text in texts])
        return automaton.every([state, automaton.negation(listed)])

    def _find_shortest(self, state: State) -> str | None:
        least = self._lengths.start
        most = self._lengths.stop - 1
        # A search for a long string is slow, and padding a short one mostly does as well.
        text = self._automaton.shortest(state, min(least, 1), most)
        if text is None or len(text) >= least:
            return text
        if least > LONGEST:
            self._search.give_up(TOO_LARGE)
            return None
        for padded in (self._pad(text), text.rjust(least, text[0])):
            if self._automaton.accepts(state, padded):
                return padded
        return self._automaton.shortest(state, least, most)

    def _pad(self, text: str) -> str:
        return text.ljust(min(self._lengths.start, LONGEST), text[-1:] or "a")
