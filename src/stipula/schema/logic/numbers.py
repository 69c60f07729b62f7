"""Finds a number, in exact arithmetic."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count, islice
from math import gcd, lcm

from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import Exact, exact
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Limit, Op, multiples_within

_ROUND_STEPS: tuple[Exact, ...] = (1, Fraction(1, 2), Fraction(1, 4), Fraction(1, 10))
_EXACT_IN_A_FLOAT = 2**53
_DIGITS_OF_THE_SMALLEST_FLOAT = 330
_TRIES_PER_STEP = 12
_UNWRITABLE = "only a number with more digits than a float holds would show a difference"


def find_number(search: Search, branch: Branch) -> Found | None:
    """Find a number that satisfies the atoms of a branch, and that is as round as can be."""
    limits = branch.limits()
    step = None
    for atom in branch.true_atoms(Op.MULTIPLE):
        step = _common_multiple(atom.data, step or atom.data)
    for atom, is_true in branch.literals(Op.MULTIPLE):
        if step and not is_true and step % atom.data == 0:
            return None  # each multiple of `step` is one of the forbidden divisor too
    found = _first_fitting(search, branch, _round_numbers(limits, step))
    if found:
        return found
    if step:
        return _first_fitting(search, branch, _multiples(limits, step))
    low = max((limit.bound for limit in limits if limit.sign > 0), default=None)
    high = min((limit.bound for limit in limits if limit.sign < 0), default=None)
    if low is not None and high is not None and low >= high:
        return _first_fitting(search, branch, [low])
    found = _first_fitting(search, branch, _ever_longer_decimals(limits))
    if found is None:  # a true interval always has a value
        search.give_up(_UNWRITABLE)
    return found


def _first_fitting(search: Search, branch: Branch, candidates: Iterable[Exact]) -> Found | None:
    for number in candidates:
        search.budget.spend()
        if search.satisfies(branch, number):
            found = _as_json(number)
            if found:
                return found
            search.give_up(_UNWRITABLE)
    return None


def _round_numbers(limits: list[Limit], step: Exact | None) -> Iterator[Exact]:
    round_steps: list[Exact] = []
    for limit in limits:
        # Validators may round a huge bound, so a value just beside it would convince nobody.
        if limit.bound * limit.sign > _EXACT_IN_A_FLOAT:
            digits = len(str(abs(int(limit.bound))))
            round_steps.append(10 ** (digits - 2))
    for round_step in (*round_steps, *_ROUND_STEPS):
        multiple = _common_multiple(round_step, step or round_step)
        yield from islice(_multiples(limits, multiple), _TRIES_PER_STEP)


def _ever_longer_decimals(limits: list[Limit]) -> Iterator[Exact]:
    for digits in range(2, _DIGITS_OF_THE_SMALLEST_FLOAT):
        yield from islice(_multiples(limits, Fraction(1, 10**digits)), _TRIES_PER_STEP)


def _multiples(limits: list[Limit], step: Exact) -> Iterator[Exact]:
    """Yield all the multiples that the limits admit, from the nearest to `step` outwards."""
    low, high = multiples_within(limits, step)

    def is_admitted(factor: int) -> bool:
        return (low is None or factor >= low) and (high is None or factor <= high)

    start = 1
    if high is not None:
        start = min(start, high)
    if low is not None:
        start = max(start, low)
    for distance in count():
        both_ways = dict.fromkeys((start - distance, start + distance))
        factors = [factor for factor in both_ways if is_admitted(factor)]
        if not factors:
            return
        for factor in factors:
            yield factor * step


def _common_multiple(one: Exact, other: Exact) -> Exact:
    numerator = lcm(one.numerator, other.numerator)
    denominator = gcd(one.denominator, other.denominator)
    if denominator == 1:
        return numerator
    return Fraction(numerator, denominator)


def _as_json(number: Exact) -> Found | None:
    """Write a number as an integer or a float, if one of them holds it exactly."""
    if number.denominator == 1:
        return Found(number.numerator)
    if -_EXACT_IN_A_FLOAT < number < _EXACT_IN_A_FLOAT and exact(float(number)) == number:
        return Found(float(number))
    return None
