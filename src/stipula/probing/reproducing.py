"""Writes down how to bring a fault about again: as the steps of a test case, and for a shell."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import from_pointer, to_pointer, value_at
from stipula.probing.faults import Fault
from stipula.probing.records import Call, Field
from stipula.probing.sending import Sender
from stipula.probing.steps import LOCATION_POINTER, PLACEHOLDER, UNIQUE, step_of
from stipula.schema.traversal import Path
from stipula.schema.values.paths import with_part
from stipula.secrets.settings import VARIABLE
from stipula.serialising.styles import json_text

# This stands for a captured value while a request is written, since no encoding changes it.
_MARKER = re.compile(r"STIPULA(id\d+|unique)CAPTURED")


@dataclass(frozen=True)
class _Capture:
    name: str
    origin: Call
    field: Field


class Reproduction:
    """The calls that lead to a fault. Ids pass from each reply to the later requests by name."""

    def __init__(self, fault: Fault) -> None:
        self._calls = _with_origins([*fault.earlier_calls, fault.call])
        self._captures: list[_Capture] = []
        self.steps = [self._write_step(call) for call in self._calls]
        for capture in self._captures:
            step = self.steps[self._calls.index(capture.origin)]
            step.setdefault("capture", {})[capture.name] = capture.field.pointer

    def _write_step(self, call: Call) -> JsonObject:
        values: JsonObject = call.values
        for path, reference in call.references.items():
            origin = reference.record.origin
            if origin is not None and origin is not call and reference.field.pointer is not None:
                marker = f"STIPULA{self._name_of(origin, reference.field)}CAPTURED"
                values = with_part(values, path, marker)
        for path in call.new_names:
            values = self._make_unique(call, values, path)
        request = call.alter(call.plan.write(values))
        step = step_of(request, is_anonymous=call.is_anonymous)
        written: JsonObject = json.loads(_MARKER.sub(r"{{\1}}", json.dumps(step)))
        return written

    def _make_unique(self, call: Call, values: JsonObject, path: Path) -> JsonObject:
        """Let a name differ from run to run, unless it is a key that later steps spell out."""
        text = value_at(values, to_pointer(path))
        for other in self._calls:
            for reference in other.references.values():
                if reference.field == Field(text):
                    return values
        start, at, end = text.partition("@")
        for digits in ("", "123456"):
            if not call.plan.space.fits_at(path, start + digits + at + end):
                return values
        marked: JsonObject = with_part(values, path, f"{start}STIPULA{UNIQUE}CAPTURED{at}{end}")
        return marked

    def _name_of(self, origin: Call, field: Field) -> str:
        for capture in self._captures:
            if capture.origin is origin and capture.field == field:
                return capture.name
        self._captures.append(_Capture(f"id{len(self._captures) + 1}", origin, field))
        return self._captures[-1].name

    def shell_lines(self, origin: str, sender: Sender) -> list[str]:
        """Give a `curl` line for each step. Credentials stay the variables that they came from."""
        numbers = [one.name for one in self._captures if isinstance(one.field.value, int)]
        lines = []
        for step in self.steps:
            command = _write_curl(step, origin, sender, numbers)
            captures = step.get("capture", {})
            if step is self.steps[-1]:
                lines.append(command.replace("curl ", "curl -i ", 1))
            elif captures:
                lines.append(_write_captures(command, captures))
            else:
                lines.append(command.replace("curl ", "curl -s -o /dev/null ", 1))
        variable = f'"${{{UNIQUE}}}"'
        if len(lines) == 1:
            # The probe has deleted what it made, so the name is free for one more call.
            return [lines[0].replace(f"'{variable}'", "")]
        if any(variable in line for line in lines):
            lines.insert(0, f"{UNIQUE}=$RANDOM")
        return lines


def _with_origins(calls: list[Call]) -> list[Call]:
    """Add the calls that made the records which these name, in the order of their sending."""
    needed = list(dict.fromkeys(calls))
    for call in needed:
        for record in call.records + call.shown:
            if record.origin is not None and record.origin not in needed:
                needed.append(record.origin)
    return sorted(needed, key=lambda call: call.number)


def _write_curl(step: JsonObject, origin: str, sender: Sender, numbers: list[str]) -> str:
    is_anonymous = step.get("anonymous", False)
    url = _quote(origin + step["path"])
    if sender.secret_query and not is_anonymous:
        url += _quote_with_variables(("&" if "?" in step["path"] else "?") + sender.secret_query)
    words = ["curl"]
    if step["method"] == "HEAD":
        words.append("--head")
    elif step["method"] != "GET":
        words += ["-X", shlex.quote(step["method"])]
    words.append(url)
    for name, template in sender.headers(is_anonymous=is_anonymous).items():
        words += ["-H", _quote_with_variables(f"{name}: {template}")]
    headers = dict(step.get("headers", {}))
    body = step.get("text")
    if "body" in step:
        headers["Content-Type"] = "application/json"
        body = json_text(step["body"])
        for name in numbers:
            body = body.replace(f'"{{{{{name}}}}}"', f"{{{{{name}}}}}")
    for name, value in headers.items():
        # curl sends a header that is empty only if it ends in a semicolon.
        words += ["-H", _quote(f"{name}: {value}" if value else f"{name};")]
    if body is None:
        return " ".join(words)
    if body.isprintable():
        return " ".join([*words, "--data-raw", _quote(body)])
    # No argument can hold a NUL, and a line break would end the line.
    escaped = "".join(map(_escape_for_printf, body))
    return " ".join(["printf", _quote(escaped), "|", *words, "--data-binary", "@-"])


def _escape_for_printf(character: str) -> str:
    if character.isprintable() and character not in "%\\-":
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode())


def _write_captures(command: str, captures: Mapping[str, str]) -> str:
    (first, pointer), *others = captures.items()
    if not others and pointer.startswith("/body"):
        quiet = command.replace("curl ", "curl -s ", 1)
        return f"{first}=$({quiet} | {_write_reader(pointer)})"
    # With -i, the headers come first and the body follows an empty line.
    line = f"reply=$({command.replace('curl ', 'curl -si ', 1)} | tr -d '\\r')"
    for name, pointer in captures.items():
        reader = _write_reader(pointer)
        if pointer.startswith("/body"):
            reader = f"sed '1,/^$/d' | {reader}"
        line += f"; {name}=$(printf '%s\\n' \"$reply\" | {reader})"
    return line


def _write_reader(pointer: str) -> str:
    """Write the command that takes one value from a reply."""
    part, *steps = from_pointer(pointer)
    if part == "body":
        path = "".join(f"[{step if step.isdigit() else json.dumps(step)}]" for step in steps)
        if all(step.isidentifier() and step.isascii() for step in steps):
            path = ".".join(steps)
        return f"jq -r {shlex.quote('.' + path)}"
    reader = f"grep -i {shlex.quote(f'^{steps[0]}:')} | sed 's/^[^:]*: *//'"
    if pointer == LOCATION_POINTER:
        reader += " | sed 's|/$||; s|.*/||'"
    return reader


def _quote(text: str) -> str:
    """Quote a word for the shell, with a variable for each captured value."""
    return _splice(PLACEHOLDER.split(text))


def _quote_with_variables(template: str) -> str:
    return _splice(VARIABLE.split(template))


def _splice(pieces: list[str]) -> str:
    """The pieces are literal text and the name of a variable in turn."""
    word = ""
    for index, piece in enumerate(pieces):
        if index % 2:
            word += f'"${{{piece}}}"'
        elif piece:
            word += "'" + piece.replace("'", "'\\''") + "'"
    return word or "''"
