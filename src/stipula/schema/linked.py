"""The one form in which the rest of Stipula sees a schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote

from stipula.documents.document import Place
from stipula.documents.pointers import Json, escape_token, unescape_token
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.traversal import descendants

_PREFIX = "#/$defs/"


@lru_cache(maxsize=16384)
def reference_to(name: str) -> str:
    """The `$ref` value that leads to the definition `name`."""
    return _PREFIX + quote(escape_token(name), safe="~!$&'()*+,;=:@")


@lru_cache(maxsize=16384)
def definition_name(reference: str) -> str:
    """The definition that a `$ref` value of a linked schema leads to."""
    return unescape_token(unquote(reference[len(_PREFIX) :]))


def referenced_names(node: Json) -> list[str]:
    """The definitions that `node` refers to directly, in order of first use."""
    references = (part["$ref"] for _, part in descendants(node) if "$ref" in part)
    return [definition_name(reference) for reference in dict.fromkeys(references)]


@dataclass(frozen=True, eq=False)
class Schema:
    """A schema of any draft and any number of files, restated as draft 2020-12.

    Linking makes it, and all that validates, compares or generates reads this form alone, so none
    of that knows of drafts or files.

    Every `$ref` is `#/$defs/<name>` and leads to an entry of `definitions`. No node holds
    `$schema`, `$id`, `$defs`, an anchor or a dynamic reference, and no chain of references comes
    back to its start without entering a property or an item. Annotations and unknown keywords
    stay. The definitions of a bundle or folder are shared by all its subjects. Treat nodes as
    read-only.
    """

    root: Json
    definitions: Mapping[str, Json] = field(default_factory=dict)
    place: Place | None = None
    """Where `root` is written."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where each definition is written."""

    def target(self, reference: str) -> Json:
        return self.definitions[definition_name(reference)]

    def at(self, node: Json) -> "Schema":
        """A subschema, or any node that uses these definitions, as a schema of its own."""
        return Schema(node, self.definitions, None, self.places)

    def reachable(self) -> list[str]:
        """The names of the definitions that `root` uses, directly or not, sorted."""
        return list(Definitions(self.definitions).used_by(self.root))

    def standalone(self) -> Json:
        """One ordinary JSON Schema document that means the same."""
        names = self.reachable()
        if not names:
            return self.root
        return {**self.root, "$defs": {name: self.definitions[name] for name in names}}
