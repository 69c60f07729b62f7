"""Class hierarchies, read as the generators that write them mean them.

springdoc and Swashbuckle write a child as an `allOf` with its parent, and a value of the parent's
class as a `oneOf` of its children. The discriminator, if there is one, stands on the parent. By the
letter nearly every value then fits several children, and so fails the `oneOf`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

from stipula.documents.json_types import JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.dialects import KEYWORDS
from stipula.schema.graphs import reachable
from stipula.schema.linked import definition_name, reference_to
from stipula.schema.linker import Linker
from stipula.schema.translation import NotedNode
from stipula.sources.openapi.closed_bases import ClosedBases
from stipula.sources.openapi.discriminators import (
    add_implicit_tags,
    hold_to_tags,
    property_schemas,
    referring_branches,
)

INHERITANCE_KEYWORDS = ("allOf", "anyOf", "oneOf", "discriminator")


class Inheritance:
    """Rewrites linked schemas, so that all who read them see what the hierarchy means."""

    def __init__(self, linker: Linker, components: Collection[str]) -> None:
        self._definitions = linker.definitions
        self._components = components
        self._closed_bases = ClosedBases(linker)
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._choosing_parents: list[str] = []

    def note_choosing_parent(self, name: str) -> None:
        """Note a parent that lists its children as a union, and so has their values."""
        self._choosing_parents.append(name)

    def spell_out(self, names: list[str], nodes: list[NotedNode]) -> list[str]:
        """Rewrite what has just been linked, and return the names of the definitions that it adds.

        `nodes` are those in the definitions `names` that have one of `INHERITANCE_KEYWORDS`.
        """
        for name in names:
            self._note_parents(name)
        if not nodes:
            return []
        tagged = [noted for noted in nodes if "discriminator" in noted.node]
        for noted in tagged:
            self._complete_mapping(noted)
        while self._choosing_parents:
            self._closed_bases.open_parent(self._choosing_parents.pop())
        for noted in tagged:
            if self._is_parent(noted):
                self._closed_bases.open_parent(noted.definition)
        for noted in nodes:
            self._closed_bases.merge(noted.node)
        for noted in nodes:
            self._tell_branches_apart(noted.node)
        return self._closed_bases.take_new_copies()

    def _note_parents(self, name: str) -> None:
        node = self._definitions[name]
        if not isinstance(node, dict):
            return
        for base in node.get("allOf", ()):
            if isinstance(base, dict) and "$ref" in base:
                parent = definition_name(base["$ref"])
                self._parents[name].append(parent)
                if name in self._components:  # no other has a name that could be its tag
                    self._children[parent].append(name)

    def _is_parent(self, noted: NotedNode) -> bool:
        is_whole_definition = noted.node is self._definitions[noted.definition]
        return is_whole_definition and noted.definition in self._children

    def _descendants(self, name: str) -> list[str]:
        return reachable([name], lambda each: self._children.get(each, ()))[1:]

    def _lineage(self, branch: JsonObject) -> list[str]:
        """List the definition that a branch names, and then its ancestors, the nearest first."""
        name = definition_name(branch["$ref"])
        return reachable([name], lambda each: self._parents.get(each, ()))

    def _complete_mapping(self, noted: NotedNode) -> None:
        references = [branch["$ref"] for branch in referring_branches(noted.node)]
        discriminator = noted.node["discriminator"]
        if not references and noted.node is self._definitions[noted.definition]:
            # A child that repeats its parent's properties is known only from the mapping.
            for child in discriminator["mapping"].values():
                self._parents[definition_name(child)].append(noted.definition)
            references = [reference_to(name) for name in self._descendants(noted.definition)]
        add_implicit_tags(discriminator, references, self._definitions)

    def _tell_branches_apart(self, node: JsonObject) -> None:
        branches = referring_branches(node)
        if "discriminator" in node:
            hold_to_tags(branches, node["discriminator"], self._definitions)
            return
        if not branches or not self._parents:
            return
        families: dict[str, list[JsonObject]] = defaultdict(list)
        for branch in branches:
            for ancestor in self._lineage(branch):
                families[ancestor].append(branch)
        is_tagged = False
        for ancestor, members in families.items():
            if self._is_tagged_family(node, ancestor, members):
                self._hold_to_tags_of(ancestor, members)
                is_tagged = True
        if not is_tagged and "oneOf" in node and "anyOf" not in node:
            self._deduce_from_properties(node, list(families.values()))

    def _is_tagged_family(self, union: JsonObject, parent: str, members: list[JsonObject]) -> bool:
        definition = self._definitions[parent]
        if not isinstance(definition, dict) or "discriminator" not in definition:
            return False
        if len(members) > 1:
            return True
        # A lone branch is mostly a way to annotate a reference, unless it is the only child.
        children = [reference_to(name) for name in self._descendants(parent)]
        return len(union.get("oneOf", ())) == 1 and children == [members[0]["$ref"]]

    def _hold_to_tags_of(self, parent: str, members: list[JsonObject]) -> None:
        inherited = self._definitions[parent]["discriminator"]
        # The parent may be a branch too. Its tag then belongs to this union alone.
        discriminator = {**inherited, "mapping": dict(inherited["mapping"])}
        references = [member["$ref"] for member in members]
        add_implicit_tags(discriminator, references, self._definitions)
        hold_to_tags(members, discriminator, self._definitions)

    def _deduce_from_properties(self, union: JsonObject, families: list[list[JsonObject]]) -> None:
        """Read a `oneOf` of related classes that no tag and no required property tells apart.

        A value is then of the class whose properties it has, and may be of several.
        """
        members = max(families, key=len)
        is_plain = all(KEYWORDS.intersection(member) == {"$ref"} for member in members)
        if len(members) < 2 or not is_plain or not self._has_lookalikes(members):
            return
        union["anyOf"] = union.pop("oneOf")
        parts_by_member = [self._conjuncts(member) for member in members]
        all_names: dict[str, None] = {}
        for parts in parts_by_member:
            all_names.update(_declared_names(parts))
        for member, parts in zip(members, parts_by_member, strict=True):
            own_names = _declared_names(parts)
            foreign_names = [name for name in all_names if name not in own_names]
            if foreign_names and not any(map(_speaks_of_other_names, parts)):
                member["properties"] = dict.fromkeys(foreign_names, False)

    def _has_lookalikes(self, members: list[JsonObject]) -> bool:
        """Tell whether two of these require the same properties, and list the same values."""
        demands = Counter(map(self._demands, members))
        return len(demands) < len(members)

    def _demands(self, member: JsonObject) -> frozenset[tuple[str, str]]:
        required: set[str] = set()
        for part in self._conjuncts(member):
            required.update(part.get("required", ()))
        demands = set()
        for name in required:
            demands.add((name, ""))
            for schema in property_schemas(member, name, self._definitions):
                constraints = {key: schema[key] for key in sorted(KEYWORDS.intersection(schema))}
                demands.add((name, repr(constraints)))
        return frozenset(demands)

    def _conjuncts(self, node: JsonObject) -> list[JsonObject]:
        return in_place_subschemas(node, self._definitions, ("allOf",))


def _declared_names(parts: list[JsonObject]) -> dict[str, None]:
    names: dict[str, None] = {}
    for part in parts:
        names.update(dict.fromkeys(part.get("properties", ())))
    return names


def _speaks_of_other_names(part: JsonObject) -> bool:
    keywords = ("additionalProperties", "unevaluatedProperties", "patternProperties")
    return any(keyword in part for keyword in (*keywords, "oneOf", "anyOf"))
