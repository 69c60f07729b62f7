"""Finds a number, in exact arithmetic."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, islice
from math import gcd, lcm

from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import Exact, exact
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Limit, Op, multiples_within

_ROUND_STEPS: tuple[Exact, ...] = (1, Fraction(1, 2), Fraction(1, 4), Fraction(1, 10))
_EXACT_IN_A_FLOAT = 2**53
_TRIES_PER_STEP = 12
_UNWRITABLE = "only a number with more digits than a float holds would show a difference"


def find(search: Search, branch: Branch) -> Found:
    limits = branch.limits()
    multiples = list(branch.literals(Op.MULTIPLE))
    divisors = [atom.data for atom, is_true in multiples if is_true]
    step = reduce(_common_multiple, divisors) if divisors else None
    if step and any(step % atom.data == 0 for atom, is_true in multiples if not is_true):
        return None

    def first_among(candidates: Iterator[Exact]) -> Found:
        for number in candidates:
            search.budget.spend()
            if search.satisfies(branch, number):
                if found := _written(number):
                    return found
                search.give_up(_UNWRITABLE)
        return None

    for round_step in _round_steps(limits):
        multiple = _common_multiple(round_step, step or round_step)
        if found := first_among(islice(_multiples(limits, multiple), _TRIES_PER_STEP)):
            return found
    if step:
        return first_among(_multiples(limits, step))
    low = max((limit.bound for limit in limits if limit.sign > 0), default=None)
    high = min((limit.bound for limit in limits if limit.sign < 0), default=None)
    if low is not None and high is not None and low >= high:
        return first_among(iter([low]))
    for digits in range(2, 330):  # a true interval always has a value
        candidates = _multiples(limits, Fraction(1, 10**digits))
        if found := first_among(islice(candidates, _TRIES_PER_STEP)):
            return found
    search.give_up(_UNWRITABLE)
    return None


def _round_steps(limits: list[Limit]) -> Iterator[Exact]:
    """Validators may round a huge bound, so a value just beside it would convince nobody."""
    for limit in limits:
        if limit.bound * limit.sign > _EXACT_IN_A_FLOAT:
            yield 10 ** (len(str(abs(int(limit.bound)))) - 2)
    yield from _ROUND_STEPS


def _multiples(limits: list[Limit], step: Exact) -> Iterator[Exact]:
    """All that the limits admit, from the nearest to 1 outwards."""
    low, high = multiples_within(limits, step)
    start = 1 if high is None else min(1, high)
    start = start if low is None else max(start, low)
    for distance in count():
        factors = dict.fromkeys((start - distance, start + distance))
        within = [k for k in factors if (low is None or k >= low) and (high is None or k <= high)]
        if not within:
            return
        yield from (factor * step for factor in within)


def _common_multiple(one: Exact, other: Exact) -> Exact:
    numerator, denominator = (
        lcm(one.numerator, other.numerator),
        gcd(one.denominator, other.denominator),
    )
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def _written(number: Exact) -> Found:
    if number.denominator == 1:
        return (number.numerator,)
    if -_EXACT_IN_A_FLOAT < number < _EXACT_IN_A_FLOAT and exact(float(number)) == number:
        return (float(number),)
    return None
