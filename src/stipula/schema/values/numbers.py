"""Small pieces of arithmetic on the numbers of a schema."""

import math
from fractions import Fraction

_LARGEST_EXACT_FLOAT = 2**53


def tidy_number(number: float) -> float:
    """Write 5.0 as 5, since some servers read no integer from the former."""
    if isinstance(number, float) and number.is_integer() and abs(number) < _LARGEST_EXACT_FLOAT:
        return int(number)
    return number


def multiple_within(bound: float, step: float, inward: int, *, is_exclusive: bool) -> float:
    """Give the multiple of `step` that is nearest to a bound. `inward` is 1 for a lower bound."""
    # Fractions of the written digits keep 0.3 a multiple of 0.1.
    exact_step = Fraction(repr(step))
    quotient = inward * Fraction(repr(bound)) / exact_step
    count = math.ceil(quotient)
    if is_exclusive and count == quotient:
        count += 1
    multiple = inward * count * exact_step
    if multiple.denominator == 1:
        return multiple.numerator
    return float(multiple)
