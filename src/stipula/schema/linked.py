"""The one form in which the rest of Stipula sees a schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from stipula.documents.document import Place
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import escape_token, unescape_token
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.traversal import descendants

UNREAD = "x-stipula-unread"
"""The annotation that holds a node's defective keywords, which then constrain nothing.

Each is there as it was written. The key `""` holds a whole subschema that could not be read.
"""

IGNORED = "x-stipula-ignored"
"""The annotation that holds keywords which the dialect ignores, but which frameworks obey.

These are the simple neighbours of an older `$ref`, and a `nullable` that has no effect.
"""

OPEN_COPY = " base"
"""Ends the name of the open copy of a closed definition, which is what its children extend."""

_PREFIX = "#/$defs/"


@lru_cache(maxsize=16384)
def reference_to(name: str) -> str:
    """Spell the `$ref` value that leads to the definition `name`."""
    return _PREFIX + quote(escape_token(name), safe="~!$&'()*+,;=:@")


@lru_cache(maxsize=16384)
def definition_name(reference: str) -> str:
    """Name the definition that a `$ref` value of a linked schema leads to."""
    return unescape_token(unquote(reference[len(_PREFIX) :]))


def referenced_names(node: JsonValue) -> list[str]:
    """List the definitions that `node` refers to directly, in order of first use."""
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

    root: Any
    definitions: Mapping[str, Any] = field(default_factory=dict)
    place: Place | None = None
    """Where `root` is written."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where each definition is written."""

    def target(self, reference: str) -> Any:
        return self.definitions[definition_name(reference)]

    def at(self, node: JsonValue) -> "Schema":
        """Make a schema of a subschema, or of any node that uses these definitions."""
        return Schema(node, self.definitions, None, self.places)

    def reachable(self) -> list[str]:
        """List the names of the definitions that `root` uses, directly or not, sorted."""
        return list(Definitions(self.definitions).used_by(self.root))

    def standalone(self) -> Any:
        """Make one ordinary JSON Schema document that means the same."""
        names = self.reachable()
        if not names:
            return self.root
        return {**self.root, "$defs": {name: self.definitions[name] for name in names}}
