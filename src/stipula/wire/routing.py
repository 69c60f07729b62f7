"""Finds the operation that a method and a URL call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from stipula.contract.http import TEMPLATE_VARIABLE, UNKNOWN_METHOD, Operation, operations_of
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract

_PATH = re.compile(r"(?:[a-zA-Z][\w+.-]*://[^/?#]*)?([^?#]*)")


@dataclass
class _Segment:
    literals: dict[str, "_Segment"] = field(default_factory=dict)
    templates: dict[tuple[str, ...], "_Segment"] = field(default_factory=dict)
    """By the texts around their variables; the one with most such text first."""
    operations: dict[str, tuple[Operation, list[str]]] = field(default_factory=dict)
    """By method, each with the names of the variables on the way here."""

    def add(self, operation: Operation, template: str) -> None:
        node = self
        for segment in template.split("/"):
            texts = tuple(TEMPLATE_VARIABLE.split(segment)[::2])
            if len(texts) == 1:
                node = node.literals.setdefault(unquote(segment), _Segment())
                continue
            if texts not in node.templates:
                entries = [*node.templates.items(), (texts, _Segment())]
                node.templates = dict(sorted(entries, key=lambda one: -len("".join(one[0]))))
            node = node.templates[texts]
        names = TEMPLATE_VARIABLE.findall(template)
        node.operations.setdefault(operation.method, (operation, names))

    def matches(
        self, segments: list[str], values: list[str]
    ) -> Iterator[tuple["_Segment", list[str]]]:
        if not segments:
            yield self, values
            return
        if literal := self.literals.get(unquote(segments[0])):
            yield from literal.matches(segments[1:], values)
        for texts, child in self.templates.items():
            if found := _variables(segments[0], texts):
                yield from child.matches(segments[1:], values + found)


def _variables(segment: str, texts: tuple[str, ...]) -> list[str] | None:
    """Earlier variables take all they can, as in `{base}...{head}` or `{name}.{extension}`."""
    first, *between, last = texts
    if not segment.startswith(first) or not (rest := segment[len(first) :]).endswith(last):
        return None
    rest, values = rest[: len(rest) - len(last)], list[str]()
    for text in reversed(between):
        start = rest.rfind(text, 1, len(rest) - 1)
        if start < 0:
            return None
        rest, values = rest[:start], [rest[start + len(text) :], *values]
    return [rest, *values] if rest else None


class Router:
    """Concrete segments win over templated ones. The host is not looked at.

    A path is tried below each base path of its operation, and then without one, as behind a proxy.
    """

    def __init__(self, contract: Contract) -> None:
        self._roots = (_Segment(), _Segment())
        for operation in operations_of(contract):
            if operation.kind is OPERATION and operation.method != UNKNOWN_METHOD:
                path = re.split("[?#]", operation.path)[0]
                for base in operation.base_paths:
                    self._roots[0].add(operation, base + path)
                self._roots[1].add(operation, path)

    def find(self, method: str, url: str) -> tuple[Operation, dict[str, str]] | None:
        """The operation, and the text of each of its path variables, not yet decoded."""
        for node, values in self._matches(url):
            if found := node.operations.get(method) or node.operations.get(method.upper()):
                return found[0], dict(zip(found[1], values, strict=True))
        return None

    def methods(self, url: str) -> list[str]:
        return sorted({method for node, _ in self._matches(url) for method in node.operations})

    def _matches(self, url: str) -> Iterator[tuple[_Segment, list[str]]]:
        found = _PATH.match(url)
        segments = ((found and found[1]) or "/").split("/")
        for root in self._roots:
            yield from root.matches(segments, [])
