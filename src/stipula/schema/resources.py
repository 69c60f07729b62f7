"""Finds what a reference points at: by `$id`, by anchor, or as a path. Never over the network.

The `referencing` library finds the same targets, but does not say where they are written.
"""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json, from_pointer, to_pointer, value_at
from stipula.schema.dialects import DEFINITION_KEYWORDS, DRAFT_2020, Dialect, dialect_named
from stipula.schema.traversal import Path, written_subschemas

Opener = Callable[[str], tuple[str, Document] | None]
"""Opens a path from the source's folder. Gives the file's one name and its content, or None.

Raises `UnresolvedError` for a file that it may not read.
"""

RECURSIVE_ANCHOR = "$recursive"  # no real anchor can start with `$`

# Files get addresses that are the same on every machine, deep enough for `..` to climb.
_FILE_BASE = "file:///" + "_/" * 32
_NOTABLE = frozenset(
    {"$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "unevaluatedItems"}
)


class UnresolvedError(Exception):
    """Says why a reference leads nowhere."""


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
    node: Json
    uri: str
    file: str | None
    dialect: Dialect
    container: str = "/$defs"
    anchors: dict[str, Place] = field(default_factory=dict)
    dynamic_anchors: dict[str, Place] = field(default_factory=dict)

    @property
    def declared(self) -> Json:
        """Its `$schema`, as written."""
        return self.node.get("$schema") if isinstance(self.node, dict) else None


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
        embedding_of: Callable[[Json], Embedding | None] = lambda data: None,
    ) -> None:
        self._opener, self._embedding_of = opener, embedding_of
        self._by_place: dict[tuple[Document, str], Resource] = {}
        self._partitioned: set[Document] = set()
        """Those that hold a resource other than their root."""
        self._by_uri: dict[str, list[Resource]] = {}
        self._by_file: dict[str, Resource] = {}
        self._outward: list[tuple[str, Resource]] = []
        self.definitions: list[Place] = []
        """Every entry of a `$defs` in the contract's own files, used or not."""
        self.has_unevaluated_items = False
        self.reaches_other_files = False
        self._usual = DRAFT_2020

    def add(self, place: Place, file: str | None, *, is_own: bool = True) -> Resource:
        """Take in a root schema that is written in `file`."""
        node = value_at(place.document.data, place.pointer)
        resource = Resource(place, node, _join(_FILE_BASE, quote(file or "")), file, DRAFT_2020)
        self._by_place[place] = resource
        if place.pointer:
            self._partitioned.add(place.document)
        if file is not None and not place.pointer:
            self._by_file[file] = resource
        if not place.pointer and (embedding := self._embedding_of(node)):
            resource.dialect, resource.container = embedding.dialect, embedding.container
            if is_own:  # the files that it refers to are written in its dialect too
                self._usual = embedding.dialect
            if embedding.address:
                self._identify(embedding.address, node, place, resource, embedding.dialect)
            with suppress(LookupError, AttributeError):
                for name, schema in value_at(node, embedding.container).items():
                    self.scan(
                        schema, Place(place.document, embedding.container).child(name), is_own
                    )
        else:
            resource.dialect = dialect_named(resource.declared) or self._usual
            self.scan(node, place, is_own)
        return resource

    def scan(self, node: Json, place: Place, is_own: bool = False) -> None:
        """Note the names that the schema at `place` declares, and the files that it wants."""
        if (base := self.around(place)).dialect.id_keyword:
            self._scan(node, from_pointer(place.pointer), base, is_own)

    def open_referenced_files(self) -> None:
        """Read them all first, so that an `$id` is found whichever reference comes first."""
        while self._outward:
            with suppress(UnresolvedError):  # reported where the reference is linked
                self._resource_at(*self._outward.pop(0))

    def rival(self, resource: Resource) -> Resource | None:
        """An earlier schema that has the same `$id`."""
        first = self._by_uri.get(resource.uri, [resource])[0]
        return None if first is resource or first.node == resource.node else first

    @property
    def is_one_scope(self) -> bool:
        """Whether a subschema means the same wherever it stands, and however it is reached."""
        resources = self._by_place.values()
        return len(resources) == 1 and not any(one.dynamic_anchors for one in resources)

    def starting_at(self, place: Place) -> Resource | None:
        return self._by_place.get(place)

    def around(self, place: Place) -> Resource:
        document, pointer = place
        if document not in self._partitioned:
            pointer = ""
        while (resource := self._by_place.get((document, pointer))) is None:
            pointer = pointer.rpartition("/")[0]
        return resource

    def resolve(self, reference: str, base: Resource) -> Place:
        address, _, fragment = reference.partition("#")
        resource = self._resource_at(address, base) if address else base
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

    def _scan(self, node: Json, path: Path, base: Resource, is_own: bool) -> None:
        if not isinstance(node, dict):
            return
        if not _NOTABLE.isdisjoint(node):
            base = self._note(node, Place(base.place.document, to_pointer(path)), base)
        if isinstance(node.get("$ref"), str) and (address := node["$ref"].partition("#")[0]):
            self._outward.append((address, base))
        for step, child in written_subschemas(node):
            if is_own and step[0] in DEFINITION_KEYWORDS:
                self.definitions.append(Place(base.place.document, to_pointer(path + step)))
            self._scan(child, path + step, base, is_own)

    def _note(self, node: dict[str, Json], place: Place, base: Resource) -> Resource:
        """Record the names that `node` declares. Gives its resource."""
        dialect = dialect_named(node.get("$schema")) or base.dialect
        identifier = node.get(dialect.id_keyword or "")
        is_hidden = dialect.is_legacy and "$ref" in node and place != base.place
        if isinstance(identifier, str) and not is_hidden:
            address, _, anchor = identifier.partition("#")
            if address:
                base = self._identify(address, node, place, base, dialect)
            if anchor:
                base.anchors.setdefault(anchor, place)
        for keyword in ("$anchor", "$dynamicAnchor"):
            if isinstance(node.get(keyword), str):
                base.anchors.setdefault(node[keyword], place)
        if isinstance(node.get("$dynamicAnchor"), str) and "$dynamicRef" in base.dialect.keywords:
            base.dynamic_anchors.setdefault(node["$dynamicAnchor"], place)
        if node.get("$recursiveAnchor") is True and place == base.place:
            base.dynamic_anchors[RECURSIVE_ANCHOR] = place
        self.has_unevaluated_items |= "unevaluatedItems" in node
        return base

    def _identify(
        self, address: str, node: Json, place: Place, base: Resource, dialect: Dialect
    ) -> Resource:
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
            uri, is_url = _join(base.uri, address), bool(urlsplit(address).scheme)
        except ValueError:
            raise UnresolvedError("it is not a valid URI") from None
        found = self._identified(uri)
        if is_url:
            found = found or self._neighbour(uri, base)
        else:
            found = found or self._file(unquote(address), base) or self._identified(address)
        if found := found or self._metaschema(uri):
            return found
        if is_url or base.file is None:
            raise UnresolvedError(
                "no schema of this contract has that $id, and references are never fetched"
            )
        raise UnresolvedError("there is no such file, and no schema here has that $id")

    def _identified(self, uri: str) -> Resource | None:
        if uri not in self._by_uri:
            return None
        first, *others = self._by_uri[uri]
        for other in others:
            if other.node != first.node:
                places = f"{first.place.location()} and {other.place.location()}"
                raise UnresolvedError(f"two schemas have that $id: {places}")
        return first

    def _file(self, path: str, base: Resource) -> Resource | None:
        if base.file is None:
            return None
        opened = self._opener(posixpath.join(posixpath.dirname(base.file), path))
        if opened is None:
            return None
        name, document = opened
        if name not in self._by_file:
            self.reaches_other_files = True
            self.add(Place(document), name, is_own=False)
        return self._by_file[name]

    def _neighbour(self, uri: str, base: Resource) -> Resource | None:
        """The file that lies where `uri` lies from the referrer's `$id`, if it has that `$id`."""
        here, there = urlsplit(base.uri), urlsplit(uri)
        if here[:2] != there[:2] or not here.netloc or not there.path:
            return None
        self._file(
            unquote(posixpath.relpath(there.path, posixpath.dirname(here.path) or "/")), base
        )
        return self._identified(uri)

    def _metaschema(self, uri: str) -> Resource | None:
        if "://json-schema.org/" not in uri:
            return None
        from jsonschema_specifications import REGISTRY

        dialect = dialect_named(uri)
        uri = dialect.uri if dialect else uri
        if uri not in self._by_uri and uri in REGISTRY:
            self.add(Place(Document(uri, REGISTRY.contents(uri))), None, is_own=False)
        return self._identified(uri)
