"""YAML 1.2 as JSON values.

Values are built from the parser's events, so that limits hold before any memory is spent, and
scalars follow the core schema alone: `on`, `1:30` and dates stay strings.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from stipula.documents.document import Document
from stipula.documents.json_parser import HALF_CHARACTER, SURROGATE, TOO_DEEP
from stipula.documents.limits import MAX_ALIAS_CHARACTERS, MAX_ALIAS_EXPANSION, MAX_NESTING
from stipula.documents.pointers import Json, from_pointer
from stipula.errors import InputError, Location

_CORE_TAG = "tag:yaml.org,2002:"
_CORE_SCHEMA: tuple[tuple[str, re.Pattern[str], Callable[[str], Json]], ...] = (
    ("null", re.compile(r"|~|null|Null|NULL"), lambda text: None),
    ("bool", re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text[0] in "tT"),
    ("int", re.compile(r"[-+]?[0-9]+"), int),
    ("int", re.compile(r"0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999}"), lambda text: int(text, 0)),
    ("float", re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"), float),
    ("float", re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"), lambda text: math.inf),
)


@dataclass
class _Node:
    value: Json
    children: dict[str, tuple[int, "_Node"]] = field(default_factory=dict)
    """Each with the line of its key or item."""
    text: str | None = None
    size: int = 1
    characters: int = 0
    height: int = 0

    def adopt(self, key: str, line: int, child: "_Node") -> None:
        self.children[key] = (line, child)
        self.size += child.size
        self.characters += len(key) + child.characters
        self.height = max(self.height, child.height + 1)


class _Builder:
    def __init__(self, stream: Iterator[Any], name: str) -> None:
        self._stream = stream
        self._name = name
        self._anchors: dict[str, _Node] = {}
        self._expanded = _Node(None)

    def document(self) -> tuple[int, _Node]:
        starts = (event for event in self._stream if isinstance(event, events.DocumentStartEvent))
        found: list[tuple[int, _Node]] = []
        for start in starts:
            event = next(self._stream)
            node = self._node(event, 0)
            if node.text == "":  # a stray `---`
                continue
            if found:
                raise self._fault(start, "a second YAML document starts here; keep one per file")
            found.append((event.start_mark.line + 1, node))
        if not found:
            raise InputError(Location(self._name), "there is no YAML here: it is empty")
        return found[0]

    def _fault(self, event: Any, reason: str) -> InputError:
        mark = event.start_mark
        return InputError(Location(self._name, mark.line + 1, mark.column + 1), reason)

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), end):
            yield event

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        tag = (event.tag or "").removeprefix(_CORE_TAG)
        if tag not in ("", "!", "str", "null", "bool", "int", "float", "map", "seq"):
            raise self._fault(event, f"the YAML tag {tag} has no meaning in JSON")
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event, tag)
        elif depth >= MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        elif isinstance(event, events.SequenceStartEvent):
            node = self._sequence(depth + 1)
        else:
            node = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> _Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            raise self._fault(event, f"the alias *{event.anchor} has no finished anchor before it")
        total = self._expanded
        total.adopt("", 0, node)
        if total.size > MAX_ALIAS_EXPANSION or total.characters > MAX_ALIAS_CHARACTERS:
            limits = f"{MAX_ALIAS_EXPANSION:,} values or {MAX_ALIAS_CHARACTERS:,} characters"
            raise self._fault(event, f"YAML aliases expand past the limit of {limits}")
        if depth + node.height > MAX_NESTING:
            raise self._fault(event, TOO_DEEP)
        return node

    def _scalar(self, event: Any, tag: str) -> _Node:
        text = event.value
        if SURROGATE.search(text):
            try:
                text = text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError as error:
                raise self._fault(event, HALF_CHARACTER) from error
        is_string = tag in ("str", "!") or (not tag and event.style)
        value = text if is_string else self._resolve(event, text, tag)
        return _Node(value, text=text, characters=len(text))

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

    def _sequence(self, depth: int) -> _Node:
        node = _Node([], height=1)
        for index, event in enumerate(self._until(events.SequenceEndEvent)):
            item = self._node(event, depth)
            node.adopt(str(index), event.start_mark.line + 1, item)
            node.value.append(item.value)
        return node

    def _mapping(self, depth: int) -> _Node:
        node = _Node({}, height=1)
        merged: list[_Node] = []
        for event in self._until(events.MappingEndEvent):
            key = self._node(event, depth).text
            if key is None:
                raise self._fault(event, "a key must be text, not a list or a mapping")
            if key in node.children:
                raise self._fault(event, f"duplicate key {key!r}")
            member = self._node(next(self._stream), depth)
            if key == "<<" and not getattr(event, "style", None):
                merged += self._merge_sources(event, member)
            else:
                node.adopt(key, event.start_mark.line + 1, member)
        for source in merged:
            for key, (line, member) in source.children.items():
                if key not in node.children:
                    node.adopt(key, line, member)
        node.value.update((key, member.value) for key, (_, member) in node.children.items())
        return node

    def _merge_sources(self, event: Any, node: _Node) -> list[_Node]:
        is_list = isinstance(node.value, list)
        sources = [item for _, item in node.children.values()] if is_list else [node]
        if not all(isinstance(source.value, dict) for source in sources):
            raise self._fault(event, "<< merges only mappings")
        return sources


def parse_yaml(text: str, name: str) -> Document:
    try:
        first_line, root = _Builder(YAML(typ="safe", pure=True).parse(text), name).document()
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        # The parser lets the last three out on a bad %YAML directive or \U escape.
        raise _syntax_error(error, text, name) from error

    def line_of(pointer: str) -> int:
        line, node = first_line, root
        for token in from_pointer(pointer):
            if token not in node.children:
                break
            line, node = node.children[token]
        return line

    return Document(name, root.value, line_of)


def _syntax_error(error: Exception, text: str, name: str) -> InputError:
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    if mark := getattr(error, "problem_mark", None):
        location = Location(name, mark.line + 1, mark.column + 1)
    else:
        location = Location(name, text.count("\n", 0, getattr(error, "position", 0)) + 1)
    return InputError(location, f"invalid YAML: {problem}")
