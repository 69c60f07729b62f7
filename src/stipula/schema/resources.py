"""Finds what a reference points at: by `$id`, by anchor, or as a path. Never over the network.

The `referencing` library finds the same targets, but does not say where they are written.
"""

import posixpath
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from stipula.documents.document import Document, Place
from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import value_at
from stipula.schema.dialects import DEFINITION_KEYWORDS, DRAFT_2020, Dialect, dialect_named
from stipula.schema.traversal import Path, written_subschemas

RECURSIVE_ANCHOR = "$recursive"  # no real anchor can start with `$`

DynamicScope = frozenset[tuple[str, Place]]
"""For each dynamic anchor, the outermost schema that declared it on the way here."""
NO_SCOPE: DynamicScope = frozenset()

# Files get addresses that are the same on every machine, deep enough for `..` to climb.
_FILE_BASE = "file:///" + "_/" * 32
_NOTABLE = frozenset(
    {"$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "unevaluatedItems"}
)


class UnresolvedError(Exception):
    """Says why a reference leads nowhere."""

    outside_reference: str | None = None
    """`resolve` puts the reference here, if the error is an `OutsideError`."""

    def describe(self, reference: str) -> str:
        return f"the reference {reference!r} leads nowhere: {self}"


class OutsideError(UnresolvedError):
    """A reference leads to a URL or a file that is not at hand, and that may change unseen."""


class OpenedFile(NamedTuple):
    name: str
    """The file's one name, however a reference spells it."""
    document: Document


Opener = Callable[[str], OpenedFile | None]
"""Opens a path from the source's folder, or the local copy of a URL, if there is one.

It raises `OutsideError` for a file that it may not read.
"""


class Embedding(NamedTuple):
    """How a document that is no schema itself holds schemas."""

    dialect: Dialect
    container: str
    """The pointer of the object that holds them by name."""
    address: str = ""
    """The URI that the document gives itself."""


@dataclass(eq=False)
class Resource:
    """A schema with an address of its own: the root of a file or a tool's side, or an `$id`."""

    place: Place
    node: JsonValue
    uri: str
    file: str | None
    dialect: Dialect
    container: str = "/$defs"
    anchors: dict[str, Place] = field(default_factory=dict)
    dynamic_anchors: dict[str, Place] = field(default_factory=dict)

    @property
    def declared(self) -> JsonValue:
        """Its `$schema`, as written."""
        if isinstance(self.node, dict):
            return self.node.get("$schema")
        return None

    def enter(self, scope: DynamicScope) -> DynamicScope:
        """Add its dynamic anchors to `scope`. Those that are there already win."""
        if not self.dynamic_anchors:
            return scope
        return frozenset({**self.dynamic_anchors, **dict(scope)}.items())


def is_web_address(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def path_from(file: str, address: str) -> str:
    """Find the path that a relative reference in `file` leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(address)))


def _join(base: str, address: str) -> str:
    scheme, separator, rest = base.partition("://")
    if not separator or urlsplit(address).scheme:
        return address
    # urljoin leaves schemes that it does not know unjoined.
    return scheme + urljoin("http://" + rest, address).removeprefix("http")


class Resources:
    """The schemas that may refer to each other."""

    def __init__(
        self,
        opener: Opener = lambda path: None,
        embedding_of: Callable[[JsonValue], Embedding | None] = lambda data: None,
        plain_definitions: set[bytes] | None = None,
    ) -> None:
        """`plain_definitions` may be shared by schemas that repeat definitions, as tools do.

        It collects the spellings of those in which a scan finds nothing, to spare the next scan.
        """
        self.definitions: list[Place] = []
        """Every entry of a `$defs` in the contract's own files, used or not."""
        self.has_unevaluated_items = False
        self.reaches_other_files = False
        self._opener = opener
        self._plain_definitions: set[bytes] = set()
        if plain_definitions is not None:
            self._plain_definitions = plain_definitions
        self._embedding_of = embedding_of
        self._by_place: dict[tuple[Document, str], Resource] = {}
        self._by_uri: dict[str, list[Resource]] = {}
        self._by_file: dict[str, Resource] = {}
        # The documents that hold a resource other than their root.
        self._partitioned: set[Document] = set()
        # The addresses that references name, each with the resource that it is relative to.
        self._outward: deque[tuple[str, Resource]] = deque()
        self._usual_dialect = DRAFT_2020
        self._has_dynamic_anchors = False

    def add(self, place: Place, file: str | None, *, is_own: bool = True) -> Resource:
        """Take in a root schema that is written in `file`."""
        uri = _FILE_BASE
        if file and is_web_address(file):
            uri = file
        elif file:
            uri = _join(_FILE_BASE, quote(file))
        resource = Resource(place, place.value, uri, file, DRAFT_2020)
        self._by_place[place] = resource
        embedding = None
        if place.pointer:
            self._partitioned.add(place.document)
        else:
            embedding = self._embedding_of(resource.node)
            if file is not None:
                self._by_file[file] = resource
        if embedding:
            self._add_embedded(resource, embedding, is_own)
        else:
            resource.dialect = dialect_named(resource.declared) or self._usual_dialect
            self.scan(resource.node, place, is_own)
        return resource

    def scan(self, node: JsonValue, place: Place, is_own: bool = False) -> None:
        """Note the names that the schema at `place` declares, and the files that it wants."""
        base = self.around(place)
        if base.dialect.id_keyword:
            self._scan(node, place, base, is_own)

    def open_referenced_files(self) -> None:
        """Read them all first, so that an `$id` is found whichever reference comes first."""
        while self._outward:
            address, base = self._outward.popleft()
            with suppress(UnresolvedError):  # reported where the reference is linked
                self._resource_at(address, base)

    def rival(self, resource: Resource) -> Resource | None:
        """Find an earlier and different schema that has the same `$id`."""
        first = self._by_uri.get(resource.uri, [resource])[0]
        if first is resource or first.node == resource.node:
            return None
        return first

    @property
    def is_one_scope(self) -> bool:
        """Whether a subschema means the same wherever it stands, and however it is reached."""
        return len(self._by_place) == 1 and not self._has_dynamic_anchors

    def starting_at(self, place: Place) -> Resource | None:
        return self._by_place.get(place)

    def around(self, place: Place) -> Resource:
        """Find the innermost resource that holds `place`."""
        document, pointer = place
        if document not in self._partitioned:
            pointer = ""
        while (document, pointer) not in self._by_place:
            pointer = pointer.rpartition("/")[0]
        return self._by_place[document, pointer]

    def resolve(self, reference: str, base: Resource) -> Place:
        """Find the place that a reference in `base` leads to, or raise `UnresolvedError`."""
        address, _, fragment = reference.partition("#")
        resource = base
        try:
            if address:
                resource = self._resource_at(address, base)
        except OutsideError as error:
            error.outside_reference = reference
            raise
        fragment = unquote(fragment)
        if fragment and not fragment.startswith("/"):
            if fragment not in resource.anchors:
                raise UnresolvedError(f"{resource.place.document.name} has no anchor {fragment!r}")
            return resource.anchors[fragment]
        if address and fragment.startswith("/$defs/"):
            # A TypeSpec source becomes an OpenAPI document with its first operation.
            fragment = resource.container + fragment.removeprefix("/$defs")
        try:
            value_at(resource.node, fragment)
        except LookupError:
            raise UnresolvedError("nothing stands at that pointer") from None
        return Place(resource.place.document, resource.place.pointer + fragment)

    def _scan(self, node: JsonValue, place: Place, base: Resource, is_own: bool) -> bool:
        """Scan a schema, and tell whether it held anything to note."""
        has_notes = False
        # Each subschema has its parent's path apart from its own step, which most never need.
        pending: list[tuple[Path, Path, JsonValue, Resource]] = [((), (), node, base)]
        while pending:
            parent, step, node, base = pending.pop()
            if step and step[0] in DEFINITION_KEYWORDS:
                self._scan_definition(node, place.child(*parent, *step), base, is_own)
                has_notes = True
                continue
            if not isinstance(node, dict):
                continue
            if not _NOTABLE.isdisjoint(node):
                base = self._note_names(node, place.child(*parent, *step), base)
                has_notes = True
            reference = node.get("$ref")
            if isinstance(reference, str) and reference and not reference.startswith("#"):
                self._outward.append((reference.partition("#")[0], base))
                has_notes = True
            for inner_step, child in reversed(written_subschemas(node)):
                pending.append((parent + step, inner_step, child, base))
        return has_notes

    def _scan_definition(self, node: JsonValue, place: Place, base: Resource, is_own: bool) -> None:
        if is_own:
            self.definitions.append(place)
        text = spelling(node)
        if text not in self._plain_definitions and not self._scan(node, place, base, is_own):
            self._plain_definitions.add(text)

    def _add_embedded(self, resource: Resource, embedding: Embedding, is_own: bool) -> None:
        resource.dialect = embedding.dialect
        resource.container = embedding.container
        if is_own:  # the files that it refers to are written in its dialect too
            self._usual_dialect = embedding.dialect
        if embedding.address:
            self._identify(embedding.address, resource.place, resource, embedding.dialect)
        container = Place(resource.place.document, embedding.container)
        try:
            schemas = container.value
        except LookupError:
            return
        if isinstance(schemas, dict):
            for name, schema in schemas.items():
                self.scan(schema, container.child(name), is_own)

    def _note_names(self, node: JsonObject, place: Place, base: Resource) -> Resource:
        """Record the `$id` and the anchors that `node` declares, and return its resource."""
        dialect = dialect_named(node.get("$schema")) or base.dialect
        identifier = node.get(dialect.id_keyword or "")
        is_hidden = dialect.is_legacy and "$ref" in node and place != base.place
        if isinstance(identifier, str) and not is_hidden:
            address, _, anchor = identifier.partition("#")
            if address:
                base = self._identify(address, place, base, dialect, node)
            if anchor:
                base.anchors.setdefault(anchor, place)
        for keyword in ("$anchor", "$dynamicAnchor"):
            if isinstance(node.get(keyword), str):
                base.anchors.setdefault(node[keyword], place)
        if isinstance(node.get("$dynamicAnchor"), str) and "$dynamicRef" in base.dialect.keywords:
            base.dynamic_anchors.setdefault(node["$dynamicAnchor"], place)
        if node.get("$recursiveAnchor") is True and place == base.place:
            base.dynamic_anchors[RECURSIVE_ANCHOR] = place
        self._has_dynamic_anchors |= bool(base.dynamic_anchors)
        self.has_unevaluated_items |= "unevaluatedItems" in node
        return base

    def _identify(
        self, address: str, place: Place, base: Resource, dialect: Dialect, node: JsonValue = None
    ) -> Resource:
        """Give the resource at `place` its address. If there is none yet, `node` becomes one."""
        try:
            uri = _join(base.uri, address)
        except ValueError:
            uri = address
        resource = self._by_place.setdefault(place, Resource(place, node, uri, base.file, dialect))
        resource.uri = uri
        self._partitioned.add(place.document)
        # A bare id such as "Order" is also found from other folders, as it is by most validators.
        for key in dict.fromkeys((uri, address)):
            self._by_uri.setdefault(key, []).append(resource)
        return resource

    def _resource_at(self, address: str, base: Resource) -> Resource:
        try:
            uri = _join(base.uri, address)
            is_absolute = bool(urlsplit(address).scheme)
        except ValueError:
            raise UnresolvedError("it is not a valid URI") from None
        found = self._find_by_id(uri)
        if is_absolute:
            found = found or self._open_neighbour(uri, base)
        else:
            found = found or self._open_beside(address, base) or self._find_by_id(address)
        if is_web_address(uri):
            found = found or self._open(uri) or self._open_metaschema(uri)
        if found:
            return found
        if is_absolute or base.file is None or is_web_address(base.file):
            reason = "no schema of this contract has that $id, and references are never fetched"
            if is_web_address(uri):
                reason += "; save a copy, and name it by the setting `pins` or by --pin"
            raise OutsideError(reason)
        raise OutsideError("there is no such file, and no schema here has that $id")

    def _find_by_id(self, uri: str) -> Resource | None:
        if uri not in self._by_uri:
            return None
        first, *others = self._by_uri[uri]
        for other in others:
            if other.node != first.node:
                places = f"{first.place.location()} and {other.place.location()}"
                raise UnresolvedError(f"two schemas have that $id: {places}")
        return first

    def _open(self, path: str) -> Resource | None:
        opened = self._opener(path)
        if opened is None:
            return None
        if opened.name not in self._by_file:
            self.reaches_other_files = True
            self.add(Place(opened.document), opened.name, is_own=False)
        return self._by_file[opened.name]

    def _open_beside(self, address: str, base: Resource) -> Resource | None:
        if base.file is None or is_web_address(base.file):
            return None
        return self._open(path_from(base.file, address))

    def _open_neighbour(self, uri: str, base: Resource) -> Resource | None:
        """Open the file that lies where `uri` lies from the referrer's `$id`, if it has `uri`."""
        here = urlsplit(base.uri)
        there = urlsplit(uri)
        is_same_host = here.scheme == there.scheme and here.netloc == there.netloc
        if not is_same_host or not here.netloc or not there.path:
            return None
        folder = posixpath.dirname(here.path) or "/"
        self._open_beside(posixpath.relpath(there.path, folder), base)
        return self._find_by_id(uri)

    def _open_metaschema(self, uri: str) -> Resource | None:
        if "://json-schema.org/" not in uri:
            return None
        from jsonschema_specifications import REGISTRY

        dialect = dialect_named(uri)
        if dialect:
            uri = dialect.uri
        if uri not in self._by_uri and uri in REGISTRY:
            self.add(Place(Document(uri, REGISTRY.contents(uri))), None, is_own=False)
        return self._find_by_id(uri)
