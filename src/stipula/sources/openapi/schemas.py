"""All the schemas of one OpenAPI document, linked into one table."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Defect, Direction, Side, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json, value_at
from stipula.schema import chains
from stipula.schema.dialects import DEFINITION_KEYWORDS
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, reference_to
from stipula.schema.linker import Linker, LinkFault
from stipula.schema.resources import Resources, UnresolvedError
from stipula.schema.traversal import MAP_KEYWORDS
from stipula.sources.json_schema import add_definitions
from stipula.sources.openapi.discriminators import add_implicit_tags, explicit_tags
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.views import EXTENSIBLE_ENUM, NOT_SENT, DirectedView

_PROSE = {"title", "summary", "description", "example", "examples", "externalDocs", "$comment"}
_NAMED = MAP_KEYWORDS | {*DEFINITION_KEYWORDS, "headers", "encoding", "dependentRequired"}
_CHOICE = ("oneOf", "anyOf", "discriminator")
_VERBATIM = {"const", "enum", "default", "discriminator", "security"}


class _Inline(NamedTuple):
    declared: Schema | None
    directed: dict[Direction, Schema]
    defect: Defect | None = None
    basis: Json = None


class DocumentSchemas:
    """Links the components at once, and each inline schema when an operation asks for its side.

    `views` has the table again for each direction. All three grow as references reach other files.
    """

    def __init__(self, resources: Resources, references: References, container: Place) -> None:
        self._resources, self._references, self._container = resources, references, container
        self._linker = Linker(resources, ("discriminator", EXTENSIBLE_ENUM, *NOT_SENT.values()))
        self.definitions, self.places = self._linker.definitions, self._linker.places
        self.views: dict[Direction, dict[str, Json]] = {"input": {}, "output": {}}
        self._directed: dict[Direction, set[str]] = {"input": set(), "output": set()}
        self._children: dict[str, list[str]] = defaultdict(list)
        self._inline: dict[Place, _Inline] = {}
        self._texts: dict[Place, tuple[Json, list[Located]]] = {}
        self._components: dict[str, Place] = {}
        with suppress(LookupError):
            if value_at(container.document.data, container.pointer) is not None:
                add_definitions(self._components, container)
        self._declare_components()
        for name in self._components:
            self._separate_base(name)
        self._settle()

    def components(self) -> dict[str, Subject]:
        """Call it last: it also refuses chains of references that only grew too long in steps."""
        chains.refuse_long_chains(self._linker.edges)
        subjects = {}
        for name in self._components:
            place = self.places[name]
            written = value_at(place.document.data, place.pointer)
            if name in self._linker.unsound:
                side = self.defective(Located(written, place), None, "", self._cause([name]))
            else:
                root = {"$ref": reference_to(name)}
                side = Side(
                    None, written, Schema(root, self.definitions, place, self.places), place
                )
            subjects[name] = Subject(name, DEFINITION, place, {}, {side.name: side})
        return subjects

    @property
    def faults(self) -> list[LinkFault]:
        return self._linker.faults

    @property
    def unsound(self) -> frozenset[str]:
        return frozenset(self._linker.unsound)

    def side(self, schema: Located, direction: Direction, part: str) -> Side:
        if (inline := self._inline.get(schema.place)) is None:
            inline = self._inline[schema.place] = self._link(schema)
        declared, directed, defect, basis = inline
        written, place = schema
        return Side(
            direction, written, directed.get(direction), place, part, declared, defect, basis
        )

    def defective(
        self, written: Located, direction: Direction | None, part: str, defect: Defect
    ) -> Side:
        basis = self._basis(written)
        return Side(direction, written.value, None, written.place, part, None, defect, basis)

    def _declare_components(self) -> None:
        """A component that only names another file is the schema in that file."""
        claimed = set(self._components.values())
        for name, place in self._components.items():
            target = place
            written = Located(value_at(place.document.data, place.pointer), place)
            if isinstance(written.value, dict) and written.value.keys() == {"$ref"}:
                with suppress(MalformedError):
                    other = self._references.target(written).place
                    if other.document is not place.document and other not in claimed:
                        claimed.add(target := other)
            self._linker.declare(target, name, also_at=place)
        for place in self._resources.definitions:
            self._linker.declare(place)

    def _separate_base(self, name: str) -> None:
        """A parent may choose among children that extend it, as Java's generators write it.

        By the letter that never ends. What the children extend is the parent without its choice.
        """
        place = self.places[name]
        parent = Located(value_at(place.document.data, place.pointer), place)
        if not _has_discriminator(parent.value):
            return
        extending = []
        with suppress(MalformedError):
            for branch in (*parent.items("oneOf"), *parent.items("anyOf")):
                for base in self._references.follow(branch, "a schema").items("allOf"):
                    if self._references.follow(base, "a schema").place == place:
                        extending.append(base.place)
        if extending:
            own = {key: part for key, part in parent.value.items() if key not in _CHOICE}
            self._linker.redirect(extending, own, place, f"{name}Base")

    def _link(self, schema: Located) -> _Inline:
        key = self._linker.declare_inline(*schema)
        self._settle()
        is_unsound = key in self._linker.unsound
        defect = self._cause([key]) if is_unsound else None
        node = self._linker.take_inline(key)
        roots = {direction: view.pop(key) for direction, view in self.views.items()}
        if is_unsound:
            return _Inline(None, {}, defect, self._basis(schema))
        directed = {
            direction: Schema(root, self.views[direction], schema.place, self.places)
            for direction, root in roots.items()
        }
        return _Inline(Schema(node, self.definitions, schema.place, self.places), directed)

    def _settle(self) -> None:
        """Link what has been declared since the last time, and add it to the views."""
        linker = self._linker
        names: list[str] = []
        noted: list[tuple[str, dict[str, Json]]] = []
        tagged: dict[int, tuple[str, dict[str, Json]]] = {}
        while linker.has_pending:
            names += linker.finish()
            for owner, node, place in linker.take_noted():
                noted.append((owner, node))
                # `nullable` may have moved the discriminator into a first branch.
                for holder in (node, *node.get("anyOf", ())[:1]):
                    if _has_discriminator(holder) and id(holder) not in tagged:
                        explicit_tags(holder, partial(self._selected, place))
                        tagged[id(holder)] = owner, holder
        for name in names:
            self._note_parents(name)
        for owner, node in tagged.values():
            if "discriminator" in node and owner not in linker.unsound:
                add_implicit_tags(node, self._descendants(owner, node), self.definitions)
        for direction, view in self.views.items():
            for name in names:
                view[name] = self.definitions[name]
            if noted or self._directed[direction]:
                marks = [NOT_SENT[direction], *[EXTENSIBLE_ENUM] * (direction == "input")]
                self._direct(direction, names, {n for n, x in noted if any(map(x.get, marks))})

    def _direct(self, direction: Direction, names: list[str], marked: set[str]) -> None:
        view, directed, edges = self.views[direction], self._directed[direction], self._linker.edges
        # A mark bears on the object that holds the property, and on all that extend that object.
        users: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for edge in edges[name]:
                users[edge.target].append(name)
        if not (starts := [*marked, *directed.intersection(users)]):
            return
        directed.update(found := reachable(starts, lambda name: users.get(name, ())))
        for name in set(found).intersection(names) - self._linker.unsound:
            viewer = DirectedView(self.definitions, direction, self.places[name])
            view[name] = viewer.of(self.definitions[name])

    def _selected(self, place: Place, target: str) -> str | None:
        """The definition that a value of a discriminator's mapping names."""
        if target in self._components:
            return target
        try:
            return self._linker.declare(
                self._resources.resolve(target, self._resources.around(place))
            )
        except UnresolvedError:
            return None

    def _note_parents(self, name: str) -> None:
        if name in self._components and isinstance(node := self.definitions[name], dict):
            for base in node.get("allOf", ()):
                if isinstance(base, dict) and name not in self._linker.unsound and "$ref" in base:
                    self._children[definition_name(base["$ref"])].append(name)

    def _descendants(self, owner: str, node: Json) -> list[str]:
        if node is not self.definitions[owner]:
            return []
        return reachable([owner], lambda name: self._children.get(name, ()))[1:]

    def _cause(self, names: list[str]) -> Defect:
        edges, first = self._linker.edges, self._linker.first_faults
        used = reachable(names, lambda name: (edge.target for edge in edges[name]))
        fault = next(first[name] for name in used if name in first)
        return Defect(fault.rule, fault.message, fault.place)

    def _basis(self, start: Located) -> Json:
        """Its text and that of all it refers to, without prose."""
        found: list[Located] = []
        texts = {"": _without_prose(start, found)}
        seen: set[Place] = set()
        for referrer in found:
            with suppress(MalformedError):
                target = self._references.target(referrer)
                if (place := target.place) not in seen:
                    seen.add(place)
                    if place not in self._texts:
                        inner: list[Located] = []
                        self._texts[place] = _without_prose(target, inner), inner
                    is_own = place.document is self._container.document
                    file = "" if is_own else self._resources.around(place).file
                    texts[f"{file}#{place.pointer}"], inner = self._texts[place]
                    found += inner
        return texts


def _has_discriminator(node: Json) -> bool:
    return isinstance(node, dict) and "discriminator" in node


def _without_prose(written: Located, references: list[Located]) -> Json:
    """Also adds each object that holds a `$ref` to `references`."""

    def stripped(value: Json, key: str = "") -> Json:
        if key in _VERBATIM or not isinstance(value, dict | list):
            return value
        if isinstance(value, list):
            return [stripped(item) for item in value]
        if key in _NAMED:
            return {name: stripped(part) for name, part in value.items()}
        if isinstance(value.get("$ref"), str):
            references.append(Located(value, written.place))
        return {name: stripped(part, name) for name, part in value.items() if name not in _PROSE}

    return stripped(written.value)
