"""JSON Pointers (RFC 6901)."""

import re
from collections.abc import Iterable
from typing import Any

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue

_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


def escape_token(token: str) -> str:
    return token.replace("~", "~0").replace("/", "~1")


def unescape_token(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def to_pointer(parts: Iterable[str | int]) -> str:
    return "".join(["/" + escape_token(str(part)) for part in parts])


def from_pointer(pointer: str) -> tuple[str, ...]:
    tokens = pointer.split("/")[1:]
    if "~" in pointer:
        return tuple(map(unescape_token, tokens))
    return tuple(tokens)


def members_of(container: JsonObject | JsonArray) -> Iterable[tuple[str | int, Any]]:
    """Pair each member of an object with its name, or each item of an array with its index."""
    if isinstance(container, dict):
        return container.items()
    return enumerate(container)


def value_at(value: JsonValue, pointer: str) -> Any:
    """Find the part of `value` that `pointer` names. Raise `LookupError` if there is none."""
    if pointer and not pointer.startswith("/"):
        raise KeyError(pointer)
    for token in from_pointer(pointer):
        if isinstance(value, dict):
            value = value[token]
        elif isinstance(value, list) and _INDEX.fullmatch(token):
            value = value[int(token)]
        else:
            raise KeyError(token)
    return value
