"""Reads the numbers of a log, with their units, in the notation of any country.

Most numbers show their own notation. One such as 78,056 or 400.000 does not: its mark may be
decimal or may group thousands. The other numbers of the log then settle it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

_ABSENT = re.compile(
    r"|\[.*\]|#?n/?a|not supported|nan|null|none|err!|unknown error|gpu is lost|-+", re.IGNORECASE
)
_NUMBER = re.compile(r"([-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?)\s*+(\D*)")
_SPACED_DIGITS = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_OTHER_MARK = {".": ",", ",": "."}


class AmbiguousNumberError(Exception):
    """Nothing in the log tells whether a mark is decimal. Leaving out one row would not help."""


class _Quantity(NamedTuple):
    digits: str
    scale: float


@lru_cache(maxsize=4096)
def is_absent(cell: str) -> bool:
    """Tell whether a cell is empty, or says in any tool's words that there was no value."""
    return _ABSENT.fullmatch(cell) is not None


class NumberColumn:
    """Reads the cells of one column of numbers.

    `scales` converts each unit to ours, and its entry for "" is for a number that names none.
    `settle` is asked for the decimal mark when a cell could be read in two ways.
    """

    def __init__(
        self,
        title: str,
        scales: Mapping[str, float],
        highest: float,
        highest_likely: float,
        settle: Callable[[str], str],
    ) -> None:
        self.title = title
        self._scales = scales
        self._highest = highest
        self._highest_likely = highest_likely
        self._settle = settle
        self.parse = lru_cache(maxsize=4096)(self._parse)  # Most cells repeat.

    def find_decimal_mark(self, cells: Iterable[str]) -> str | None:
        """Return the decimal mark of the first of these cells that shows it, if any does."""
        for cell in cells:
            try:
                mark = self._find_own_mark(self._split(cell))
            except ValueError:
                continue
            if mark is not None:
                return mark
        return None

    def _parse(self, cell: str) -> float | None:
        if is_absent(cell):
            return None
        quantity = self._split(cell)
        mark = self._find_own_mark(quantity)
        if mark is None and _AMBIGUOUS.fullmatch(quantity.digits):
            mark = self._settle(quantity.digits)
        digits = quantity.digits
        if mark is not None:
            digits = digits.replace(_OTHER_MARK[mark], "").replace(mark, ".")
        try:
            value = float(digits) * quantity.scale
        except ValueError:
            raise ValueError(f"{self.title} is not a number") from None
        if not 0 <= value <= self._highest:
            raise ValueError(f"{self.title} is outside 0 to {self._highest:g}")
        return value

    def _split(self, cell: str) -> _Quantity:
        match = _NUMBER.fullmatch(_SPACED_DIGITS.sub("", cell))
        if not match:
            raise ValueError(f"{self.title} is not a number")
        unit = match[2].lower()
        if unit not in self._scales:
            raise ValueError(f"{self.title} has an unknown unit")
        return _Quantity(match[1], self._scales[unit])

    def _find_own_mark(self, quantity: _Quantity) -> str | None:
        """Return the decimal mark that a number shows by its form or its size, if it shows one."""
        digits = quantity.digits
        ambiguous = _AMBIGUOUS.fullmatch(digits)
        if ambiguous:
            as_thousands = int(digits.replace(ambiguous[1], "")) * quantity.scale
            if as_thousands > self._highest_likely:
                return ambiguous[1]
            return None
        grouped = _GROUPED.fullmatch(digits)
        if grouped:
            return _OTHER_MARK[grouped[1]]
        marks = [character for character in digits if character in _OTHER_MARK]
        if len(marks) == 1:
            return marks[0]
        return None


def find_mark_of_whole_numbers(digits: str, cells: list[str]) -> str | None:
    """Settle a number such as 10.240 in a column that tools fill with whole numbers.

    A writer that gives 512 without decimals would not pad another number's decimals with a zero.
    """
    has_plain_number = any(re.match(r"\d+(?![\d.,])", cell) for cell in cells)
    has_padded_number = any(re.match(r"[1-9]\d{0,2}[.,]\d\d0(?!\d)", cell) for cell in cells)
    if has_plain_number and has_padded_number:
        return get_other_mark(digits)
    return None


def get_other_mark(digits: str) -> str:
    """Return the decimal mark that holds if the mark in this ambiguous number groups thousands."""
    return _OTHER_MARK[digits[-4]]
