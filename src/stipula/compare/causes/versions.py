"""Looks up what the two versions say at a place."""

from typing import NamedTuple

from stipula.compare.causes.effects import Holder
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import Schema


class Version:
    """One of the two contracts. A place that it does not know has no schemas."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self._roots: dict[Schema | None, SchemaCursor] = {}

    def schema_of(self, holder: Holder) -> Schema | None:
        subject = self.contract.subjects.get(holder.subject)
        if subject is None:
            return None
        return subject.schemas.get(holder.side)

    def declarations_at(self, holder: Holder) -> list[JsonValue]:
        """List the schemas that the variants of its parent give a value."""
        return [root for cursor in self._cursors_at(holder) for root in cursor.roots]

    def schemas_at(self, holder: Holder, *steps: str) -> list[JsonObject]:
        """List the declarations, and all that they refer to or branch into, the nearest first."""
        return [node for cursor in self._cursors_at(holder, *steps) for node in cursor.nodes]

    def types_at(self, holder: Holder, *steps: str) -> set[str]:
        """Return the types other than null. There are none only where nothing is declared."""
        nodes = self.schemas_at(holder, *steps)
        names = set()
        for node in nodes:
            if isinstance(node.get("type"), str):
                names.add(node["type"])
            else:
                names.update(node.get("type", ()))
        names.discard("null")
        if nodes and not names:
            return {"any"}
        return names

    def description_at(self, holder: Holder, name: str) -> JsonValue:
        nodes = self.schemas_at(holder, name)
        return next((node["description"] for node in nodes if "description" in node), None)

    def _cursors_at(self, holder: Holder, *steps: str) -> list[SchemaCursor]:
        schema = self.schema_of(holder)
        if schema not in self._roots:
            self._roots[schema] = SchemaCursor.of(schema)
        cursors = [self._roots[schema]]
        for step in (*holder.path, *steps):
            children = []
            for cursor in cursors:
                # A location has `*` both for any item and for any member of a map.
                if step == "*":
                    children += [cursor.child(0), cursor.child(step)]
                elif step in cursor.names:
                    children.append(cursor.child(step))
            cursors = [child for child in children if child.roots]
        return cursors


class Versions(NamedTuple):
    old: Version
    new: Version
