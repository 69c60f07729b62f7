"""Which operations make records, and which parameters name them, as far as the contract tells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from stipula.contract.http import TEMPLATE_VARIABLE, Operation
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import to_pointer, value_at
from stipula.probing.steps import SAFE_METHODS
from stipula.probing.verbs import CREATING_WORDS, LIST, Phrase, method_of, read_phrase, segments_of
from stipula.schema.values.vocabulary import is_id, words_of

LOCATION_KEY = "header location"

_USUAL_KEYS = ("id", "uuid", "uid", "key", "slug", "name", "code")
_RARE_KEYS = ("pk", "sid", "ref", "reference", "number", "handle", "username", "login")
_MOST_REFERENCES_FOLLOWED = 10


@dataclass(eq=False)
class Collection:
    """Records of one sort, such as those at `/projects/{}/tasks`, and the operations on them."""

    path: str
    noun: str
    creator: Operation | None = None
    lister: Operation | None = None
    item_operations: list[Operation] = field(default_factory=list)
    """Those whose path ends in the id of a record, or in a verb that stands for a method."""
    keys: tuple[str, ...] = ()
    """The fields of a record that may be its id, the likeliest first."""
    expressions: list[str] = field(default_factory=list)
    """What the `links` of its creator or lister read from a call."""
    is_named_in_paths: bool = False
    is_made_by_action: bool = False
    """Whether its creator also acts on another record, as a checkout does on a cart."""
    is_key_settled: bool = False
    """Whether a read has tested the first of `keys`."""
    is_closed_to_us: bool = False
    """Whether its creator has refused our credentials."""

    @property
    def is_catalogue(self) -> bool:
        """Whether its records are there to be referred to, since we are not meant to add any."""
        return self.creator is None or self.is_closed_to_us

    def item_operation(self, method: str) -> Operation | None:
        return next((one for one in self.item_operations if method_of(one) == method), None)

    @property
    def is_made_by_creator(self) -> bool:
        """Tell whether its creator makes records. A POST may also search, or act on others."""
        if self.creator is None:
            return False
        words = words_of(f"{self.creator.path} {self.creator.operation_id or ''}")
        says_so = "201" in self.creator.responses or not CREATING_WORDS.isdisjoint(words)
        return says_so or self.is_named_in_paths


@dataclass(frozen=True)
class Source:
    """Where the value of a parameter or a property comes from."""

    collection: Collection
    keys: tuple[str, ...]
    """The fields of a record that may hold it, the likeliest first."""


def key_of(name: str) -> str:
    """Spell `orderId`, `order_id` and `Order-ID` alike."""
    return "".join(words_of(name))


def singular(word: str) -> str:
    for plural, ending in (("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch")):
        if word.endswith(plural):
            return word.removesuffix(plural) + ending
    if word.endswith(("ss", "us")):
        return word
    return word.removesuffix("s")


def _path_of(segments: Sequence[str]) -> str:
    return TEMPLATE_VARIABLE.sub("{}", "/" + "/".join(segments))


class ResourceMap:
    """Connects operations by the contract's `links`, by their paths, and by names."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._collections: dict[str, Collection] = {}
        self._sources: dict[tuple[Operation, str], list[Source]] = {}
        self._made: dict[Operation, Collection] = {}
        self._listed: dict[Operation, list[Collection]] = {}
        self._items: dict[Operation, Collection] = {}
        self._by_noun: dict[str, list[Collection]] = {}
        self._learnt: dict[Collection | Operation, dict[str, Source]] = {}
        phrases = {operation: read_phrase(operation) for operation in operations}
        for operation, phrase in phrases.items():
            if phrase is None:
                self._add_producer(operation, segments_of(operation))
        for operation, phrase in phrases.items():
            if phrase is not None and phrase.method in ("POST", LIST):
                self._add_producer(operation, self._spell_as_known(phrase.segments))
        for operation in operations:
            self._add_links(operation, operations)
        for operation in operations:
            self._add_path_parameters(operation)
        for operation, phrase in phrases.items():
            if phrase is not None and phrase.method not in ("POST", LIST):
                self._add_item_phrase(operation, phrase)
        for collection in self.collections:
            if collection.creator is None:
                self._find_creator_by_type(collection, operations)

    @property
    def collections(self) -> list[Collection]:
        return list(self._collections.values())

    def made_by(self, operation: Operation) -> Collection | None:
        return self._made.get(operation)

    def listed_by(self, operation: Operation) -> Collection | None:
        return next(iter(self.all_listed_by(operation)), None)

    def all_listed_by(self, operation: Operation) -> list[Collection]:
        """List the collection at its path, and then the one that its `links` lead from."""
        return self._listed.get(operation, [])

    def beside(self, operation: Operation) -> Collection | None:
        """Find the collection whose record the operation is about, or at whose path it lies."""
        at_path = self._collections.get(_path_of(segments_of(operation)))
        return self._items.get(operation) or self.made_by(operation) or at_path

    def learnt_for(self, operation: Operation) -> dict[str, Source]:
        """Give what the service has shown names to refer to, by `key_of` those names.

        The operations of one collection share it, and the caller may add to it.
        """
        return self._learnt.setdefault(self.beside(operation) or operation, {})

    def adds_records(self, operation: Operation) -> bool:
        """Tell whether it adds a record, and so leaves alone the others that it names."""
        collection = self.made_by(operation)
        if collection is None:
            return False
        if "{}" in collection.path:
            # Below a record, a POST is more often an action on that record.
            return "201" in operation.responses or bool(collection.item_operations)
        return collection.is_made_by_creator

    def sources_of_parameter(self, operation: Operation, name: str) -> list[Source]:
        """List what a link or the path says of a parameter."""
        return self._sources.get((operation, name), [])

    def prefer_key(self, collection: Collection, key: str) -> None:
        """Let the paths that name the collection's records as its own do take this field."""
        usual = Source(collection, collection.keys)
        # The first two keys are the spellings of the id, by which a body is searched for it.
        collection.keys = (key, collection.noun + key, *collection.keys)
        for sources in self._sources.values():
            if usual in sources:
                sources[sources.index(usual)] = Source(collection, collection.keys)

    def subject_of(self, operation: Operation) -> Collection | None:
        """Find the collection of the last record that the operation's path names."""
        for name in TEMPLATE_VARIABLE.findall(operation.path)[-1:]:
            for source in self.sources_of_parameter(operation, name):
                return source.collection
        return self._items.get(operation)

    def source_by_name(self, operation: Operation, name: str) -> Source | None:
        """Read a name such as `order_id`, `productSku` or `author` as a record's field."""
        words = words_of(name)
        if not words:
            return None
        own = self.beside(operation)
        if words in (["parent"], ["parent", "id"]) and own is not None:
            return Source(own, own.keys)
        if words == ["ids"]:
            # In `POST /issues/close`, they are those of issues.
            own = self._find_by_words(words_of("".join(segments_of(operation)[-2:-1]))) or own
        if len(words) == 1 and is_id(name):
            if own is None or own.creator is operation:
                return None
            return Source(own, ("id", *own.keys))
        field_key = singular(words[-1])
        if is_id(name) or field_key in (*_USUAL_KEYS, "sku", "number"):
            collection = self._find_by_words(words[:-1])
            if collection is not None and collection.creator is not operation:
                keys: tuple[str, ...] = (key_of(name), field_key)
                if is_id(name):
                    keys += collection.keys
                return Source(collection, keys)
            return None
        collection = self._find_by_words(words)
        if collection is None or collection is own:
            return None
        return Source(collection, collection.keys)

    def _find_by_words(self, words: list[str]) -> Collection | None:
        """Find the collection that the last words name: `from_account` is an account."""
        for start in range(len(words)):
            noun = singular("".join(words[start:]))
            found = self._by_noun.get(noun)
            if found:
                return min(found, key=lambda one: (one.creator is None, len(one.path)))
        return None

    def _collection_at(self, segments: Sequence[str]) -> Collection:
        path = _path_of(segments)
        if path not in self._collections:
            noun = singular(key_of(path.rpartition("/")[2]))
            self._collections[path] = Collection(path, noun, keys=_keys_for("id", noun))
            self._by_noun.setdefault(noun, []).append(self._collections[path])
        return self._collections[path]

    def _spell_as_known(self, segments: list[str]) -> list[str]:
        """Let `/createNote` and `/listNotes` be about the same records."""
        parent = _path_of(segments).rpartition("/")[0]
        for known in self._by_noun.get(singular(key_of(segments[-1])), []):
            known_parent, _, name = known.path.rpartition("/")
            if known_parent == parent:
                return [*segments[:-1], name]
        return segments

    def _add_item_phrase(self, operation: Operation, phrase: Phrase) -> None:
        collection = self._collections.get(_path_of(self._spell_as_known(phrase.segments)))
        if collection is None or collection.creator is None:
            self._add_producer(operation, segments_of(operation))
        elif collection.item_operation(phrase.method) is None:
            collection.item_operations.append(operation)
            self._items[operation] = collection

    def _find_creator_by_type(
        self, collection: Collection, operations: Sequence[Operation]
    ) -> None:
        """Orders may come from a checkout: a POST elsewhere that answers as their read does."""
        reader = collection.item_operation("GET")
        if reader is None:
            return
        # A login answers with a user too. So a plain 200 counts only if we can do no harm.
        about_it = [one for one in operations if self.subject_of(one) is collection]
        statuses = ["201", "202"]
        if all(one.method in SAFE_METHODS for one in about_it):
            statuses.append("200")
        for operation, made in self._made.items():
            is_spare = not made.is_named_in_paths and not made.expressions
            is_alike = _name_types(reader, ["200"]) & _name_types(operation, statuses)
            if is_spare and is_alike and operation not in about_it:
                made.creator = None
                collection.creator = operation
                collection.is_made_by_action = "{" in operation.path
                self._made[operation] = collection
                return

    def _add_producer(self, operation: Operation, segments: list[str]) -> None:
        if TEMPLATE_VARIABLE.search(segments[-1]) and read_phrase(operation) is None:
            return
        if operation.method == "GET":
            collection = self._collection_at(segments)
            collection.lister = collection.lister or operation
            self._listed[operation] = [collection]
        elif operation.method == "POST":
            collection = self._collection_at(segments)
            if collection.creator is None:
                collection.creator = operation
                self._made[operation] = collection

    def _add_path_parameters(self, operation: Operation) -> None:
        segments = segments_of(operation)
        for index, segment in enumerate(segments):
            for name in TEMPLATE_VARIABLE.findall(segment):
                collection = self._find_named_at(segments[:index], name)
                keys = _keys_for(name, collection.noun)
                linked = self._sources.setdefault((operation, name), [])
                if linked and not (collection.creator or collection.lister):
                    # Only a link tells where these records come from.
                    collection = linked[0].collection
                    keys = linked[0].keys
                else:
                    linked.append(Source(collection, keys))
                    collection.is_named_in_paths = True
                if index == len(segments) - 1 and segment == f"{{{name}}}":
                    if not collection.item_operations:
                        collection.keys = keys
                    collection.item_operations.append(operation)
                    self._items[operation] = collection

    def _find_named_at(self, before: list[str], name: str) -> Collection:
        """Find the collection of a path's variable, which need not be made at the same path."""
        here = self._collection_at(before)
        if here.creator is not None:
            return here
        for words in ([here.noun], words_of(name)[:-1]):
            elsewhere = self._find_by_words([word for word in words if word])
            if elsewhere is not None and (elsewhere.creator or here.lister is None):
                return elsewhere
        return here

    def _collection_of_links(self, operation: Operation) -> Collection:
        """Treat each reply of an operation that makes nothing as a record for its links."""
        path = f"links of {operation.name}"
        if path not in self._collections:
            self._collections[path] = Collection(path, "", lister=operation)
            self._listed.setdefault(operation, []).append(self._collections[path])
        return self._collections[path]

    def _add_links(self, operation: Operation, operations: Sequence[Operation]) -> None:
        for link in _links_of(operation):
            target = _target_of(link, operations)
            parameters = link.get("parameters")
            if target is None or not isinstance(parameters, dict):
                continue
            collection = self.made_by(operation) or self._collection_of_links(operation)
            for name, expression in parameters.items():
                if isinstance(expression, str) and expression.strip("{").startswith("$"):
                    key = expression.strip("{}")
                    collection.expressions.append(key)
                    # A name may carry its location, as in `path.id`.
                    bare = re.sub(r"^(path|query|header|cookie)\.", "", name)
                    self._sources.setdefault((target, bare), []).append(Source(collection, (key,)))


def _name_types(operation: Operation, statuses: Sequence[str]) -> set[str]:
    """Name the schemas that these responses refer to."""
    names = set()
    for status in statuses:
        if status not in operation.responses:
            continue
        for content in operation.responses[status].content.values():
            schema = content.side.schema
            if schema is not None and isinstance(schema.root, dict) and "$ref" in schema.root:
                names.add(str(schema.root["$ref"]))
    return names


def _keys_for(name: str, noun: str) -> tuple[str, ...]:
    key = key_of(name)
    keys = [key, key.removeprefix(noun), LOCATION_KEY, noun + key, f"{noun}id", *_USUAL_KEYS]
    if is_id(name):
        keys.insert(2, "id")
    for rare in _RARE_KEYS:
        keys += [rare, noun + rare]
    return tuple(dict.fromkeys(filter(None, keys)))


def _links_of(operation: Operation) -> Iterator[JsonObject]:
    for response in operation.responses.values():
        document = response.place.document.data
        written = _follow(document, {"$ref": f"#{response.place.pointer}"})
        links = written.get("links") or written.get("x-links")
        if isinstance(links, dict) and not response.status.startswith(("4", "5")):
            for link in links.values():
                yield _follow(document, link)


def _follow(document: JsonValue, value: JsonValue) -> JsonObject:
    """Resolve an object's references within its file. What leads nowhere counts as empty."""
    for _ in range(_MOST_REFERENCES_FOLLOWED):
        if not isinstance(value, dict):
            break
        if "$ref" not in value:
            return value
        try:
            value = value_at(document, unquote(str(value["$ref"]).removeprefix("#")))
        except (LookupError, ValueError):
            break
    return {}


def _target_of(link: JsonObject, operations: Sequence[Operation]) -> Operation | None:
    pointer = unquote(str(link.get("operationRef", "")).partition("#")[2])
    for operation in operations:
        if operation.operation_id is not None and operation.operation_id == link.get("operationId"):
            return operation
        if pointer == to_pointer(["paths", operation.path, operation.method.lower()]):
            return operation
    return None
