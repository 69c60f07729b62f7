import itertools
import random

import pytest
import regress

from stipula.schema.budget import Budget, OutOfBudget
from stipula.schema.patterns import is_pattern, search
from stipula.schema.regular.automaton import Automaton
from stipula.schema.regular.syntax import parse

ATOMS = ["a", "b", "-", ".", "[ab]", "[^a]", r"\d", r"\w", r"\W", r"\s", "[a-]", r"\x61"]
TEXTS = ["".join(text) for size in range(4) for text in itertools.product("ab-1\n", repeat=size)]


def random_pattern(rng, depth=3):
    def part():
        return random_pattern(rng, depth - 1)

    match rng.randrange(8) if depth else 0:
        case 0:
            return rng.choice(ATOMS)
        case 1:
            return rng.choice(["^", "$", r"\b", r"\B", "", "(?<!-)", "(?<=[a1])"])
        case 2:
            return f"(?:{part()}|{part()})"
        case 3:
            return f"({part()}){rng.choice(['*', '+', '?', '{2}', '{1,2}', '{2,}', '*?', '{0}'])}"
        case 4:
            return f"(?{rng.choice('=!')}{part()})"
    return part() + part()


def test_the_automaton_agrees_with_an_ecma_engine():
    rng = random.Random(4)
    for _ in range(250):
        pattern = rng.choice(["{}", "^{}$"]).format(random_pattern(rng))
        engine, automaton = regress.Regex(pattern, "u"), Automaton(Budget(10**6))
        assert parse(pattern).is_exact
        start = automaton.searching(parse(pattern).tree)
        matching = [text for text in TEXTS if engine.find(text)]
        assert [text for text in TEXTS if automaton.accepts(start, text)] == matching, pattern
        shortest = automaton.shortest(start, 0, None)
        assert shortest is None or engine.find(shortest), pattern
        assert not matching or len(shortest) <= len(matching[0]), pattern


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        (r"^\d$", "\u0663", False),
        (r"^\w$", "é", False),
        ("^a$", "a\n", False),
        ("^.$", "\r", False),
        ("^.$", "😀", True),
        (r"^\s$", "\ufeff", True),
        (r"^\p{Lu}\P{L}$", "É1", True),
        (r"^[\w-.]+$", "a-.", True),
        (r"^(a|b)\1$", "ab", False),
        (r"^(a|b)\1$", "bb", True),
        ("(?<!aa)b", "aab", False),
        ("(?i)a", "A", True),
        ("^(a+)+$", "a" * 5000 + "!", False),
    ],
)
def test_search(pattern, text, matches):
    assert search(pattern, text) is matches


@pytest.mark.newest  # Older engines find this match.
def test_an_engine_that_gives_up_is_not_believed():
    with pytest.raises(OutOfBudget):
        search(r"^(a+)+\1b$|c", "a" * 50 + "c")


def test_nor_is_one_that_misreads_a_flag():
    with pytest.raises(OutOfBudget):
        search("(?s:e.t)", "e\nt")


def test_is_pattern():
    assert is_pattern(r"^\_\p{L}")
    assert not is_pattern("(?i)a")
