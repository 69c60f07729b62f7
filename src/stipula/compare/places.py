"""Where in two linked schemas an edit is written."""

from typing import NamedTuple

from stipula.compare.wording import Step
from stipula.schema.traversal import Path


class SchemaPath(NamedTuple):
    """Where a subschema or a keyword is written."""

    definition: str | None
    """The name of the definition that holds it, or None for the root schema."""
    keys: Path = ()

    def below(self, *keys: str | int) -> "SchemaPath":
        return SchemaPath(self.definition, self.keys + keys)


class EditLocation(NamedTuple):
    """Where an edit is written in each version, or the nearest place to it."""

    old: SchemaPath
    new: SchemaPath

    @property
    def owner(self) -> str | None:
        """The definition that holds the edit in both versions."""
        if self.old.definition == self.new.definition:
            return self.new.definition
        return None


class EditKey(NamedTuple):
    """What tells one edit from the others, whichever route or direction leads to it."""

    aspect: str
    """What was edited, such as `type` or `maximum length`."""
    steps: tuple[Step, ...]
    location: EditLocation
