"""Users' text inside generated code, where it stays text."""

import json
import re
import textwrap
from collections.abc import Mapping

from stipula.documents.pointers import Json


def docstring(text: str, indent: str = "") -> str:
    """Empty for no text. Control, direction and surrogate characters are written as escapes."""
    lines = ["".join(map(_escaped, line.rstrip())) for line in text.strip().splitlines()]
    body = re.sub(r'"(?=""|"?\Z)', r'\\"', "\n".join(lines))
    if len(lines) > 1:
        body = textwrap.indent(body + "\n", indent).lstrip() + indent
    return f'"""{body}"""' if body else ""


def _escaped(letter: str) -> str:
    return letter if letter.isprintable() and letter != "\\" else ascii(letter)[1:-1]


def literal(value: Json) -> str:
    """A JSON value as a Python expression."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def json_literal(value: Json, levels: int) -> str:
    """A Python string of JSON text. The outer `levels` get a line per entry, for small diffs."""
    return "r'''\n" + _laid_out(value, levels).replace("'", r"\u0027") + "\n'''"


def _laid_out(value: Json, levels: int) -> str:
    if levels and value and isinstance(value, Mapping):
        entries = (f"{json.dumps(k)}: {_laid_out(v, levels - 1)}" for k, v in value.items())
        return "{\n" + ",\n".join(entries) + "\n}"
    if levels and value and isinstance(value, list):
        return "[\n" + ",\n".join(_laid_out(item, levels - 1) for item in value) + "\n]"
    return json.dumps(value)
