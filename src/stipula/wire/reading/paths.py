"""Finds the operation that a method and a path call.

The templates form a tree of segments, so a look-up hardly depends on the number of operations.
"""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from ...serialising.requests import TEMPLATE_VARIABLE

_Target = TypeVar("_Target")


class _Pattern(NamedTuple):
    """A segment that has variables, held as the literal texts around them.

    In `{name}.{type}`, `before` and `after` are empty and `between` holds the dot.
    """

    before: str
    between: tuple[str, ...]
    after: str

    def count_literal_characters(self) -> int:
        return len(self.before) + len("".join(self.between)) + len(self.after)

    def match(self, segment: str) -> list[str] | None:
        """Return the text of each variable, or None if the segment does not fit.

        No variable is empty, and an earlier one takes as much as it can.
        """
        if not segment.startswith(self.before) or not segment.endswith(self.after):
            return None
        rest = segment[len(self.before) : len(segment) - len(self.after)]
        values: list[str] = []
        for text in reversed(self.between):
            start = rest.rfind(text, 1, len(rest) - 1)
            if start < 0:
                return None
            values.insert(0, rest[start + len(text) :])
            rest = rest[:start]
        if not rest:
            return None
        return [rest, *values]


class _Node(Generic[_Target]):
    """A node of the tree. It stands for all the templates that start with the same segments."""

    def __init__(self) -> None:
        self.literals: dict[str, _Node[_Target]] = {}
        self.patterns: dict[_Pattern, _Node[_Target]] = {}
        """The one with the most literal text comes last."""
        self.targets: dict[str, list[tuple[_Target, list[str]]]] = {}
        """By method, each with the names of the variables on the way here."""

    def add_child(self, segment: str) -> "_Node[_Target]":
        texts = TEMPLATE_VARIABLE.split(segment)[::2]
        if len(texts) == 1:
            return self.literals.setdefault(unquote(segment), _Node())
        pattern = _Pattern(texts[0], tuple(texts[1:-1]), texts[-1])
        if pattern not in self.patterns:
            patterns = {pattern: _Node[_Target](), **self.patterns}
            in_order = sorted(patterns, key=_Pattern.count_literal_characters)
            self.patterns = {each: patterns[each] for each in in_order}
        return self.patterns[pattern]


class PathRouter(Generic[_Target]):
    """Maps path templates to targets. A concrete segment wins over a templated one.

    A path is tried below each base path of its operation, and then without one, as it arrives
    behind a proxy or in a mounted application.
    """

    def __init__(self) -> None:
        self._with_base: _Node[_Target] = _Node()
        self._without_base: _Node[_Target] = _Node()

    def add(self, method: str, template: str, base_paths: Iterable[str], target: _Target) -> None:
        # Some documents tell operations apart by a query or a fragment in the template.
        path = template.partition("?")[0].partition("#")[0]
        for base in base_paths:
            _insert(self._with_base, method, base + path, target)
        _insert(self._without_base, method, path, target)

    def find(self, method: str, path: str) -> list[tuple[_Target, dict[str, str]]]:
        """List the targets, each with the texts of its path variables, which are not yet decoded.

        There are several only where a document gives them the same path, against the specification.
        """
        for node, values in self._match(path):
            if method in node.targets:
                found = node.targets[method]
                return [(target, dict(zip(names, values, strict=True))) for target, names in found]
        return []

    def list_methods(self, path: str) -> list[str]:
        methods: set[str] = set()
        for node, _ in self._match(path):
            methods.update(node.targets)
        return sorted(methods)

    def _match(self, path: str) -> Iterator[tuple[_Node[_Target], list[str]]]:
        """Yield each node that the whole path leads to, the best first."""
        segments = path.split("/")
        # This is a stack, so what should be tried first is added last.
        pending: list[tuple[_Node[_Target], int, list[str]]] = [
            (self._without_base, 0, []),
            (self._with_base, 0, []),
        ]
        while pending:
            node, depth, values = pending.pop()
            if depth == len(segments):
                yield node, values
                continue
            segment = segments[depth]
            for pattern, child in node.patterns.items():
                matched = pattern.match(segment)
                if matched is not None:
                    pending.append((child, depth + 1, values + matched))
            literal = unquote(segment) if "%" in segment else segment
            if literal in node.literals:
                pending.append((node.literals[literal], depth + 1, values))


def _insert(root: _Node[_Target], method: str, path: str, target: _Target) -> None:
    node = root
    for segment in path.split("/"):
        node = node.add_child(segment)
    node.targets.setdefault(method, []).append((target, TEMPLATE_VARIABLE.findall(path)))
