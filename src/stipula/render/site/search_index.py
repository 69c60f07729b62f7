"""The data in which the site's search looks. It grows with the source, however much is shared."""

from collections import deque
from collections.abc import Sequence

from stipula.documents.json_types import JsonArray, JsonObject
from stipula.render.escape import visible
from stipula.render.site.fields import Field, Shape
from stipula.render.site.subjects import SubjectView

_NO_NAME = 0
_NO_NODE = -1


def build_search_index(views: Sequence[SubjectView]) -> JsonObject:
    """Index the subjects in the order in which the sidebar's data lists them."""
    graph = _FieldGraph()
    subjects = []
    for view in views:
        subject = {
            "names": [visible(name) for name in view.search_names],
            "text": " ".join(view.search_text.lower().split()),
            "node": graph.add_root(view.search_fields),
        }
        subjects.append(subject)
    graph.finish()
    return {"subjects": subjects, "names": list(map(visible, graph.names)), "nodes": graph.nodes}


class _FieldGraph:
    """Holds each shape as a node, whose edges are its fields and its references.

    A node is a flat list of pairs: the number of a field's name, and that of the node below it.
    """

    def __init__(self) -> None:
        self.names = {"": _NO_NAME}
        self.nodes: list[JsonArray] = []
        self._numbers: dict[Shape, int] = {}
        self._unfilled: deque[Shape] = deque()

    def add_root(self, fields: Sequence[Field]) -> int:
        edges = self._list_edges(fields)
        self.nodes.append(edges)
        return len(self.nodes) - 1

    def finish(self) -> None:
        while self._unfilled:
            shape = self._unfilled.popleft()
            edges = self._list_edges(shape.inline_fields)
            for definition in shape.definitions.values():
                edges += [_NO_NAME, self._number(definition)]
            self.nodes[self._numbers[shape]] = edges

    def _list_edges(self, fields: Sequence[Field]) -> JsonArray:
        edges = []
        for field in fields:
            name = _NO_NAME
            if field.role == "property":
                name = self.names.setdefault(field.name, len(self.names))
            edges += [name, self._number(field.shape)]
        return edges

    def _number(self, shape: Shape) -> int:
        if not (shape.inline_fields or shape.references):
            return _NO_NODE
        if shape not in self._numbers:
            self._numbers[shape] = len(self.nodes)
            self.nodes.append([])
            self._unfilled.append(shape)
        return self._numbers[shape]
