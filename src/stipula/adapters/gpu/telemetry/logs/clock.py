"""Reads times, as NVIDIA's tools write them and as spreadsheets save them again."""

import re
from datetime import UTC, datetime

_HOUR = 3600
_DAY = 24 * _HOUR
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)?\s*([ap]m)?", re.IGNORECASE)


class Clock:
    """Turns the times of one log into seconds.

    Only differences matter, so a date that is not in ISO order is never interpreted. The time of
    day is enough, and nobody has to guess whether 01/02 lies in January.
    """

    def __init__(self) -> None:
        self._last = 0.0

    def read_seconds(self, text: str) -> float | None:
        """Return the moment that the text names, or None if it holds no time of day."""
        clock = _CLOCK.search(text)
        if not clock:
            return None
        try:
            moment = datetime.fromisoformat(text.replace("/", "-"))
        except ValueError:
            return self._read_time_of_day(clock)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def _read_time_of_day(self, clock: re.Match[str]) -> float:
        first, second, third, decimals, half_of_day = clock.groups()
        fraction = float((decimals or "0").replace(",", "."))
        if decimals and not third:
            # Excel shows a time that has milliseconds as mm:ss.0.
            return self._advance(int(first) * 60 + int(second) + fraction, _HOUR)
        hours = int(first)
        if half_of_day:
            hours %= 12
            if half_of_day.lower() == "pm":
                hours += 12
        return self._advance(hours * _HOUR + int(second) * 60 + int(third or 0) + fraction, _DAY)

    def _advance(self, seconds: float, period: int) -> float:
        """Move to the nearest moment at which a clock with this period shows these seconds."""
        periods = round((self._last - seconds) / period)
        self._last = seconds + periods * period
        return self._last
