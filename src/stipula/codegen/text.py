"""Writes the text of generated files, in which users' text stays text."""

import json
import re
import textwrap
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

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
# A quotation mark that would end a docstring: before two more, or at the end of the text.
_CLOSING_QUOTE = re.compile(r'"(?=""|"?\Z)')


def render(template: str, **values: object) -> str:
    """Fill in the template of a Python module."""
    return _TEMPLATES.get_template(f"{template}.py.jinja2").render(noqa=_NOQA, **values)


@lru_cache(maxsize=4096)
def docstring(text: str, indent: str = "") -> str:
    """Write a docstring, or nothing for no text. What cannot be printed is written as an escape."""
    lines = [_escape(line.rstrip()) for line in text.strip().splitlines()]
    if not lines:
        return ""
    body = _CLOSING_QUOTE.sub(r'\\"', "\n".join(lines))
    if len(lines) > 1:
        body = textwrap.indent(body + "\n", indent).lstrip() + indent
    return f'"""{body}"""'


def literal(value: object) -> str:
    """Write a JSON value as a Python expression."""
    if isinstance(value, dict):
        entries = [f"{literal(key)}: {literal(member)}" for key, member in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def json_literal(value: object, levels: int) -> str:
    """Write a Python string of JSON text, in which each entry of the outer `levels` has its lines.

    Such an entry's content stands on a line between its brackets. So lines that never change lie
    between any two entries, and git can merge edits to them.
    """
    text = _lay_out(value, levels).replace("'", r"\u0027")
    return f"r'''\n{text}\n'''"


def _escape(line: str) -> str:
    if line.isprintable():
        return line.replace("\\", "\\\\")
    letters = []
    for letter in line:
        if letter.isprintable() and letter != "\\":
            letters.append(letter)
        else:
            letters.append(ascii(letter)[1:-1])
    return "".join(letters)


def _lay_out(value: object, levels: int) -> str:
    if not value or not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, dict) and "$defs" in value:
        levels = max(levels, 2)  # Each definition is a schema of its own, however deep it lies.
    if levels == 0:
        text = json.dumps(value)
        return f"{text[0]}\n {text[1:-1]}\n{text[-1]}"
    if isinstance(value, list):
        items = [_lay_out(item, levels - 1) for item in value]
        return "[\n" + ",\n".join(items) + "\n]"
    entries = [f"{json.dumps(key)}: {_lay_out(part, levels - 1)}" for key, part in value.items()]
    return "{\n" + ",\n".join(entries) + "\n}"
