"""YAML 1.2 as JSON values.

libyaml turns the text into events, and values are built from those here. So limits hold before any
memory is spent, and scalars follow the core schema alone: `on`, `1:30` and dates stay strings.
"""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import yaml

from stipula.documents.document import Document
from stipula.documents.json_parser import HALF_CHARACTER, SURROGATE, TOO_DEEP
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_EXPANSION, MAX_NESTING
from stipula.documents.pointers import from_pointer, members_of
from stipula.errors import InputError, Location
from stipula.stack import stack_safe

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # a build from source may lack libyaml
_CORE_TAG = "tag:yaml.org,2002:"
_KNOWN_TAGS = ("!", "str", "null", "bool", "int", "float", "map", "seq")

# The events of the two parsers have the same names and fields, but no common class.
_Event = Any


class _ScalarForm(NamedTuple):
    """One way in which YAML's core schema spells a value that is no string."""

    tag: str
    pattern: re.Pattern[str]
    convert: Callable[[str], JsonValue]


_CORE_SCHEMA = (
    _ScalarForm("null", re.compile(r"|~|null|Null|NULL"), lambda text: None),
    _ScalarForm("bool", re.compile(r"true|True|TRUE"), lambda text: True),
    _ScalarForm("bool", re.compile(r"false|False|FALSE"), lambda text: False),
    _ScalarForm("int", re.compile(r"[-+]?[0-9]+"), int),
    _ScalarForm("int", re.compile(r"0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}"), partial(int, base=0)),
    _ScalarForm("float", re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"), float),
    # JSON has neither infinities nor NaN, so both end in the same error.
    _ScalarForm("float", re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"), lambda _: math.inf),
)

# Text in YAML 1.2, but line breaks or faults to both parsers, which get private-use stand-ins.
_DISGUISES = {code: 0x100000 + code for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_ORIGINALS = {disguise: code for code, disguise in _DISGUISES.items()}


class _Extent(NamedTuple):
    """How much an alias stands for."""

    values: int
    characters: int
    height: int


class _Anchor(NamedTuple):
    value: JsonValue
    text: str | None
    """How a scalar is spelled, which is what it stands for as a key."""


class _Lines(NamedTuple):
    """The line of each key or item of a container, counted from 0."""

    container: JsonObject | JsonArray
    """It is held so that no other object takes over its id."""
    by_key: dict[str, int]


class _ValueBuilder:
    """Builds a document's value from a parser's events."""

    def __init__(self, next_event: Callable[[], _Event], name: str, needs_mending: bool) -> None:
        """`needs_mending` says that scalars may hold stand-ins or halves of characters."""
        self._next_event = next_event
        self._name = name
        self._needs_mending = needs_mending
        self._anchors: dict[str, _Anchor] = {}
        self._plain_scalars: dict[str, JsonValue] = {}
        self._extents: dict[int, _Extent] = {}
        self._expanded_values = 0
        self._expanded_characters = 0
        self._lines: dict[int, _Lines] = {}

    def build_document(self) -> Document:
        document = None
        while True:
            start = self._next_event()
            if type(start).__name__ == "StreamEndEvent":
                break
            if type(start).__name__ != "DocumentStartEvent":
                continue
            first = self._next_event()
            value = self._build_value(first, 0)
            if getattr(first, "value", None) == "":  # a stray `---`
                continue
            if document:
                raise self._fault(start, "a second YAML document starts here; keep one per file")
            find_line = partial(_find_line, self._lines, value, first.start_mark.line)
            document = Document(self._name, value, find_line)
        if document is None:
            raise InputError(Location(self._name), "there is no YAML here: it is empty")
        return document

    def _fault(self, event: _Event, reason: str) -> InputError:
        mark = event.start_mark
        return InputError(Location(self._name, mark.line + 1, mark.column + 1), reason)

    def _build_value(self, event: _Event, depth: int) -> JsonValue:
        """Build the value that starts with `event`, and note its anchor."""
        sort = type(event).__name__
        if sort == "AliasEvent":
            return self._expand_alias(event, depth)
        tag = ""
        if event.tag:
            tag = self._read_tag(event)
        text = None
        value: JsonValue
        if sort == "ScalarEvent":
            text = event.value
            if self._needs_mending:
                text = self._mend(event)
            value = self._build_scalar(event, text, tag)
        elif depth >= MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        elif sort == "MappingStartEvent":
            value = self._build_mapping(depth + 1)
        else:
            value = self._build_sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(value, text)
        return value

    def _read_tag(self, event: _Event) -> str:
        tag: str = event.tag.removeprefix(_CORE_TAG)
        if tag not in _KNOWN_TAGS:
            raise self._fault(event, f"the YAML tag {tag} has no meaning in JSON")
        return tag

    def _mend(self, event: _Event) -> str:
        """Give a scalar's text with its real characters, and its surrogate pairs joined."""
        text: str = event.value.translate(_ORIGINALS)
        if not SURROGATE.search(text):
            return text
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError as error:
            raise self._fault(event, HALF_CHARACTER) from error

    def _build_scalar(self, event: _Event, text: str, tag: str) -> JsonValue:
        if not tag and not event.style:  # it is not quoted, and most such texts come up often
            if text not in self._plain_scalars:
                self._plain_scalars[text] = self._resolve(event, text, tag)
            return self._plain_scalars[text]
        if tag in ("", "str", "!"):
            return text
        return self._resolve(event, text, tag)

    def _resolve(self, event: _Event, text: str, tag: str) -> JsonValue:
        for form in _CORE_SCHEMA:
            if tag not in ("", form.tag) or not form.pattern.fullmatch(text):
                continue
            try:
                value = form.convert(text)
            except ValueError as error:
                raise self._fault(event, "this integer has too many digits") from error
            if isinstance(value, float) and math.isinf(value):
                raise self._fault(event, f"{text[:40]} is not a JSON number; quote it if text")
            return value
        if tag:
            raise self._fault(event, f"{text[:40]!r} does not fit its tag !!{tag}")
        return text

    def _expand_alias(self, event: _Event, depth: int) -> JsonValue:
        if event.anchor not in self._anchors:
            raise self._fault(event, f"the alias *{event.anchor} has no finished anchor before it")
        value = self._anchors[event.anchor].value
        extent = self._measure(value)
        self._expanded_values += extent.values
        self._expanded_characters += extent.characters
        is_too_many = self._expanded_values > MAX_ALIAS_EXPANSION
        if is_too_many or self._expanded_characters > MAX_ALIAS_CHARACTERS:
            limits = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS:,} characters"
            raise self._fault(event, f"YAML aliases expand past the limit of {limits}")
        if depth + extent.height > MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        return value

    def _measure(self, value: JsonValue) -> _Extent:
        if not isinstance(value, dict | list):
            return _Extent(1, len(str(value)), 0)
        if id(value) not in self._extents:
            inner = [self._measure(member) for _, member in members_of(value)]
            characters = sum(one.characters for one in inner)
            if isinstance(value, dict):
                characters += sum(map(len, value))
            self._extents[id(value)] = _Extent(
                values=1 + sum(one.values for one in inner),
                characters=characters,
                height=1 + max((one.height for one in inner), default=0),
            )
        return self._extents[id(value)]

    def _build_sequence(self, depth: int) -> JsonArray:
        items: JsonArray = []
        lines: dict[str, int] = {}
        while True:
            event = self._next_event()
            if type(event).__name__ == "SequenceEndEvent":
                break
            lines[str(len(items))] = event.start_mark.line
            items.append(self._build_value(event, depth))
        self._lines[id(items)] = _Lines(items, lines)
        return items

    def _build_mapping(self, depth: int) -> JsonObject:
        """Build a mapping from the events up to its end, with its `<<` keys merged."""
        members: JsonObject = {}
        lines: dict[str, int] = {}
        merged: list[JsonObject] = []
        while True:
            event = self._next_event()
            sort = type(event).__name__
            if sort == "MappingEndEvent":
                break
            if sort == "ScalarEvent" and not (event.anchor or event.tag or self._needs_mending):
                key = event.value
            else:
                key = self._read_unusual_key(event, depth)
            if key in members:
                raise self._fault(event, f"duplicate key {key!r}")
            value = self._build_value(self._next_event(), depth)
            if key == "<<" and not getattr(event, "style", None):
                merged += self._list_merged(event, value)
            else:
                members[key] = value
                lines[key] = event.start_mark.line
        # The mapping's own keys win, and then those of the earlier sources.
        for source in merged:
            for key, line in self._lines[id(source)].by_key.items():
                members.setdefault(key, source[key])
                lines.setdefault(key, line)
        self._lines[id(members)] = _Lines(members, lines)
        return members

    def _list_merged(self, event: _Event, value: JsonValue) -> list[JsonObject]:
        if isinstance(value, dict):
            return [value]
        if isinstance(value, list) and all(isinstance(source, dict) for source in value):
            return value
        raise self._fault(event, "<< merges only mappings")

    def _read_unusual_key(self, event: _Event, depth: int) -> str:
        """Read a key as it is spelled, so that an unquoted status is text."""
        if isinstance(self._build_value(event, depth), dict | list):
            raise self._fault(event, "a key must be text, not a list or a mapping")
        if type(event).__name__ == "AliasEvent":
            return str(self._anchors[event.anchor].text)
        return self._mend(event)


def _find_line(containers: dict[int, _Lines], value: Any, line: int, pointer: str) -> int:
    """Follow a pointer from `value`, which starts on `line`, for as long as it leads somewhere."""
    for token in from_pointer(pointer):
        lines = containers.get(id(value))
        if lines is None or token not in lines.by_key:
            break
        line = lines.by_key[token]
        if isinstance(value, list):
            value = value[int(token)]
        else:
            value = value[token]
    return line + 1


@stack_safe
def parse_yaml(text: str, name: str) -> Document:
    is_disguised = any(chr(code) in text for code in _DISGUISES)
    if is_disguised:
        text = text.translate(_DISGUISES)
    try:
        return _ValueBuilder(_LOADER(text).get_event, name, is_disguised).build_document()
    except (yaml.YAMLError, UnicodeError):
        return _parse_slowly(text, name)


def _parse_slowly(text: str, name: str) -> Document:
    """Try again with ruamel.yaml. libyaml refuses some valid YAML, such as a tab before a text."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    events = YAML(typ="safe", pure=True).parse(text)
    try:
        return _ValueBuilder(events.__next__, name, needs_mending=True).build_document()
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        # The parser lets the last three out on a bad %YAML directive or \U escape.
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        mark = getattr(error, "problem_mark", None)
        if mark:
            location = Location(name, mark.line + 1, mark.column + 1)
        else:
            location = Location(name, text.count("\n", 0, getattr(error, "position", 0)) + 1)
        raise InputError(location, f"invalid YAML: {problem}") from error
