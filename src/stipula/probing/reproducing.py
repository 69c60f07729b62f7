"""Writes down how to bring a fault about again, as the steps of a test case."""

import json
import re
from dataclasses import dataclass

from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.faults import Fault
from stipula.probing.records import Call, Field
from stipula.probing.sending import Sender
from stipula.probing.shell import ShellWriter
from stipula.probing.steps import UNIQUE, step_of
from stipula.schema.traversal import Path
from stipula.schema.values.paths import with_part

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
        if call.version is not None:
            path, read = call.version
            etag = Field(read.reply["headers"]["etag"], "/headers/etag")
            values = with_part(values, path, f"STIPULA{self._name_of(read, etag)}CAPTURED")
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
        """Give a `curl` line for each step."""
        variables = {capture.name: capture.field.value for capture in self._captures}
        return ShellWriter(origin, sender, variables).write_lines(self.steps)


def _with_origins(calls: list[Call]) -> list[Call]:
    """Add the calls that made the records which these name, in the order of their sending."""
    needed = list(dict.fromkeys(calls))
    for call in needed:
        if call.version is not None and call.version[1] not in needed:
            needed.append(call.version[1])
        for record in call.records + call.shown:
            for earlier in [record.origin, *record.preparation]:
                if earlier is not None and earlier not in needed:
                    needed.append(earlier)
    return sorted(needed, key=lambda call: call.number)
