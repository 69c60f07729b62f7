"""The text of generated files, in which users' text stays text."""

import json
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stipula.documents.pointers import Json

# Rules that names and text from a schema cannot keep, and those that want a newer Python than 3.11.
_NOQA = (
    "# ruff: noqa: E501, E741, E742, F401, I001, N801, RUF001, RUF002, TID252\n"
    "# ruff: noqa: RUF020, RUF022, RUF036, RUF100, UP007, UP035, UP037, UP040, UP045"
)
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.py.jinja2").render(noqa=_NOQA, **values)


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
