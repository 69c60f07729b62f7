"""Spells counts, lists and values the same way in every format."""

import json
import re
from collections.abc import Callable, Sequence


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def clip(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, of which the last then is an ellipsis."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def join_words(*words: str | None, separator: str = " ") -> str:
    """Join those of `words` that are not empty."""
    return separator.join(word for word in words if word)


def first_paragraph(text: str) -> str:
    """Return the text before the first empty line, on one line."""
    paragraph = re.split(r"\n\s*\n", text.strip(), maxsplit=1)[0]
    return " ".join(paragraph.split())


def some_of(names: Sequence[str], limit: int, show: Callable[[str], str] = str) -> str:
    """List the first `limit` names, and count the others."""
    # "And 1 more" would take the room of the name that it stands for.
    if len(names) <= limit + 1:
        return ", ".join(map(show, names))
    shown = ", ".join(map(show, names[:limit]))
    return f"{shown} and {len(names) - limit:,} more"


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def pretty_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
