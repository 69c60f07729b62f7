"""The cursor into a linked `Schema`."""

from typing import Self

from stipula.schema.explaining.cursor import Cursor
from stipula.schema.explaining.definitions import Definitions
from stipula.schema.linked import Schema
from stipula.stack import cached_property


class SchemaCursor(Cursor):
    """A `Cursor` that starts from a `Schema`, and that gives one for each part.

    The navigation itself lies in `explaining`, because generated packages carry a copy of it.
    """

    @classmethod
    def of(cls, schema: Schema | None) -> Self:
        """Return the cursor for a whole value. Without a schema, it says nothing of any part."""
        if schema is None:
            return cls(Definitions({}), [])
        return cls(Definitions(schema.definitions), [schema.root])

    @cached_property
    def schema(self) -> Schema:
        """A schema that accepts whatever any of the subschemas does."""
        roots = list(self.roots) or [True]
        if len(roots) == 1:
            return Schema(roots[0], self.definitions.nodes)
        return Schema({"anyOf": roots}, self.definitions.nodes)
