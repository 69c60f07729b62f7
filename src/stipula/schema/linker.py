"""Turns schemas as written into flat draft 2020-12 definitions. `linked.Schema` has the form."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from stipula.documents import limits
from stipula.documents.document import Place
from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import from_pointer, value_at
from stipula.documents.reading import adopt_value
from stipula.schema import chains
from stipula.schema.dialects import DEFINITION_KEYWORDS
from stipula.schema.linked import UNREAD, Schema, reference_to
from stipula.schema.resources import (
    NO_SCOPE,
    RECURSIVE_ANCHOR,
    DynamicScope,
    Resource,
    Resources,
    UnresolvedError,
)
from stipula.schema.translation import Context, LinkFault, NotedNode, Translation
from stipula.schema.traversal import SchemaNode
from stipula.stack import stack_safe

_ROOT_NAME = "Root"


class _Pending(NamedTuple):
    """A definition that has its name, and is still to be translated."""

    name: str
    written: JsonValue
    context: Context


class _Reference(NamedTuple):
    """A reference in a definition that may be written in several places."""

    pointer: str
    """The way from the definition to the reference's keyword."""
    keyword: str
    text: str
    edge: chains.Edge


class _Translated(NamedTuple):
    node: SchemaNode
    references: list[_Reference]


Translations = dict[Hashable, _Translated]
"""Definitions that were linked without a fault. Tools repeat theirs, and so share one copy."""


class Linker:
    """Translates each declared schema, and all that it refers to, into one table.

    Declare the schemas that must keep their names, then call `finish`. A fault does not stop the
    work: the definitions that have one, or use one that has, end up in `unsound`. More may be
    declared and finished later.
    """

    def __init__(
        self, resources: Resources, noted: Iterable[str] = (), known: Translations | None = None
    ) -> None:
        """`noted` names the keywords whose nodes `take_noted` gives."""
        resources.open_referenced_files()
        self.definitions: dict[str, Any] = {}
        self.places: dict[str, Place] = {}
        self.edges: dict[str, list[chains.Edge]] = {}
        self.faults: list[LinkFault] = []
        self.unsound: dict[str, LinkFault] = {}
        """The nearest fault that spoils each. One that hides edits comes before others."""
        self._resources = resources
        self._known = known
        self._noted_keywords = frozenset(noted)
        self._noted: list[NotedNode] = []
        self._pending: deque[_Pending] = deque()
        self._names: dict[tuple[Place, DynamicScope], str] = {}
        self._targets: dict[tuple[Resource, DynamicScope, str, str], str] = {}
        self._redirected: dict[Place, str] = {}
        self._suffixes: Counter[str] = Counter()
        self._scoped_copies = 0
        self._inline_count = 0

    def declare(
        self,
        place: Place,
        name: str | None = None,
        scope: DynamicScope = NO_SCOPE,
        also_at: Place | None = None,
    ) -> str:
        """Name the definition for the schema at `place`, as it is seen from `scope`."""
        resource = self._resources.around(place)
        inner_scope = resource.enter(scope)
        key = (place, inner_scope)
        if key not in self._names:
            if scope:
                self._count_scoped_copy(place)
            if name is None:
                name = _natural_name(place, resource)
            name = self._names[key] = self._unused(name)
            self._add_pending(name, place.value, place, Context(resource, inner_scope))
        if also_at:
            self._names[also_at, NO_SCOPE] = self._names[key]
        return self._names[key]

    def declare_inline(self, written: JsonValue, place: Place) -> str:
        """Declare a schema that nothing refers to. Once finished, `take_inline` removes it."""
        self._resources.scan(written, place)
        self._resources.open_referenced_files()
        self._inline_count += 1
        return self._declare_text(written, place, f"\0{self._inline_count}")

    def take_inline(self, name: str) -> Any:
        del self.places[name], self.edges[name]
        return self.definitions.pop(name)

    def redirect(self, referrers: list[Place], written: JsonValue, place: Place, name: str) -> str:
        """Let the `$ref` of each referrer lead to `written`, a stand-in for what is at `place`."""
        name = self._declare_text(written, place, self._unused(name))
        for referrer in referrers:
            self._redirected[referrer.child("$ref")] = name
        return name

    def add_variant(self, original: str, name: str) -> str:
        """Add a definition that counts as using `original`. The caller then sets its node."""
        name = self._unused(name)
        place = self.places[name] = self.places[original]
        self.edges[name] = [chains.Edge(original, place, depth=0, in_place=True)]
        self.definitions[name] = self.definitions[original]
        if original in self.unsound:
            self.unsound[name] = self.unsound[original]
        return name

    def spoil(self, faults: list[LinkFault], names: list[str]) -> None:
        """Add faults that the caller has found in the definitions `names`, which are finished."""
        known = [
            self.unsound[name]._replace(definition=name) for name in names if name in self.unsound
        ]
        self._spread_faults(known + faults, {name: self.edges[name] for name in names})

    def take_noted(self) -> list[NotedNode]:
        """Hand over the nodes with a noted keyword that were translated since the last call."""
        noted = self._noted
        self._noted = []
        return noted

    @property
    def has_pending(self) -> bool:
        return bool(self._pending)

    def finish(self) -> list[str]:
        """Translate all that is pending, and return its names."""
        earlier_faults = len(self.faults)
        edges: dict[str, list[chains.Edge]] = {}
        targets: set[str] = set()
        while self._pending:
            pending = self._pending.popleft()
            self.definitions[pending.name] = self._translate_or_reuse(pending)
            edges[pending.name] = self.edges[pending.name]
            targets.update([edge.target for edge in edges[pending.name]])
        if not targets.isdisjoint(edges):
            self._check_chains(edges)
        if self.faults or self.unsound:
            self._spread_faults(self.faults[earlier_faults:], edges)
        return list(edges)

    def _declare_text(self, written: JsonValue, place: Place, name: str) -> str:
        resource = self._resources.around(place)
        self._add_pending(name, written, place, Context(resource, resource.enter(NO_SCOPE)))
        return name

    def _add_pending(self, name: str, written: JsonValue, place: Place, context: Context) -> None:
        self.places[name] = place
        self.edges[name] = []
        self._pending.append(_Pending(name, written, context))

    def _count_scoped_copy(self, place: Place) -> None:
        self._scoped_copies += 1
        if self._scoped_copies > limits.MAX_DYNAMIC_COPIES:
            raise place.error(
                f"dynamic references pass the limit of {limits.MAX_DYNAMIC_COPIES:,} scopes"
            )

    def _unused(self, wanted: str) -> str:
        name = wanted
        while name in self.places:
            self._suffixes[wanted] += 1
            name = f"{wanted}{self._suffixes[wanted] + 1}"
        return name

    def _translate_or_reuse(self, pending: _Pending) -> SchemaNode:
        name, written, context = pending
        place = self.places[name]
        resource = context.resource
        if self._known is None or place == resource.place or not self._resources.is_one_scope:
            return self._translate(pending)
        text = spelling([name, written, resource.declared])
        key = (text, resource.dialect, self._resources.has_unevaluated_items)
        translated = self._known.get(key)
        if translated and self._reuse_references(translated.references, pending):
            return translated.node
        earlier_faults = len(self.faults)
        node = self._translate(pending)
        if len(self.faults) == earlier_faults:
            self._known[key] = _Translated(node, self._references_of(pending))
        return node

    def _translate(self, pending: _Pending) -> SchemaNode:
        name = pending.name
        translation = Translation(name, self._resources, self._name_target, self._noted_keywords)
        node = translation.run(pending.written, self.places[name], pending.context)
        self.edges[name] = translation.edges
        self.faults += translation.faults
        self._noted += translation.noted
        return node

    def _references_of(self, pending: _Pending) -> list[_Reference]:
        start = self.places[pending.name].pointer
        references = []
        for edge in self.edges[pending.name]:
            pointer = edge.place.pointer.removeprefix(start)
            keyword = pointer.rpartition("/")[2]
            text = str(value_at(pending.written, pointer))
            references.append(_Reference(pointer, keyword, text, edge))
        return references

    def _reuse_references(self, references: list[_Reference], pending: _Pending) -> bool:
        """Take over the references of a twin, if each leads to the same name here as there."""
        document, start = self.places[pending.name]
        edges = []
        for pointer, keyword, text, edge in references:
            place = Place(document, start + pointer)
            try:
                target = self._name_target(keyword, text, place, pending.context)
            except UnresolvedError:
                return False
            if target != edge.target:
                return False
            edges.append(chains.Edge(target, place, edge.depth, edge.in_place))
        self.edges[pending.name] = edges
        return True

    def _name_target(self, keyword: str, reference: str, place: Place, context: Context) -> str:
        if self._redirected and place in self._redirected:
            return self._redirected[place]
        key = (context.resource, context.scope, keyword, reference)
        if key not in self._targets:
            target = self._resolve(keyword, reference, context)
            self._targets[key] = self.declare(target, scope=context.scope)
        return self._targets[key]

    def _resolve(self, keyword: str, reference: str, context: Context) -> Place:
        target = self._resources.resolve(reference, context.resource)
        if keyword == "$ref":
            return target
        anchor = unquote(reference.partition("#")[2])
        if keyword == "$recursiveRef":
            anchor = RECURSIVE_ANCHOR
        # A dynamic reference acts as a plain one, unless its target declares the dynamic anchor.
        if self._resources.around(target).dynamic_anchors.get(anchor) != target:
            return target
        return dict(context.scope).get(anchor, target)

    def _spread_faults(self, faults: list[LinkFault], edges: chains.Graph) -> None:
        """Mark each new definition that has one of these faults, or uses what is unsound."""
        users: dict[str, list[str]] = {}
        for name, outgoing in edges.items():
            for edge in outgoing:
                users.setdefault(edge.target, []).append(name)
        origins = [(fault.definition, fault) for fault in faults]
        origins += [(name, self.unsound[name]) for name in users if name in self.unsound]
        causes: dict[str, LinkFault] = {}
        outside = [(name, fault) for name, fault in origins if fault.outside_reference]
        for pending in (outside, origins):
            for name, fault in pending:
                if name not in causes:
                    causes[name] = fault
                    pending += [(user, fault) for user in users.get(name, ())]
        self.unsound |= causes

    def _check_chains(self, edges: chains.Graph) -> None:
        # What was finished before leads to none of these, so it closes no loop with them.
        graph: dict[str, list[chains.Edge]] = {}
        in_place: dict[str, list[chains.Edge]] = {}
        for name, outgoing in edges.items():
            graph[name] = [edge for edge in outgoing if edge.target in edges]
            in_place[name] = [edge for edge in graph[name] if edge.in_place]
        chains.refuse_long_chains(graph)
        if not any(in_place.values()):
            return
        for name, edge in list(chains.closing_edges(in_place)):
            message = "this reference loops back without entering a property or an item"
            self.faults.append(LinkFault("reference-loop", message, edge.place, name))
            if in_place[name]:  # one definition may close several loops
                self.definitions[name] = {UNREAD: {"": self.definitions[name]}}
                in_place[name] = []
        # A validator follows these in one go, also where they are a shortcut through a group.
        chains.refuse_long_chains(in_place)


def _natural_name(place: Place, resource: Resource) -> str:
    """Name a definition by its key, its file's stem, or the property that it is the schema of."""
    tokens = from_pointer(place.pointer)
    if not tokens:
        file = PurePosixPath(resource.file or place.document.name)
        return file.name.partition(".")[0] or _ROOT_NAME
    last_two = tokens[-2:]
    if tokens[-1].isdigit() and set(last_two).isdisjoint(DEFINITION_KEYWORDS):
        return "".join(last_two)  # an index, as in allOf0
    return tokens[-1]


def link_root(
    resources: Resources, root: Place, known: Translations | None = None
) -> tuple[Schema, list[LinkFault]]:
    """Link one schema. It lacks some of its keywords if there are faults."""
    linker = Linker(resources, known=known)
    for place in resources.definitions:
        linker.declare(place)
    name = linker.declare(root, _ROOT_NAME)
    linker.finish()
    if any(edge.target == name for edges in linker.edges.values() for edge in edges):
        node = {"$ref": reference_to(name)}
    else:
        node = linker.take_inline(name)
    return Schema(node, linker.definitions, root, linker.places), linker.faults


@stack_safe
def link(schema: JsonValue, name: str = "<schema>") -> Schema:
    """Link a parsed, self-contained schema. Raise `InputError` for a defect."""
    resources = Resources()
    root = resources.add(Place(adopt_value(schema, name)), None).place
    linked, faults = link_root(resources, root)
    if faults:
        raise faults[0].place.error(faults[0].message)
    return linked
