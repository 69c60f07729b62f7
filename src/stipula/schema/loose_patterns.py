"""Patterns that JavaScript accepts without its `u` flag, respelled for stricter engines."""

import re
from functools import lru_cache

import jsonschema_rs

# An escape, a bracketed class, a quantifier in braces, or a brace by itself.
_PART = re.compile(r"\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|[{}]", re.DOTALL)
_CLASS_ITEM = re.compile(r"\\.|.", re.DOTALL)
_SHORTHANDS = frozenset(rf"\{letter}" for letter in "dDsSwW")
_WHOLE_PARTS = {"[^]": r"[\s\S]", "[]": r"[^\s\S]", "{": r"\{", "}": r"\}"}


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    """Find a spelling of `pattern` that the validators compile, if there is one."""
    if _compiles(pattern):
        return pattern
    respelled = _PART.sub(lambda part: _respell(part[0]), pattern)
    if _compiles(respelled):
        return respelled
    return None


def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern}, offline=True)
    except ValueError:
        return False
    return True


def _respell(part: str) -> str:
    if part in _WHOLE_PARTS:
        return _WHOLE_PARTS[part]
    if not part.startswith("["):
        return part
    items = _CLASS_ITEM.findall(part)
    for index, item in enumerate(items):
        # In `[\w-.]` the dash makes no range.
        if item == "-" and _SHORTHANDS.intersection((items[index - 1], items[index + 1])):
            items[index] = r"\-"
    return "".join(items)
