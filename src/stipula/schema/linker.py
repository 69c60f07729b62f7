"""Turns schemas as written into flat draft 2020-12 definitions. `linked.Schema` has the form."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from stipula.documents import limits
from stipula.documents.document import Place
from stipula.documents.equality import spelling
from stipula.documents.pointers import Json, escape_token, from_pointer, value_at
from stipula.documents.reading import adopt_value
from stipula.schema import chains
from stipula.schema.checks import form_fault
from stipula.schema.dialects import DEFINITION_KEYWORDS, DIALECTS, dialect_named
from stipula.schema.drafts import hide_contains
from stipula.schema.linked import Schema, reference_to
from stipula.schema.loose_patterns import usable_pattern
from stipula.schema.resources import RECURSIVE_ANCHOR, Resource, Resources, UnresolvedError
from stipula.schema.traversal import IN_PLACE_KEYWORDS, LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS
from stipula.stack import stack_safe

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_HOLDS_SCHEMAS = SCHEMA_KEYWORDS | LIST_KEYWORDS | MAP_KEYWORDS | {"additionalItems"}
_ROOT_NAME = "Root"

_DynamicScope = frozenset[tuple[str, Place]]
"""For each dynamic anchor, the outermost schema that declared it on the way here."""


class LinkFault(NamedTuple):
    rule: str
    message: str
    place: Place
    definition: str


class _LinkContext(NamedTuple):
    definition: str
    resource: Resource
    scope: _DynamicScope
    depth: int = 0
    in_place: bool = True

    def place(self, pointer: str) -> Place:
        return Place(self.resource.place.document, pointer)


class _Reference(NamedTuple):
    step: str
    """The pointer from its definition to its keyword."""
    text: str
    edge: chains.Edge


Translations = dict[Hashable, tuple[Json, list[_Reference]]]
"""Definitions that were linked without a fault. Tools repeat theirs, and so share one copy."""


def _entered(scope: _DynamicScope, resource: Resource) -> _DynamicScope:
    if not resource.dynamic_anchors:
        return scope
    return frozenset({**resource.dynamic_anchors, **dict(scope)}.items())


class Linker:
    """Translates each declared schema, and all that it refers to, into one table.

    Declare the schemas that must keep their names, then call `finish`. A fault does not stop the
    work: the definitions that have one, or use one that has, end up in `unsound`. More may be
    declared and finished later.
    """

    def __init__(
        self, resources: Resources, noted: Iterable[str] = (), known: Translations | None = None
    ) -> None:
        resources.open_referenced_files()
        self._resources, self._known = resources, known
        self._names: dict[tuple[Place, _DynamicScope], str] = {}
        self._pending: deque[_LinkContext] = deque()
        self._suffixes: Counter[str] = Counter()
        self._scoped_copies = 0
        self.definitions: dict[str, Json] = {}
        self.places: dict[str, Place] = {}
        self.edges: dict[str, list[chains.Edge]] = {}
        self.faults: list[LinkFault] = []
        self.first_faults: dict[str, LinkFault] = {}
        self.unsound: set[str] = set()
        self._noted_keywords = frozenset(noted)
        self._targets: dict[tuple[Resource, _DynamicScope, str, str], tuple[str, str]] = {}
        self._noted: list[tuple[str, dict[str, Json], Place]] = []
        self._texts: dict[str, Json] = {}
        self._redirected: dict[Place, str] = {}

    def declare(
        self,
        place: Place,
        name: str | None = None,
        scope: _DynamicScope = frozenset(),
        also_at: Place | None = None,
    ) -> str:
        """The name of the definition for the schema at `place`, as seen from `scope`."""
        resource = self._resources.around(place)
        key = (place, _entered(scope, resource))
        if key not in self._names:
            self._scoped_copies += bool(scope)
            if self._scoped_copies > limits.MAX_DYNAMIC_COPIES:
                raise place.error(
                    f"dynamic references pass the limit of {limits.MAX_DYNAMIC_COPIES:,} scopes"
                )
            name = self._unused(_natural_name(place, resource) if name is None else name)
            self._names[key], self.places[name], self.edges[name] = name, place, []
            self._pending.append(_LinkContext(name, resource, key[1]))
        if also_at:
            self._names[also_at, frozenset()] = self._names[key]
        return self._names[key]

    def declare_inline(self, written: Json, place: Place) -> str:
        """Declare a schema that nothing refers to. Once finished, `take_inline` removes it."""
        self._resources.scan(written, place)
        self._resources.open_referenced_files()
        return self._declare_text(written, place, f"\0{len(self._texts)}")

    def redirect(self, referrers: list[Place], written: Json, place: Place, name: str) -> None:
        """Let the `$ref` of each referrer lead to `written`, a stand-in for what is at `place`."""
        name = self._declare_text(written, place, self._unused(name))
        self._redirected |= {referrer.child("$ref"): name for referrer in referrers}

    def _declare_text(self, written: Json, place: Place, name: str) -> str:
        self._texts[name], self.places[name], self.edges[name] = written, place, []
        resource = self._resources.around(place)
        self._pending.append(_LinkContext(name, resource, _entered(frozenset(), resource)))
        return name

    def take_inline(self, name: str) -> Json:
        del self.places[name], self.edges[name]
        return self.definitions.pop(name)

    def take_noted(self) -> list[tuple[str, dict[str, Json], Place]]:
        """Each translated object that has one of the `noted` keywords, with its definition."""
        noted, self._noted = self._noted, []
        return noted

    @property
    def has_pending(self) -> bool:
        return bool(self._pending)

    def finish(self) -> list[str]:
        """Translate all that is pending, and give its names."""
        names, known_faults = [], len(self.faults)
        while self._pending:
            context = self._pending.popleft()
            names.append(name := context.definition)
            place = self.places[name]
            is_given = name in self._texts
            written = (
                self._texts[name] if is_given else value_at(place.document.data, place.pointer)
            )
            self.definitions[name] = self._definition(written, place, context)
        edges = {name: self.edges[name] for name in names}
        if any(edge.target in edges for each in edges.values() for edge in each):
            self._check_chains(edges)
        for fault in self.faults[known_faults:]:
            self.first_faults.setdefault(fault.definition, fault)
        if self.faults:
            spoiled = {edge.target for each in edges.values() for edge in each} & self.unsound
            spoiled.update(fault.definition for fault in self.faults[known_faults:])
            self.unsound |= chains.users_of(edges, spoiled)
        return names

    def _definition(self, written: Json, place: Place, context: _LinkContext) -> Json:
        resources, resource, name = self._resources, context.resource, context.definition
        if self._known is None or place == resource.place or not resources.is_one_scope:
            return self._checked_and_translated(written, place, context)
        texts = spelling([name, written, resource.declared])
        key = (texts, resource.dialect, resources.has_unevaluated_items)
        if key in self._known and self._leads_alike(self._known[key][1], context):
            node, references = self._known[key]
            self.edges[name] += (
                chains.Edge(edge.target, context.place(place.pointer + step), *edge[2:])
                for step, _, edge in references
            )
            return node
        known_faults = len(self.faults)
        node = self._checked_and_translated(written, place, context)
        if len(self.faults) == known_faults:
            steps = [(edge.place.pointer[len(place.pointer) :], edge) for edge in self.edges[name]]
            self._known[key] = node, [_Reference(x, value_at(written, x), e) for x, e in steps]
        return node

    def _checked_and_translated(self, written: Json, place: Place, context: _LinkContext) -> Json:
        is_valid = self._check(written, place, context)
        return is_valid and self._translate(written, place.pointer, context)

    def _leads_alike(self, references: list[_Reference], context: _LinkContext) -> bool:
        """Whether each leads to a definition of the same name here. That is then declared."""
        try:
            return all(
                self._resolved(step.rpartition("/")[2], str(text), context)[0] == edge.target
                for step, text, edge in references
            )
        except UnresolvedError:
            return False

    def _check_chains(self, edges: chains.Graph) -> None:
        """What was finished before leads to none of these, so it closes no loop with them."""
        graph = {name: [e for e in each if e.target in edges] for name, each in edges.items()}
        in_place = {name: [e for e in each if e.in_place] for name, each in graph.items()}
        for name, edge in chains.closing_edges(in_place):
            message = "this reference loops back without entering a property or an item"
            self.faults.append(LinkFault("reference-loop", message, edge.place, name))
        chains.refuse_long_chains(graph)
        chains.refuse_long_chains(in_place)

    def _unused(self, wanted: str) -> str:
        name = wanted
        while name in self.places:
            self._suffixes[wanted] += 1
            name = f"{wanted}{self._suffixes[wanted] + 1}"
        return name

    def _fault(self, rule: str, message: str, place: Place, context: _LinkContext) -> None:
        self.faults.append(LinkFault(rule, message, place, context.definition))

    def _check(self, node: Json, place: Place, context: _LinkContext) -> bool:
        resource = context.resource
        declared = resource.declared
        if declared is not None and dialect_named(declared) is None:
            known = ", ".join(dialect.name for dialect in DIALECTS)
            message = f"$schema {declared!r} is none of those that Stipula reads: {known}"
            self._fault("unknown-dialect", message, resource.place.child("$schema"), context)
            return False
        if isinstance(node, bool):
            return True
        if isinstance(node, dict) and not node.keys().isdisjoint(DEFINITION_KEYWORDS):
            # Its definitions get a turn of their own.
            node = {
                keyword: value
                for keyword, value in node.items()
                if keyword not in DEFINITION_KEYWORDS or not isinstance(value, dict)
            }
        if fault := form_fault(node, resource.dialect):
            self._fault("invalid-schema", fault[1], place.child(*fault[0]), context)
        return fault is None

    def _translate(self, node: Json, pointer: str, context: _LinkContext) -> Json:
        if not isinstance(node, dict):
            return node
        if "$id" in node or "id" in node:
            place = context.place(pointer)
            inner = self._resources.starting_at(place) or context.resource
            outer = context
            context = context._replace(resource=inner, scope=_entered(context.scope, inner))
            if inner.dialect is not outer.resource.dialect and not self._check(
                node, place, context
            ):
                return False
        dialect = context.resource.dialect
        result = dialect.meaningful(node)
        for keyword, value in result.items():
            if keyword in _HOLDS_SCHEMAS:
                result[keyword] = self._descend(keyword, value, f"{pointer}/{keyword}", context)
        if "pattern" in result:
            result["pattern"] = self._pattern(result["pattern"], f"{pointer}/pattern", context)
        if "patternProperties" in result:
            members, result["patternProperties"] = result["patternProperties"], {}
            for key, member in members.items():
                usable = self._pattern(key, f"{pointer}/patternProperties", context)
                while usable != key and (
                    usable in members or usable in result["patternProperties"]
                ):
                    usable = f"(?:{usable})"
                result["patternProperties"][usable] = member
        for keyword in _REFERENCES:
            if keyword in result:
                self._link_reference(result, keyword, pointer, context)
        if not self._noted_keywords.isdisjoint(result):
            self._noted.append((context.definition, result, context.place(pointer)))
        for respell in dialect.respellings:
            respell(result)
        if self._resources.has_unevaluated_items and "prefixItems" not in dialect.keywords:
            hide_contains(result)
        return result

    def _descend(self, keyword: str, value: Json, pointer: str, outer: _LinkContext) -> Json:
        in_place = outer.in_place and keyword in IN_PLACE_KEYWORDS
        context = _LinkContext(
            outer.definition, outer.resource, outer.scope, outer.depth + 1, in_place
        )
        translate = self._translate
        if keyword in MAP_KEYWORDS:
            return {
                name: translate(part, f"{pointer}/{escape_token(name)}", context)
                for name, part in value.items()
            }
        if isinstance(value, list):
            return [translate(part, f"{pointer}/{i}", context) for i, part in enumerate(value)]
        return translate(value, pointer, context)

    def _pattern(self, pattern: str, pointer: str, context: _LinkContext) -> str:
        usable = usable_pattern(pattern)
        if usable is None:
            message = f"{pattern[:200]!r} does not compile as an ECMA-262 regular expression"
            self._fault("invalid-schema", message, context.place(pointer), context)
        return usable or pattern

    def _link_reference(
        self, node: dict[str, Json], keyword: str, pointer: str, context: _LinkContext
    ) -> None:
        place = context.place(f"{pointer}/{keyword}")
        reference = str(node[keyword] if keyword == "$ref" else node.pop(keyword))
        try:
            name, linked = self._resolved(keyword, reference, context)
        except UnresolvedError as error:
            message = f"the reference {reference!r} leads nowhere: {error}"
            self._fault("dangling-reference", message, place, context)
            return
        if place in self._redirected:
            linked = reference_to(name := self._redirected[place])
        edge = chains.Edge(name, place, context.depth, context.in_place)
        self.edges[context.definition].append(edge)
        if keyword != "$ref" and "$ref" in node:
            node["allOf"] = [*node.get("allOf", ()), {"$ref": linked}]
        else:
            node["$ref"] = linked

    def _resolved(self, keyword: str, reference: str, context: _LinkContext) -> tuple[str, str]:
        """The name of the definition that it leads to, and the linked reference."""
        if (key := (context.resource, context.scope, keyword, reference)) not in self._targets:
            name = self.declare(self._target(keyword, reference, context), scope=context.scope)
            self._targets[key] = name, reference_to(name)
        return self._targets[key]

    def _target(self, keyword: str, reference: str, context: _LinkContext) -> Place:
        target = self._resources.resolve(reference, context.resource)
        if keyword == "$ref":
            return target
        is_recursive = keyword == "$recursiveRef"
        anchor = RECURSIVE_ANCHOR if is_recursive else unquote(reference.partition("#")[2])
        if self._resources.around(target).dynamic_anchors.get(anchor) != target:
            return target
        return dict(context.scope).get(anchor, target)


def _natural_name(place: Place, resource: Resource) -> str:
    """A definition's key, a file's stem, or the property that a reference points into."""
    if tokens := from_pointer(place.pointer):
        is_index = tokens[-1].isdigit() and not set(tokens[-2:]) & set(DEFINITION_KEYWORDS)
        return "".join(tokens[-2:]) if is_index else tokens[-1]
    return PurePosixPath(resource.file or place.document.name).name.partition(".")[0] or _ROOT_NAME


def link_root(
    resources: Resources, root: Place, known: Translations | None = None
) -> tuple[Schema, list[LinkFault]]:
    """Link one schema. It means nothing if there are faults."""
    linker = Linker(resources, known=known)
    for place in resources.definitions:
        linker.declare(place)
    name = linker.declare(root, _ROOT_NAME)
    linker.finish()
    if any(edge.target == name for edges in linker.edges.values() for edge in edges):
        node = {"$ref": reference_to(name)}
    else:
        node = linker.definitions.pop(name)
        del linker.places[name]
    return Schema(node, linker.definitions, root, linker.places), linker.faults


@stack_safe
def link(schema: Json, name: str = "<schema>") -> Schema:
    """Link a parsed, self-contained schema. Raises `InputError` for a defect."""
    resources = Resources()
    root = resources.add(Place(adopt_value(schema, name)), None).place
    linked, faults = link_root(resources, root)
    for fault in faults:
        raise fault.place.error(fault.message)
    return linked
