"""Counts, lists and values, put the same way in every format."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def first_paragraph(text: str) -> str:
    return " ".join(re.split(r"\n\s*\n", text.strip(), maxsplit=1)[0].split())


def some_of(names: Sequence[str], limit: int, show: Callable[[str], str] = str) -> str:
    """The first `limit` names, and how many more there are."""
    if len(names) <= limit + 1:
        return ", ".join(map(show, names))
    return f"{', '.join(map(show, names[:limit]))} and {len(names) - limit:,} more"


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def pretty_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
