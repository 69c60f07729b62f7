"""Values that no existing record is likely to have."""

import random
import re
import string
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from stipula.documents.json_types import JsonValue

UNLIKELY_ID = 900_000_000

_FIRST_NUMBER = 1000
_NARROW_SPANS = (997, 499, 97, 47, 7)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DAYS_AHEAD = 3650


def is_dated(value: JsonValue) -> bool:
    """Tell whether it is a day or a moment."""
    return isinstance(value, str) and _DAY.match(value) is not None


class UniqueValues:
    """Gives the same series for the same seed."""

    def __init__(self, seed: int) -> None:
        self._generator = random.Random(seed)
        self._number = _FIRST_NUMBER + self._generator.randrange(1000)

    def skip_ahead(self, state: int) -> None:
        """Leave behind the values of an earlier run. `state` should differ from run to run."""
        self._number += random.Random(state + self._number).randrange(1000, 50_000)
        self._generator.seed(self._number)

    def like(self, value: JsonValue) -> Iterator[JsonValue]:
        """Yield new values that resemble this one, so that one of them may fit its schema."""
        self._number += 1
        if isinstance(value, str):
            yield from self._texts_like(value)
        elif isinstance(value, int) and not isinstance(value, bool):
            yield UNLIKELY_ID + self._number
            yield value + self._number

    def other_than(self, value: JsonValue) -> Iterator[JsonValue]:
        """Yield what `like` does, and then numbers that fit narrow bounds but may well be taken."""
        yield from self.like(value)
        if isinstance(value, int):
            for span in _NARROW_SPANS:
                yield value + 1 + self._number % span

    def _texts_like(self, text: str) -> Iterator[str]:
        digits = str(self._number)
        letters = "".join(string.ascii_lowercase[int(digit)] for digit in digits)
        if len(text) == 36 and text.count("-") == 4:
            yield str(uuid.UUID(int=self._generator.getrandbits(128), version=4))
        elif is_dated(text):
            # It lies in the future too, as a booking or a deadline must.
            with suppress(ValueError, OverflowError):
                day = date.fromisoformat(text[:10]) + timedelta(_DAYS_AHEAD + self._number)
                yield day.isoformat() + text[10:]
        elif "@" in text:
            yield text.replace("@", f"{digits}@", 1)
        else:
            for ending in (digits, letters, letters.upper()):
                yield text + ending
                yield text[: -len(ending)] + ending[-len(text) :]
            for ending in (digits, letters, letters.upper()):
                yield text[:-2] + ending[-2:]
