"""Finds the defective keywords that a schema lacks, in it and in all that it uses."""

from collections import Counter
from collections.abc import Mapping

from stipula.documents.equality import spelling
from stipula.schema.graphs import strongly_connected
from stipula.schema.linked import UNREAD, referenced_names
from stipula.schema.traversal import SchemaNode, descendants


class UnreadIndex:
    """Answers for any number of schemas that share definitions, and reads each of those once."""

    def __init__(self, definitions: Mapping[str, SchemaNode]) -> None:
        self._definitions = definitions
        self._own: dict[str, list[bytes]] = {}
        self._uses: dict[str, list[str]] = {}
        # For each definition, those with unread keywords among itself and all that it uses.
        self._holders: dict[str, frozenset[str]] = {}

    def count(self, node: SchemaNode) -> Counter[bytes]:
        """Count the `UNREAD` annotations in and below `node`, by their spelling."""
        names = referenced_names(node)
        self._index([name for name in names if name not in self._holders])
        holders: set[str] = set()
        for name in names:
            holders |= self._holders[name]
        counts = Counter(_list_unread(node))
        for holder in holders:
            counts.update(self._own[holder])
        return counts

    def _index(self, names: list[str]) -> None:
        for group in strongly_connected(names, self._read_definition):
            holders = {name for name in group if self._own[name]}
            for name in group:
                for used in self._uses[name]:
                    holders.update(self._holders.get(used, ()))
            self._holders.update(dict.fromkeys(group, frozenset(holders)))

    def _read_definition(self, name: str) -> list[str]:
        """Read a definition, and list those that it uses which are still to be indexed."""
        self._own[name] = _list_unread(self._definitions[name])
        self._uses[name] = referenced_names(self._definitions[name])
        return [used for used in self._uses[name] if used not in self._holders]


def _list_unread(node: SchemaNode) -> list[bytes]:
    return [spelling(part[UNREAD]) for _, part in descendants(node) if UNREAD in part]
