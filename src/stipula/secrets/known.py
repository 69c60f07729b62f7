"""Keeping secret values out of what we write."""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

from stipula.documents.pointers import Json

# A shorter value also turns up by chance inside other words, so it is hidden only on its own.
DISTINCTIVE_LENGTH = 8


class Secrets:
    """Replaces secret values by placeholders, in the spellings that servers echo them in."""

    def __init__(self, placeholders: Mapping[str, str]) -> None:
        self._given = {value: mark for value, mark in placeholders.items() if value.strip()}
        self._marks = {
            spelling: mark for value, mark in self._given.items() for spelling in spellings(value)
        }
        longest_first = sorted(self._marks, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_expression, longest_first)))

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(self._given | other._given)

    def distinctive(self) -> "Secrets":
        """Only those too long to be ordinary words or numbers of a contract."""
        return Secrets({v: mark for v, mark in self._given.items() if len(v) >= DISTINCTIVE_LENGTH})

    def hide(self, text: str) -> str:
        if not self._marks:
            return text
        return self._pattern.sub(lambda found: self._marks[found[0]], text)

    def hide_in(self, value: Json) -> Json:
        """`value` with secrets hidden in its strings, keys and numbers."""
        if not self._marks:
            return value
        if isinstance(value, dict):
            return {self.hide(key): self.hide_in(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self.hide_in(part) for part in value]
        if isinstance(value, str):
            return self.hide(value)
        return self._marks.get(str(value), value) if type(value) is int else value


def spellings(secret: str) -> Iterator[str]:
    for value in {secret, secret.strip(), unquote(secret).strip() or secret}:
        raw = os.fsencode(value)
        yield from (value, repr(value)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw))
        yield from (json.dumps(value, ensure_ascii=escape)[1:-1] for escape in (True, False))
        yield base64.b64encode(raw).decode()


def _expression(spelling: str) -> str:
    literal = re.escape(spelling)
    if len(spelling) >= DISTINCTIVE_LENGTH:
        return literal
    return rf"(?<![A-Za-z0-9]){literal}(?![A-Za-z0-9])"
