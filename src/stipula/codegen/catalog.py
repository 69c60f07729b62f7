"""All schemas of a contract as one table of definitions, each with its Python name."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count

from stipula.codegen.naming import TypeNames, operation_name, pascal, side_names, type_name
from stipula.contract.http import Operation
from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Direction, Subject
from stipula.contract.protocols import HTTP
from stipula.documents.pointers import Json
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, definition_name, reference_to, referenced_names
from stipula.schema.traversal import map_subschemas


@dataclass
class Catalog:
    """Definitions are known by their key: the name that a `$ref` uses."""

    definitions: dict[str, Json] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """By key."""
    subjects: dict[str, dict[str, str]] = field(default_factory=dict)
    """The key of each side."""
    sides: set[str] = field(default_factory=set)
    """The keys of tools' sides, which are classes even if they declare no property."""
    inline: set[str] = field(default_factory=set)
    """The keys of operations' parameters and bodies, which the contract gives no name."""
    synonyms: dict[str, str] = field(default_factory=dict)
    """Further names of definitions that tools repeat, each with its key."""
    short_names: dict[str, set[str]] = field(default_factory=dict)
    """The keys that a name stands for when no tool is named."""
    undirected: dict[str, Json] = field(default_factory=dict)
    taken: TypeNames = field(default_factory=TypeNames)


def catalog_of(contract: Contract) -> Catalog:
    subjects = [subject for subject in contract.subjects.values() if subject.schemas]
    # Of names that differ only in case or punctuation, the one already spelled as a class wins.
    subjects.sort(key=lambda subject: type_name(subject.name) != subject.name)
    builder = _CatalogBuilder(
        _sound_definitions(contract) if contract.protocol is HTTP else contract.definitions
    )
    if subjects and _is_whole_file(subjects[0]):
        builder.add_single(subjects.pop(0).schemas["value"])
    else:
        builder.add_shared([subject.name for subject in subjects if subject.kind is DEFINITION])
    builder.add_operations(contract, [x for x in subjects if isinstance(x, Operation)])
    others = (x for x in subjects if x.kind is not DEFINITION and not isinstance(x, Operation))
    builder.add_sides(list(others))
    return builder.catalog


def _sound_definitions(contract: Contract) -> dict[str, Json]:
    """Those that a side without a defect uses."""
    sides = (side for subject in contract.subjects.values() for side in subject.sides.values())
    roots = (side.declared.root for side in sides if side.declared)
    used = Definitions(contract.definitions).used_by({"allOf": list(roots)})
    return {key: node for key, node in contract.definitions.items() if key in used}


def _is_whole_file(subject: Subject) -> bool:
    return subject.kind is DEFINITION and subject.name == "" and subject.place.pointer == ""


def _with_root(schema: Schema) -> tuple[str, dict[str, Json]]:
    """The root's key, and the definitions with the root first among them."""
    if isinstance(schema.root, dict) and "$ref" in schema.root:
        key = definition_name(schema.root["$ref"])
        if schema.places.get(key) == schema.place:  # a root that refers to itself
            return key, {key: schema.definitions[key], **schema.definitions}
    key = _fresh_key("Root", dict(schema.definitions))
    return key, {key: schema.root, **schema.definitions}


def _fresh_key(wanted: str, taken: dict[str, Json]) -> str:
    keys = (f"{wanted}{number}" if number > 1 else wanted for number in count(1))
    return next(key for key in keys if key not in taken)


def _numbered(stem: str, stems: Counter[str]) -> str:
    stems[stem] += 1
    return f"{stem}{stems[stem]}" if stems[stem] > 1 else stem


def _differ(one: Json, other: Json) -> bool:
    return one is not other and one != other


def _renamed(node: Json, keys: dict[str, str]) -> Json:
    node = map_subschemas(node, lambda part: _renamed(part, keys))
    if isinstance(node, dict) and "$ref" in node:
        node["$ref"] = reference_to(keys.get(name := definition_name(node["$ref"]), name))
    return node


def _identities(definitions: dict[str, Json]) -> dict[str, tuple[object, ...]]:
    """Equal for definitions that read the same, as do all those that they use."""
    texts = {name: json.dumps(node, sort_keys=True) for name, node in definitions.items()}
    graph = Definitions(definitions)
    return {
        name: (texts[name], *((used, texts[used]) for used in graph.used_by(node)))
        for name, node in definitions.items()
    }


class _CatalogBuilder:
    def __init__(self, shared: Mapping[str, Json]) -> None:
        self._shared = shared
        self.catalog = Catalog()
        self._keys: dict[tuple[object, ...], str] = {}

    def add_shared(self, names: list[str]) -> None:
        self.catalog.subjects = {name: {"value": name} for name in names}
        for key in dict.fromkeys([*names, *self._shared]):
            self._define(key, self._shared[key], type_name(key))

    def add_single(self, schema: Schema) -> None:
        root, definitions = _with_root(schema)
        node = definitions.pop(root)
        for key in sorted(definitions, key=lambda key: type_name(key) != key):
            self._define(key, definitions[key], type_name(key))
        title = type_name(node.get("title", "") if isinstance(node, dict) else "")
        self._define(root, node, "Model" if title in self.catalog.taken else title)
        self.catalog.subjects[""] = {"value": root}

    def add_operations(self, contract: Contract, operations: list[Operation]) -> None:
        views = {x: self._add_view(contract, x, operations) for x in contract.views}
        stems, shared = Counter[str](), dict[int, str]()
        for operation in operations:
            stem = _numbered(operation_name(operation), stems)
            keys = self.catalog.subjects[operation.name] = {}
            for side, name in side_names(operation).items():
                if (schema := side.schema) is None:
                    continue
                if id(schema) in shared:  # a parameter or a response of several operations
                    synonym = self.catalog.taken.claim(f"{stem}_{name}")
                    self.catalog.synonyms[synonym] = shared[id(schema)]
                else:
                    key = shared[id(schema)] = _fresh_key(
                        f"{stem}_{name}", self.catalog.definitions
                    )
                    root = _renamed(schema.root, views[side.direction] if side.direction else {})
                    self._define(key, root, f"{stem}_{name}")
                    self.catalog.inline.add(key)
                    if side.declared and _differ(root, side.declared.root):
                        self.catalog.undirected[key] = side.declared.root
                keys[side.name] = shared[id(schema)]

    def _add_view(
        self, contract: Contract, direction: Direction, operations: list[Operation]
    ) -> dict[str, str]:
        """The key of each definition that is another in this direction, and is used in it."""
        view = contract.views[direction]
        sides = (side for operation in operations for side in operation.sides.values())
        roots = (side.schema.root for side in sides if side.schema and side.direction == direction)
        users: defaultdict[str, list[str]] = defaultdict(list)

        def uses(user: str) -> list[str]:
            names = referenced_names(view[user])
            for name in names:
                users[name].append(user)
            return names

        used = reachable((name for root in roots for name in referenced_names(root)), uses)
        changed = (name for name in used if _differ(view[name], self._shared[name]))
        suffix = f"_{pascal(direction)}"
        keys = {
            name: _fresh_key(name + suffix, self.catalog.definitions)
            for name in sorted(reachable(changed, users.__getitem__))
        }
        for name, key in keys.items():
            self._define(key, _renamed(view[name], keys), self.catalog.names[name] + suffix)
        return keys

    def add_sides(self, subjects: list[Subject]) -> None:
        stems = Counter[str]()
        for subject in subjects:
            stem = _numbered(type_name(subject.name.replace("#", " ")), stems)
            named: dict[str, str] = {}
            self.catalog.subjects[subject.name] = {
                side: self._add_side(schema, stem, side, named)
                for side, schema in subject.schemas.items()
            }

    def _add_side(self, schema: Schema, stem: str, side: str, named: dict[str, str]) -> str:
        """`named` holds the key behind each name that this subject has given so far."""
        catalog, side_name = self.catalog, stem + pascal(side)
        if schema.definitions is self._shared:
            key = _fresh_key(side_name, catalog.definitions)
            self._define(key, schema.root, side_name)
            return key
        root, definitions = _with_root(schema)
        identities = _identities(definitions) | {root: (object(),)}
        keys, fresh = {}, []
        for name, identity in identities.items():
            if identity not in self._keys:
                key = _fresh_key(side_name if name == root else name, catalog.definitions)
                self._keys[identity], catalog.definitions[key] = key, None
                fresh.append(name)
            keys[name] = self._keys[identity]
        for name, key in keys.items():
            wanted = side_name if name == root else f"{stem}_{pascal(name)}"
            if named.setdefault(wanted, key) != key:
                wanted = f"{side_name}_{pascal(name)}"
            if name in fresh:
                self._define(key, _renamed(definitions[name], keys), wanted)
            elif wanted != catalog.names[key] and catalog.synonyms.get(wanted) != key:
                catalog.synonyms[catalog.taken.claim(wanted)] = key
            if name != root:
                catalog.short_names.setdefault(type_name(name), set()).add(key)
        catalog.sides.add(keys[root])
        return keys[root]

    def _define(self, key: str, node: Json, name: str) -> None:
        self.catalog.definitions[key] = node
        self.catalog.names[key] = self.catalog.taken.claim(name)
