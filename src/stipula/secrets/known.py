"""Hides values that are known to be secret, wherever they are repeated."""

import base64
import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from stipula.documents.json_types import JsonValue

# A shorter value also turns up by chance inside other words, so it is hidden only on its own.
DISTINCTIVE_LENGTH = 8
# A logger such as Rich breaks a long line, and may put a frame or its source in the margin.
_LINE_BREAK = r"(?:[ │]*+(?:\S+:\d+ *)?\n[ │]*+)"


class Secrets:
    """Replaces secret values by placeholders, in the spellings that servers echo them in."""

    def __init__(self, placeholders: Mapping[str, str]) -> None:
        self._placeholders: dict[str, str] = {}
        self._by_spelling: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self.add(placeholders)

    def add(self, placeholders: Mapping[str, str]) -> None:
        """Hide these values too, such as a new token. A value keeps its first placeholder."""
        for value, placeholder in placeholders.items():
            if value.strip() and value not in self._placeholders:
                self._placeholders[value] = placeholder
                self._by_spelling |= dict.fromkeys(spellings(value), placeholder)
                self._pattern = None

    @property
    def is_empty(self) -> bool:
        return not self._by_spelling

    def include(self, other: "Secrets") -> None:
        self.add(other._placeholders)

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(self._placeholders | other._placeholders)

    def distinctive(self) -> "Secrets":
        """Return only those that are too long to be ordinary words or numbers of a contract."""
        given = self._placeholders
        return Secrets({value: given[value] for value in given if len(value) >= DISTINCTIVE_LENGTH})

    def hide(self, text: str) -> str:
        if self.is_empty:
            return text
        if self._pattern is None:
            longest_first = sorted(self._by_spelling, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_write_pattern, longest_first)))
        return self._pattern.sub(lambda found: self._by_spelling[found[0]], text)

    def hide_wrapped(self, text: str) -> str:
        """Hide the secrets in a program's log, where a line may end in the middle of one."""
        for value, placeholder in self.distinctive()._placeholders.items():
            text = placeholder.join(re.split(_write_wrapped_pattern(value), text))
        return text

    def hide_in(self, value: JsonValue, *, names: bool = True) -> Any:
        """Return a copy with the secrets hidden in its strings, numbers and members' `names`."""
        if self.is_empty:
            return value
        root = [value]
        pending: list[tuple[Any, str | int]] = [(root, 0)]
        while pending:
            holder, step = pending.pop()
            part = holder[step]
            if isinstance(part, dict):
                members = dict(part)
                if names:
                    members = {self.hide(name): member for name, member in part.items()}
                holder[step] = members
                pending += ((members, name) for name in members)
            elif isinstance(part, list):
                items = list(part)
                holder[step] = items
                pending += ((items, index) for index in range(len(items)))
            elif isinstance(part, str):
                holder[step] = self.hide(part)
            elif type(part) is int:
                holder[step] = self._by_spelling.get(str(part), part)
        return root[0]


def spellings(secret: str) -> set[str]:
    """Return the secret as it is, and as URLs, JSON, Python and Base64 write it."""
    found = set()
    decoded = unquote(secret).strip() or secret
    for value in {secret, secret.strip(), decoded}:
        raw = os.fsencode(value)
        found |= {value, repr(value)[1:-1]}
        found |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
        found |= {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
        found.add(base64.b64encode(raw).decode())
    return found


def _write_pattern(spelling: str) -> str:
    literal = re.escape(spelling)
    if len(spelling) >= DISTINCTIVE_LENGTH:
        return literal
    return rf"(?<![A-Za-z0-9]){literal}(?![A-Za-z0-9])"


def _write_wrapped_pattern(secret: str) -> str:
    words = [f"{_LINE_BREAK}?".join(map(re.escape, word)) for word in secret.split()]
    return rf"(?:{_LINE_BREAK}|\s+)".join(words)
