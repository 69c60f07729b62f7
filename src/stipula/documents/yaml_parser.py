"""YAML 1.2 as JSON values.

libyaml turns the text into events, and values are built from those here. So limits hold before any
memory is spent, and scalars follow the core schema alone: `on`, `1:30` and dates stay strings.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from stipula.documents.document import Document
from stipula.documents.json_parser import HALF_CHARACTER, SURROGATE, TOO_DEEP
from stipula.documents.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_EXPANSION, MAX_NESTING
from stipula.documents.pointers import Json, from_pointer
from stipula.errors import InputError, Location
from stipula.stack import stack_safe

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # a build from source may lack libyaml
_CORE_TAG = "tag:yaml.org,2002:"
_CORE_SCHEMA: tuple[tuple[str, re.Pattern[str], Callable[[str], Json]], ...] = (
    ("null", re.compile(r"|~|null|Null|NULL"), lambda text: None),
    ("bool", re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text[0] in "tT"),
    ("int", re.compile(r"[-+]?[0-9]+"), int),
    ("int", re.compile(r"0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}"), lambda text: int(text, 0)),
    ("float", re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"), float),
    ("float", re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"), lambda text: math.inf),
)

# Text in YAML 1.2, but line breaks or faults to both parsers, which get private-use stand-ins.
_DISGUISES = {code: 0x100000 + code for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_ORIGINALS = {disguise: code for code, disguise in _DISGUISES.items()}


class _Extent(NamedTuple):
    """How much an alias stands for."""

    values: int
    characters: int
    height: int


class _ValueBuilder:
    def __init__(self, next_event: Callable[[], Any], name: str, needs_mending: bool) -> None:
        self._next = next_event
        self._name = name
        self._needs_mending = needs_mending
        self._anchors: dict[str, tuple[Json, str | None]] = {}
        """Each value, with its text if it is a scalar."""
        self._resolved: dict[str, Json] = {}
        self._extents: dict[int, _Extent] = {}
        self._expanded_values = self._expanded_characters = 0
        self._lines: dict[int, tuple[Json, dict[str, int]]] = {}
        """By a container's id: itself, and the line of each key or item, counted from 0."""

    def document(self) -> Document:
        found: list[tuple[int, Json]] = []
        while _sort(start := self._next()) != "StreamEndEvent":
            if _sort(start) == "DocumentStartEvent":
                value = self._value(event := self._next(), 0)
                if getattr(event, "value", None) == "":  # a stray `---`
                    continue
                if found:
                    reason = "a second YAML document starts here; keep one per file"
                    raise self._fault(start, reason)
                found.append((event.start_mark.line, value))
        if not found:
            raise InputError(Location(self._name), "there is no YAML here: it is empty")
        containers = self._lines

        def line_of(pointer: str) -> int:
            line, value = found[0]
            for token in from_pointer(pointer):
                if id(value) not in containers or token not in containers[id(value)][1]:
                    break
                line = containers[id(value)][1][token]
                value = value[token if isinstance(value, dict) else int(token)]
            return line + 1

        return Document(self._name, found[0][1], line_of)

    def _fault(self, event: Any, reason: str) -> InputError:
        mark = event.start_mark
        return InputError(Location(self._name, mark.line + 1, mark.column + 1), reason)

    def _value(self, event: Any, depth: int) -> Json:
        sort, text = type(event).__name__, None
        if sort == "AliasEvent":
            return self._alias(event, depth)
        tag = self._tag(event) if event.tag else ""
        if sort == "ScalarEvent":
            value = text = self._mended(event) if self._needs_mending else event.value
            if not (tag or event.style):
                if text not in self._resolved:
                    self._resolved[text] = self._resolve(event, text, tag)
                value = self._resolved[text]
            elif tag not in ("", "str", "!"):
                value = self._resolve(event, text, tag)
        elif depth >= MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        elif sort == "MappingStartEvent":
            value = self._mapping(depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, text
        return value

    def _tag(self, event: Any) -> str:
        tag: str = event.tag.removeprefix(_CORE_TAG)
        if tag not in ("!", "str", "null", "bool", "int", "float", "map", "seq"):
            raise self._fault(event, f"the YAML tag {tag} has no meaning in JSON")
        return tag

    def _mended(self, event: Any) -> str:
        text: str = event.value.translate(_ORIGINALS)
        if not SURROGATE.search(text):
            return text
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError as error:
            raise self._fault(event, HALF_CHARACTER) from error

    def _resolve(self, event: Any, text: str, tag: str) -> Json:
        for kind, pattern, convert in _CORE_SCHEMA:
            if tag in ("", kind) and pattern.fullmatch(text):
                try:
                    value = convert(text)
                except ValueError as error:
                    raise self._fault(event, "this integer has too many digits") from error
                if isinstance(value, float) and math.isinf(value):
                    raise self._fault(event, f"{text[:40]} is not a JSON number; quote it if text")
                return value
        if tag:
            raise self._fault(event, f"{text[:40]!r} does not fit its tag !!{tag}")
        return text

    def _alias(self, event: Any, depth: int) -> Json:
        if event.anchor not in self._anchors:
            raise self._fault(event, f"the alias *{event.anchor} has no finished anchor before it")
        value, _ = self._anchors[event.anchor]
        extent = self._extent(value)
        self._expanded_values += extent.values
        self._expanded_characters += extent.characters
        is_too_many = self._expanded_values > MAX_ALIAS_EXPANSION
        if is_too_many or self._expanded_characters > MAX_ALIAS_CHARACTERS:
            limits = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS:,} characters"
            raise self._fault(event, f"YAML aliases expand past the limit of {limits}")
        if depth + extent.height > MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        return value

    def _extent(self, value: Json) -> _Extent:
        if not isinstance(value, dict | list):
            return _Extent(1, len(str(value)), 0)
        if id(value) not in self._extents:
            keys, parts = (value, value.values()) if isinstance(value, dict) else ((), value)
            inner = [self._extent(part) for part in parts]
            self._extents[id(value)] = _Extent(
                1 + sum(one.values for one in inner),
                sum(map(len, keys)) + sum(one.characters for one in inner),
                1 + max((one.height for one in inner), default=0),
            )
        return self._extents[id(value)]

    def _sequence(self, depth: int) -> list[Json]:
        items: list[Json] = []
        lines: dict[str, int] = {}
        while type(event := self._next()).__name__ != "SequenceEndEvent":
            lines[str(len(items))] = event.start_mark.line
            items.append(self._value(event, depth))
        self._lines[id(items)] = items, lines
        return items

    def _mapping(self, depth: int) -> dict[str, Json]:
        members: dict[str, Json] = {}
        lines: dict[str, int] = {}
        merged: list[Json] = []
        next_event, value_of, needs_mending = self._next, self._value, self._needs_mending
        while (sort := type(event := next_event()).__name__) != "MappingEndEvent":
            is_usual = sort == "ScalarEvent" and not (event.anchor or event.tag or needs_mending)
            key = event.value if is_usual else self._key(event, depth)
            if key in members:
                raise self._fault(event, f"duplicate key {key!r}")
            value = value_of(next_event(), depth)
            if key == "<<" and not getattr(event, "style", None):
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in merged):
                    raise self._fault(event, "<< merges only mappings")
            else:
                members[key], lines[key] = value, event.start_mark.line
        for source in merged:
            for key, line in self._lines[id(source)][1].items():
                if key not in members:
                    members[key], lines[key] = source[key], line
        self._lines[id(members)] = members, lines
        return members

    def _key(self, event: Any, depth: int) -> str:
        """As it is spelled, so that an unquoted status is text."""
        if isinstance(self._value(event, depth), dict | list):
            raise self._fault(event, "a key must be text, not a list or a mapping")
        if _sort(event) == "AliasEvent":
            return str(self._anchors[event.anchor][1])
        return self._mended(event)


def _sort(event: object) -> str:
    """The two parsers' events have the same names and fields, but no common class."""
    return type(event).__name__


@stack_safe
def parse_yaml(text: str, name: str) -> Document:
    is_disguised = any(chr(code) in text for code in _DISGUISES)
    if is_disguised:
        text = text.translate(_DISGUISES)
    try:
        return _ValueBuilder(_LOADER(text).get_event, name, is_disguised).document()
    except (yaml.YAMLError, UnicodeError):
        return _parse_slowly(text, name)


def _parse_slowly(text: str, name: str) -> Document:
    """libyaml refuses some valid YAML, such as a tab that starts a block of text."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    events = YAML(typ="safe", pure=True).parse(text)
    try:
        return _ValueBuilder(events.__next__, name, needs_mending=True).document()
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        # The parser lets the last three out on a bad %YAML directive or \U escape.
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if mark := getattr(error, "problem_mark", None):
            location = Location(name, mark.line + 1, mark.column + 1)
        else:
            location = Location(name, text.count("\n", 0, getattr(error, "position", 0)) + 1)
        raise InputError(location, f"invalid YAML: {problem}") from error
