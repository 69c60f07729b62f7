"""Gathers all the schemas of a contract into one table of definitions, each with a Python name."""

import json
from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stipula.codegen.naming import TypeNames, name_sides, operation_name, pascal, type_name
from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Direction, Side, Subject
from stipula.contract.protocols import HTTP
from stipula.documents.json_types import JsonValue
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, reference_to, referenced_names
from stipula.schema.traversal import SchemaNode, map_subschemas

_NewKeys = Mapping[str, str]
"""For some definitions, the key that each gets in the catalog, by its name in the contract."""


@dataclass
class Catalog:
    """The definitions of one package. Each is known by its key, which is what a `$ref` uses."""

    definitions: dict[str, Any] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """The Python name of each definition."""
    subjects: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each subject, the key of each of its sides."""
    sides: set[str] = field(default_factory=set)
    """The keys of tools' sides, which are classes even if they declare no property."""
    inline: set[str] = field(default_factory=set)
    """The keys of operations' parameters and bodies, which the contract gives no name."""
    undirected: dict[str, JsonValue] = field(default_factory=dict)
    """For those of them that lack `readOnly` or `writeOnly` properties, the schema with these."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """Further names of definitions that several subjects share, each with its key."""
    short_names: dict[str, set[str]] = field(default_factory=dict)
    """The keys that a name stands for when no tool is named."""
    taken: TypeNames = field(default_factory=TypeNames)


def build_catalog(contract: Contract) -> Catalog:
    definitions: list[Subject] = []
    operations: list[Operation] = []
    others: list[Subject] = []
    # Of names that differ only in case or punctuation, the one already spelled as a class wins.
    for subject in sorted(contract.subjects.values(), key=lambda each: _is_respelled(each.name)):
        if not _find_schemas(subject):
            continue
        if subject.kind is DEFINITION:
            definitions.append(subject)
        elif isinstance(subject, Operation):
            operations.append(subject)
        else:
            others.append(subject)

    builder = _CatalogBuilder(contract)
    if definitions and _is_whole_file(definitions[0]):
        builder.add_single(_find_schemas(definitions[0])["value"])
    else:
        builder.add_shared([subject.name for subject in definitions])
    builder.add_operations(operations)
    builder.add_others(others)
    return builder.catalog


class _Rooted(NamedTuple):
    """A schema whose root has become one of its definitions, and the first among them."""

    root: str
    definitions: dict[str, Any]


class _CatalogBuilder:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._shared = contract.definitions
        if contract.protocol is HTTP:
            self._shared = _find_used_definitions(contract)
        self.catalog = Catalog()
        self._keys_by_identity: dict[object, str] = {}
        self._keys_by_schema: dict[Schema, str] = {}

    def add_shared(self, subjects: list[str]) -> None:
        """Add the definitions that all subjects share. Those that are subjects choose first."""
        for name in subjects:
            self.catalog.subjects[name] = {"value": name}
        for key in dict.fromkeys([*subjects, *self._shared]):
            self._define(key, self._shared[key], type_name(key))

    def add_single(self, schema: Schema) -> None:
        """Add a contract that is one schema. Its root takes its title, if no definition has."""
        root, definitions = _add_root(schema)
        node = definitions.pop(root)
        for key in sorted(definitions, key=_is_respelled):
            self._define(key, definitions[key], type_name(key))
        name = "Model"
        if isinstance(node, dict) and type_name(node.get("title", "")) not in self.catalog.taken:
            name = type_name(node.get("title", ""))
        self._define(root, node, name)
        self.catalog.subjects[""] = {"value": root}

    def add_operations(self, operations: list[Operation]) -> None:
        views: dict[Direction | None, _NewKeys] = {None: {}}
        for direction in self._contract.views:
            views[direction] = self._add_view(direction, operations)
        stems: Counter[str] = Counter()
        for operation in operations:
            stem = _number_repeated(operation_name(operation), stems)
            keys = {}
            for side, suffix in name_sides(operation).items():
                key = self._add_inline(side.readable or side, f"{stem}_{suffix}", views)
                if key is not None:
                    keys[side.name] = key
            self.catalog.subjects[operation.name] = keys

    def add_others(self, subjects: list[Subject]) -> None:
        """Add tools, and any other subjects whose sides bring definitions of their own."""
        stems: Counter[str] = Counter()
        for subject in subjects:
            stem = _number_repeated(type_name(subject.name.replace("#", " ")), stems)
            given_names: dict[str, str] = {}
            keys = {}
            for side, schema in _find_schemas(subject).items():
                keys[side] = self._add_side(schema, stem, stem + pascal(side), given_names)
            self.catalog.subjects[subject.name] = keys

    def _add_inline(
        self, side: Side, name: str, views: Mapping[Direction | None, _NewKeys]
    ) -> str | None:
        """Add the schema of a parameter or a body, and return its key."""
        catalog = self.catalog
        if side.schema is None:
            return None
        if side.schema in self._keys_by_schema:  # Several operations share it.
            key = self._keys_by_schema[side.schema]
            catalog.synonyms[catalog.taken.claim(name)] = key
            return key
        key = _find_free_key(name, catalog.definitions)
        root = _redirect(side.schema.root, views[side.direction])
        self._define(key, root, name)
        self._keys_by_schema[side.schema] = key
        catalog.inline.add(key)
        if side.declared and _differ(root, side.declared.root):
            catalog.undirected[key] = side.declared.root
        return key

    def _add_view(self, direction: Direction, operations: list[Operation]) -> _NewKeys:
        """Add a second form of each definition that is another in this direction, if it is used."""
        view = self._contract.views[direction]
        starts: list[str] = []
        for operation in operations:
            for side in operation.sides.values():
                schema = (side.readable or side).schema
                if schema and side.direction == direction:
                    starts += referenced_names(schema.root)

        users: defaultdict[str, list[str]] = defaultdict(list)

        def note_uses(user: str) -> list[str]:
            names = referenced_names(view[user])
            for name in names:
                users[name].append(user)
            return names

        used = reachable(starts, note_uses)
        changed = [name for name in used if _differ(view[name], self._shared[name])]
        suffix = f"_{pascal(direction)}"
        keys = {}
        # A definition that uses a changed one must refer to its new form, and so changes too.
        for name in sorted(reachable(changed, lambda name: users[name])):
            keys[name] = _find_free_key(name + suffix, self.catalog.definitions)
        for name, key in keys.items():
            self._define(key, _redirect(view[name], keys), self.catalog.names[name] + suffix)
        return keys

    def _add_side(
        self, schema: Schema, stem: str, side_name: str, given_names: dict[str, str]
    ) -> str:
        """Add a side with its own definitions, and return its key.

        `given_names` holds the key behind each name that this subject has given so far.
        """
        catalog = self.catalog
        if schema.definitions is self._shared:
            key = _find_free_key(side_name, catalog.definitions)
            self._define(key, schema.root, side_name)
            return key

        rooted = _add_root(schema)
        keys = self._reserve_keys(rooted, side_name)
        for name, key in keys.items():
            wanted = side_name
            if name != rooted.root:
                wanted = f"{stem}_{pascal(name)}"
                catalog.short_names.setdefault(type_name(name), set()).add(key)
            if given_names.setdefault(wanted, key) != key:
                # The other side of this subject means something else by the name.
                wanted = f"{side_name}_{pascal(name)}"
            if key not in catalog.names:
                self._define(key, _redirect(rooted.definitions[name], keys), wanted)
            elif wanted != catalog.names[key] and catalog.synonyms.get(wanted) != key:
                catalog.synonyms[catalog.taken.claim(wanted)] = key
        catalog.sides.add(keys[rooted.root])
        return keys[rooted.root]

    def _reserve_keys(self, rooted: _Rooted, side_name: str) -> _NewKeys:
        """Give each definition of a side a key. One that equals an earlier one gets the same."""
        identities = _identify(rooted.definitions)
        identities[rooted.root] = object()  # Each side is a class of its own.
        keys = {}
        for name, identity in identities.items():
            if identity not in self._keys_by_identity:
                wanted = name
                if name == rooted.root:
                    wanted = side_name
                key = _find_free_key(wanted, self.catalog.definitions)
                self._keys_by_identity[identity] = key
                self.catalog.definitions[key] = None
            keys[name] = self._keys_by_identity[identity]
        return keys

    def _define(self, key: str, node: JsonValue, name: str) -> None:
        self.catalog.definitions[key] = node
        self.catalog.names[key] = self.catalog.taken.claim(name)


def _find_schemas(subject: Subject) -> dict[str, Schema]:
    """Return the schema of each side. A defective one is there without its defective keywords."""
    schemas = {}
    for name, side in subject.sides.items():
        schema = (side.readable or side).schema
        if schema is not None:
            schemas[name] = schema
    return schemas


def _find_used_definitions(contract: Contract) -> dict[str, JsonValue]:
    """Find the definitions of an OpenAPI document that some side uses, in either direction."""
    roots = []
    for subject in contract.subjects.values():
        for side in subject.sides.values():
            usable = side.readable or side
            schema = usable.declared or usable.schema
            if schema is not None:
                roots.append(schema.root)
    used = Definitions(contract.definitions).used_by({"allOf": roots})
    return {key: node for key, node in contract.definitions.items() if key in used}


def _is_respelled(name: str) -> bool:
    return type_name(name) != name


def _is_whole_file(subject: Subject) -> bool:
    return subject.name == "" and subject.place.pointer == ""


def _add_root(schema: Schema) -> _Rooted:
    if isinstance(schema.root, dict) and "$ref" in schema.root:
        key = definition_name(schema.root["$ref"])
        # A root that refers to itself is a definition already.
        if schema.places.get(key) == schema.place:
            return _Rooted(key, {key: schema.definitions[key], **schema.definitions})
    key = _find_free_key("Root", schema.definitions)
    return _Rooted(key, {key: schema.root, **schema.definitions})


def _find_free_key(wanted: str, taken: Container[str]) -> str:
    key = wanted
    number = 1
    while key in taken:
        number += 1
        key = f"{wanted}{number}"
    return key


def _number_repeated(stem: str, stems: Counter[str]) -> str:
    stems[stem] += 1
    if stems[stem] > 1:
        return f"{stem}{stems[stem]}"
    return stem


def _differ(one: JsonValue, other: JsonValue) -> bool:
    return one is not other and one != other


def _redirect(node: SchemaNode, keys: _NewKeys) -> SchemaNode:
    """Copy a schema, with its references and its discriminators leading to the new keys."""

    def rename(reference: object) -> object:
        if isinstance(reference, str) and reference.startswith("#/$defs/"):
            name = definition_name(reference)
            return reference_to(keys.get(name, name))
        return reference

    node = map_subschemas(node, lambda part: _redirect(part, keys))
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        node["$ref"] = rename(node["$ref"])
    discriminator = node.get("discriminator")
    if isinstance(discriminator, dict) and isinstance(discriminator.get("mapping"), dict):
        mapping = {tag: rename(target) for tag, target in discriminator["mapping"].items()}
        node["discriminator"] = {**discriminator, "mapping": mapping}
    return node


def _identify(definitions: dict[str, Any]) -> dict[str, object]:
    """Give definitions equal values if they read the same, and so do all that they use."""
    texts = {name: json.dumps(node, sort_keys=True) for name, node in definitions.items()}
    graph = Definitions(definitions)
    identities: dict[str, object] = {}
    for name, node in definitions.items():
        used_texts = [(used, texts[used]) for used in graph.used_by(node)]
        identities[name] = (texts[name], *used_texts)
    return identities
