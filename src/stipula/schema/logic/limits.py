"""The limits that a branch puts on a number or a length."""

from stipula.schema.logic.branch import Branch
from stipula.schema.logic.kinds import Exact
from stipula.schema.logic.terms import Limit, Op

_BEYOND_ANY_BUDGET = 2**60


def limits_of(branch: Branch) -> list[Limit]:
    return [
        one.data if is_true else one.data.opposite() for one, is_true in branch.literals(Op.LIMIT)
    ]


def multiples_within(limits: list[Limit], step: Exact) -> tuple[int | None, int | None]:
    """The least and the greatest whole `k` for which the limits admit `k * step`."""
    lows, highs = [], []
    for limit in limits:
        whole, rest = divmod(limit.bound, step)
        if limit.sign > 0:
            lows.append(whole + (rest > 0 or limit.is_exclusive))
        else:
            highs.append(whole - (rest == 0 and limit.is_exclusive))
    return max(lows, default=None), min(highs, default=None)


def lengths_of(branch: Branch) -> range:
    least, most = multiples_within(limits_of(branch), 1)
    start = max(least or 0, 0)
    return range(start, start + _BEYOND_ANY_BUDGET if most is None else most + 1)
