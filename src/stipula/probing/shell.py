"""Writes the steps of a test case as `curl` lines. All text from the service stays quoted."""

import json
import re
import shlex
from collections.abc import Container, Mapping, Sequence

from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import from_pointer
from stipula.probing.sending import Sender
from stipula.probing.steps import LOCATION_POINTER, PLACEHOLDER, UNIQUE, query_separator
from stipula.secrets.settings import VARIABLE
from stipula.serialising.styles import json_text
from stipula.wire.curl import choose_method, join_command, quote_literal, spell_header


class ShellWriter:
    """Credentials stay the variables that they came from, and captured ids become variables."""

    def __init__(self, origin: str, sender: Sender, captured: Mapping[str, str | int]) -> None:
        """`captured` has the value that each name had in the probe, which shows its type."""
        self._origin = origin
        self._sender = sender
        self._captured = captured

    def write_lines(self, steps: Sequence[JsonObject]) -> list[str]:
        *setup, last = steps
        lines = [self._write_setup(step) for step in setup]
        lines.append(self._write_curl(last, "-i"))
        variable = f'"${{{UNIQUE}}}"'
        if not setup:
            # The probe has deleted what it made, so the name is free for one more call.
            return [lines[0].replace(f"'{variable}'", "")]
        if any(variable in line for line in lines):
            lines.insert(0, f"{UNIQUE}=$RANDOM")
        return lines

    def _write_setup(self, step: JsonObject) -> str:
        captures = step.get("capture", {})
        if not captures:
            return self._write_curl(step, "-s -o /dev/null")
        name, pointer = next(iter(captures.items()))
        if len(captures) == 1 and pointer.startswith("/body"):
            return f"{name}=$({self._write_curl(step, '-s')} | {_write_reader(pointer)})"
        # With -i, the headers come first, and the body follows an empty line.
        line = f"reply=$({self._write_curl(step, '-si')} | tr -d '\\r')"
        for name, pointer in captures.items():
            reader = _write_reader(pointer)
            if pointer.startswith("/body"):
                reader = f"sed '1,/^$/d' | {reader}"
            line += f"; {name}=$(printf '%s\\n' \"$reply\" | {reader})"
        return line

    def _write_curl(self, step: JsonObject, flags: str) -> str:
        words = ["curl", flags, *choose_method(step["method"]), self._write_url(step)]
        for header in self._write_headers(step):
            words += ["-H", header]
        return join_command(words, self._write_body(step), quote=self._quote)

    def _write_url(self, step: JsonObject) -> str:
        url = self._quote(self._origin + step["path"])
        if self._sender.secret_query and not step.get("anonymous"):
            url += self._quote_credential(query_separator(step["path"]) + self._sender.shown_query)
        return url

    def _write_headers(self, step: JsonObject) -> list[str]:
        configured = self._sender.headers(is_anonymous=step.get("anonymous", False))
        words = [self._quote_credential(f"{name}: {text}") for name, text in configured.items()]
        for name, value in step.get("headers", {}).items():
            words.append(self._quote(spell_header(name, value)))
        if "body" in step:
            words.append(self._quote("Content-Type: application/json"))
        return words

    def _write_body(self, step: JsonObject) -> str | None:
        if "body" not in step:
            return step.get("text")
        body = json_text(step["body"])
        for name, value in self._captured.items():
            placeholder = "{{" + name + "}}"
            if isinstance(value, int):
                body = body.replace(f'"{placeholder}"', placeholder)
        return body

    def _quote(self, text: str) -> str:
        return _quote_around(text, PLACEHOLDER, {*self._captured, UNIQUE})

    def _quote_credential(self, template: str) -> str:
        return _quote_around(template, VARIABLE, VARIABLE.findall(template))


def _quote_around(text: str, pattern: re.Pattern[str], names: Container[str]) -> str:
    """Quote one word for the shell, with a variable wherever the pattern finds one of the names."""
    word = ""
    position = 0
    for found in pattern.finditer(text):
        if found[1] in names:
            word += quote_literal(text[position : found.start()]) + f'"${{{found[1]}}}"'
            position = found.end()
    return word + quote_literal(text[position:]) or "''"


def _write_reader(pointer: str) -> str:
    """Write the command that takes one value from a reply."""
    part, *steps = from_pointer(pointer)
    if part == "body":
        return f"jq -r {shlex.quote(_write_jq_path(steps))}"
    reader = f"grep -i {shlex.quote(f'^{steps[0]}:')} | sed 's/^[^:]*: *//'"
    if pointer == LOCATION_POINTER:
        reader += " | sed 's|/$||; s|.*/||'"
    return reader


def _write_jq_path(steps: Sequence[str]) -> str:
    if all(step.isidentifier() and step.isascii() for step in steps):
        return "." + ".".join(steps)
    path = "."
    for step in steps:
        if step.isdigit():
            path += f"[{step}]"
        else:
            path += f"[{json.dumps(step)}]"
    return path
