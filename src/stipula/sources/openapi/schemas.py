"""All the schemas of one OpenAPI document, linked into one table."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from stipula.contract.http import Basis, HttpSide
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Defect, Direction, Subject
from stipula.documents.document import Place
from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonObject
from stipula.schema import chains
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, reference_to
from stipula.schema.linker import Linker
from stipula.schema.resources import Resource, Resources, UnresolvedError
from stipula.schema.translation import LinkFault, NotedNode
from stipula.schema.traversal import written_subschemas
from stipula.schema.unread import UnreadIndex
from stipula.sources.json_schema import add_definitions, defect_of, spoil
from stipula.sources.openapi.basis import BasisReader
from stipula.sources.openapi.discriminators import link_discriminator
from stipula.sources.openapi.inheritance import INHERITANCE_KEYWORDS, Inheritance
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.views import DIRECTING_KEYWORDS, DirectedView
from stipula.sources.referenced import names_a_file

_CHOICE = ("oneOf", "anyOf", "discriminator")


class _Inline(NamedTuple):
    """A schema that is written in an operation. Several sides may share it."""

    declared: Schema
    directed: dict[Direction, Schema]
    defect: Defect | None = None
    basis: Basis | None = None


class DocumentSchemas:
    """Links the components at once, and each inline schema when an operation asks for its side.

    `views` has the table again for each direction. All three grow as references reach other files.
    """

    def __init__(self, resources: Resources, references: References, container: Place) -> None:
        noted = [*INHERITANCE_KEYWORDS, *DIRECTING_KEYWORDS["input"], *DIRECTING_KEYWORDS["output"]]
        self._linker = Linker(resources, noted)
        self.definitions = self._linker.definitions
        self.places = self._linker.places
        self.views: dict[Direction, dict[str, Any]] = {"input": {}, "output": {}}
        self._unread = {
            None: UnreadIndex(self.definitions),
            "input": UnreadIndex(self.views["input"]),
            "output": UnreadIndex(self.views["output"]),
        }
        self._resources = resources
        self._references = references
        self._bases = BasisReader(resources, references, container.document)
        # The definitions whose view for a direction may differ from what is declared.
        self._directed: dict[Direction, set[str]] = {"input": set(), "output": set()}
        self._inline: dict[Place, _Inline] = {}
        self._simple: dict[tuple[Resource, bytes], JsonObject] = {}
        self._unseen_subtypes: list[LinkFault] = []
        self._components: dict[str, Place] = {}
        with suppress(LookupError):
            if container.value is not None:
                add_definitions(self._components, container)
        self._inheritance = Inheritance(self._linker, self._components)
        self._declare_components()
        for name in self._components:
            self._separate_base(name)
        self._settle()

    def components(self) -> dict[str, Subject]:
        """Make a subject of each named schema.

        Call it last, since it also refuses chains of references that only grew too long in steps.
        """
        chains.refuse_long_chains(self._linker.edges)
        subjects = {}
        for name in self._components:
            place = self.places[name]
            schema = Schema({"$ref": reference_to(name)}, self.definitions, place, self.places)
            side = HttpSide(None, place.value, schema, place)
            if name in self._linker.unsound:
                basis = self._bases.read(Located(side.written, place))
                side = self._spoil(side, defect_of(self._linker.unsound[name]), basis)
            subjects[name] = Subject(name, DEFINITION, place, {}, {side.name: side})
        return subjects

    @property
    def faults(self) -> list[LinkFault]:
        return self._linker.faults

    def side(self, schema: Located, direction: Direction, part: str) -> HttpSide:
        """Make the side of an operation that has this schema."""
        inline = self._inline.get(schema.place)
        if inline is None:
            inline = self._inline[schema.place] = self._link_or_copy(schema)
        directed = inline.directed[direction]
        side = HttpSide(
            direction, schema.value, directed, schema.place, part, undirected=inline.declared
        )
        if inline.defect:
            return self._spoil(side, inline.defect, inline.basis)
        return side

    def unreadable_side(
        self, written: Located, direction: Direction, part: str, defect: Defect
    ) -> HttpSide:
        """Make the side for a part of an operation that is too malformed to have a schema."""
        basis = self._bases.read(written)
        if not defect.is_outside:
            defect = replace(defect, outside_reference=self._bases.find_outside_reference(written))
        return HttpSide(direction, written.value, None, written.place, part, defect, basis=basis)

    def _spoil(self, side: HttpSide, defect: Defect, basis: Basis | None) -> HttpSide:
        spoiled = spoil(side, self._unread[side.direction], defect)
        return replace(spoiled, undirected=None, basis=basis)

    def _declare_components(self) -> None:
        claimed = set(self._components.values())
        for name, place in self._components.items():
            # A component that only names another file is the schema in that file.
            target = self._target_in_other_file(Located(place.value, place))
            if target is None or target in claimed:
                target = place
            claimed.add(target)
            self._linker.declare(target, name, also_at=place)
        for place in self._resources.definitions:
            self._linker.declare(place)

    def _target_in_other_file(self, written: Located) -> Place | None:
        if isinstance(written.value, dict) and written.value.keys() == {"$ref"}:
            with suppress(MalformedError):
                target = self._references.target(written).place
                if target.document is not written.place.document:
                    return target
        return None

    def _separate_base(self, name: str) -> None:
        """Read a parent that chooses among children that extend it, as Java's generators write it.

        By the letter that never ends. What the children extend is the parent without its choice.
        """
        place = self.places[name]
        parent = Located(place.value, place)
        if not isinstance(parent.value, dict) or parent.value.keys().isdisjoint(_CHOICE):
            return
        extending = []
        with suppress(MalformedError):
            for branch in (*parent.items("oneOf"), *parent.items("anyOf")):
                for base in self._references.follow(branch, "a schema").items("allOf"):
                    if self._references.follow(base, "a schema").place == place:
                        extending.append(base.place)
        if extending:
            own = {key: part for key, part in parent.value.items() if key not in _CHOICE}
            base_name = self._linker.redirect(extending, own, place, f"{name}Base")
            self._inheritance.note_choosing_parent(name)
            self._inheritance.note_choosing_parent(base_name)

    def _link_or_copy(self, schema: Located) -> _Inline:
        """Link each simple schema only once. Most are a plain type or a `$ref`, and recur."""
        if not isinstance(schema.value, dict) or written_subschemas(schema.value):
            return self._link(schema)
        key = (self._resources.around(schema.place), spelling(schema.value))
        if key not in self._simple:
            inline = self._link(schema)
            root = inline.declared.root
            if not inline.defect and all(one.root == root for one in inline.directed.values()):
                self._simple[key] = root
            return inline
        root = dict(self._simple[key])
        directed = {
            direction: Schema(root, view, schema.place, self.places)
            for direction, view in self.views.items()
        }
        return _Inline(Schema(root, self.definitions, schema.place, self.places), directed)

    def _link(self, schema: Located) -> _Inline:
        name = self._linker.declare_inline(schema.value, schema.place)
        self._settle()
        defect = basis = None
        if name in self._linker.unsound:
            defect = defect_of(self._linker.unsound[name])
            basis = self._bases.read(schema)
        root = self._linker.take_inline(name)
        declared = Schema(root, self.definitions, schema.place, self.places)
        directed = {
            direction: Schema(view.pop(name), view, schema.place, self.places)
            for direction, view in self.views.items()
        }
        return _Inline(declared, directed, defect, basis)

    def _settle(self) -> None:
        """Link what has been declared since the last time, and add it to the views."""
        names: list[str] = []
        nodes: list[NotedNode] = []
        # A discriminator's mapping may declare more definitions.
        while self._linker.has_pending:
            names += self._linker.finish()
            for noted in _with_nullable_holders(self._linker.take_noted()):
                if "discriminator" in noted.node:
                    link_discriminator(noted.node, partial(self._find_selected, noted))
                nodes.append(noted)
        inheriting = [one for one in nodes if not one.node.keys().isdisjoint(INHERITANCE_KEYWORDS)]
        names += self._inheritance.spell_out(names, inheriting)
        self._spoil_by_unseen_subtypes(names, inheriting)
        for direction, view in self.views.items():
            for name in names:
                view[name] = self.definitions[name]
            if nodes or self._directed[direction]:
                self._direct(direction, names, nodes)

    def _direct(self, direction: Direction, names: list[str], nodes: list[NotedNode]) -> None:
        """Narrow the view of those of the new definitions on which the direction bears."""
        keywords = DIRECTING_KEYWORDS[direction]
        marked = [noted.definition for noted in nodes if any(map(noted.node.get, keywords))]
        # A mark bears on the object that holds the property, and on all that extend that object.
        users: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for edge in self._linker.edges[name]:
                users[edge.target].append(name)
        starts = [*marked, *self._directed[direction].intersection(users)]
        if not starts:
            return
        affected = reachable(starts, lambda name: users.get(name, ()))
        self._directed[direction].update(affected)
        for name in set(affected).intersection(names):
            viewer = DirectedView(self.definitions, direction, self.places[name])
            self.views[direction][name] = viewer.narrow(self.definitions[name])

    def _find_selected(self, noted: NotedNode, target: str) -> str | None:
        """Name the definition that a value of a discriminator's mapping stands for."""
        if target in self._components:
            return target
        try:
            selected = self._resources.resolve(target, self._resources.around(noted.place))
        except UnresolvedError as error:
            if error.outside_reference and names_a_file(target):
                place = noted.place.child("discriminator", "mapping")
                message = error.describe(target)
                fault = LinkFault("dangling-reference", message, place, noted.definition, target)
                self._unseen_subtypes.append(fault)
            return None
        return self._linker.declare(selected)

    def _spoil_by_unseen_subtypes(self, names: list[str], nodes: list[NotedNode]) -> None:
        """Mark a parent as defective if one of its subtypes lies outside the files at hand."""
        faults = self._unseen_subtypes
        for noted in nodes:
            for reference in noted.node.get("discriminator", {}).get("mapping", {}).values():
                cause = self._linker.unsound.get(definition_name(reference))
                if cause and cause.outside_reference:
                    faults.append(cause._replace(definition=noted.definition))
        if faults:
            self._linker.spoil(faults, names)
            self._unseen_subtypes = []


def _with_nullable_holders(nodes: list[NotedNode]) -> list[NotedNode]:
    """Add the first branch of each `anyOf`, to which `nullable` may have moved keywords."""
    found: dict[int, NotedNode] = {}
    for noted in nodes:
        for branch in noted.node.get("anyOf", ())[:1]:
            if isinstance(branch, dict):
                found.setdefault(id(branch), noted._replace(node=branch))
        found.setdefault(id(noted.node), noted)
    return list(found.values())
