"""Numbers and times, as nvidia-smi writes them and as spreadsheets save them again."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

_DAY = 86_400
_ABSENT = re.compile(r"|\[.*\]|#?n/?a|not supported|nan|null|none|err!|-+", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?)\s*+(\D*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_SPACED_DIGITS = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)?\s*([ap]m)?", re.IGNORECASE)


def is_absent(cell: str) -> bool:
    return _ABSENT.fullmatch(cell) is not None


def quantity(
    cell: str, scales: Mapping[str, float], *, decimal_comma: bool, whole: bool
) -> float | None:
    """A number, times the scale of its unit. `scales[""]` is for a number that names none.

    Where commas are decimal, 11.135 in a column of `whole` numbers is eleven thousand and more.
    """
    if is_absent(cell):
        return None
    match = _NUMBER.fullmatch(_SPACED_DIGITS.sub("", cell))
    if not match:
        raise ValueError("is not a number")
    digits, unit = match[1], match[2].lower()
    if unit not in scales:
        raise ValueError("has an unknown unit")
    if not decimal_comma and _THOUSANDS.fullmatch(digits):
        digits = digits.replace(",", "")
    elif "," in digits or (decimal_comma and whole and _DOTTED_THOUSANDS.fullmatch(digits)):
        digits = digits.replace(".", "").replace(",", ".")
    try:
        return float(digits) * scales[unit]
    except ValueError:
        raise ValueError("is not a number") from None


class Clock:
    """Turns the time cells of one log into seconds.

    Only differences matter, so a date that is not in ISO order is never interpreted: the time of
    day is enough, and 01/02 need not be guessed at.
    """

    def __init__(self) -> None:
        self._last = 0.0

    def seconds(self, cell: str) -> float | None:
        """None if the cell holds no time of day."""
        clock = _CLOCK.search(cell)
        if not clock:
            return None
        try:
            moment = datetime.fromisoformat(cell.replace("/", "-"))
        except ValueError:
            return self._nearest(*_time_of_day(clock))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _nearest(self, seconds: float, period: int) -> float:
        """The moment with this time of day that lies nearest to the last, across midnight too."""
        self._last = seconds + period * round((self._last - seconds) / period)
        return self._last


def _time_of_day(clock: re.Match[str]) -> tuple[float, int]:
    """Seconds on the clock, and after how many it starts again."""
    first, second, third, decimals, half = clock.groups()
    fraction = float((decimals or "0").replace(",", "."))
    if decimals and not third:  # Excel shows a time with milliseconds as mm:ss.0
        return int(first) * 60 + int(second) + fraction, 3600
    hours = int(first) % 12 + (12 if half.lower() == "pm" else 0) if half else int(first)
    return hours * 3600 + int(second) * 60 + int(third or 0) + fraction, _DAY
