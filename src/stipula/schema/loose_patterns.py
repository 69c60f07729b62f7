"""Patterns that JavaScript accepts without its `u` flag, respelled for stricter engines."""

import re
from functools import lru_cache

import jsonschema_rs

_PART = re.compile(r"\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|[{}]", re.DOTALL)
_CLASS_ITEM = re.compile(r"\\.|.", re.DOTALL)
_SHORTHANDS = frozenset(rf"\{letter}" for letter in "dDsSwW")
_WHOLE_PARTS = {"[^]": r"[\s\S]", "[]": r"[^\s\S]", "{": r"\{", "}": r"\}"}


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    """`pattern`, or one that means the same and that the validators compile, or None."""
    if _compiles(pattern):
        return pattern
    respelled = _PART.sub(lambda part: _respell(part[0]), pattern)
    return respelled if _compiles(respelled) else None


def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern}, offline=True)
    except ValueError:
        return False
    return True


def _respell(part: str) -> str:
    if part in _WHOLE_PARTS or not part.startswith("["):
        return _WHOLE_PARTS.get(part, part)
    # In `[\w-.]` the dash makes no range.
    items = _CLASS_ITEM.findall(part)
    return "".join(
        r"\-" if item == "-" and _SHORTHANDS & {items[index - 1], items[index + 1]} else item
        for index, item in enumerate(items)
    )
