"""The old and the new version of one path in a value."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from stipula.compare.frameworks import FrameworkReading
from stipula.compare.policy import receiver_of, sender_of
from stipula.compare.rewriting import PROSE, rewrite
from stipula.compare.walk.branches import UNIONS, Flattener, SchemasAtPath
from stipula.contract.model import Direction
from stipula.documents.equality import same_json, spelling
from stipula.documents.json_types import JsonObject
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition
from stipula.schema.traversal import SchemaNode

_MOST_BRANCHES_WALKED_AGAIN = 32


class Versions(NamedTuple):
    old: SchemasAtPath
    new: SchemasAtPath


@dataclass(frozen=True)
class WalkSettings:
    """What the walk needs to know about the two contracts and the policy."""

    frameworks: FrameworkReading
    today: date
    is_strict: bool
    has_defects: bool
    """Whether some schemas lack keywords that could not be read."""
    judges_masked_variants: bool
    """Whether an edit to a variant counts although an overlapping variant hides it."""
    kept_definitions: Collection[str]
    """The names that both contracts define."""


class PairTable:
    """Makes each pair once for its direction, so that what many subjects share is walked once."""

    def __init__(
        self, solver: Solver, flattener: Flattener, direction: Direction, settings: WalkSettings
    ) -> None:
        self.solver = solver
        self.compiler = solver.compiler
        self.flattener = flattener
        self.direction = direction
        self.settings = settings
        self.retired: dict[int, set[str]] = {}
        """The properties that were removed as announced, by the id of each old node with one."""
        self._pairs: dict[Versions, SchemaPair] = {}
        self._wrappers: dict[bytes, Versions] = {}

    def pair_roots(self, old: Definition, new: Definition) -> "SchemaPair":
        return self.pair(self._versions_of(old, new))

    def pair(self, written: Versions) -> "SchemaPair":
        versions = self._find_representative(written)
        if versions not in self._pairs:
            self._pairs[versions] = SchemaPair(self, versions)
        return self._pairs[versions]

    def _versions_of(self, old: Definition, new: Definition) -> Versions:
        return Versions(self.flattener.schemas_of(old), self.flattener.schemas_of(new))

    def _find_representative(self, written: Versions) -> Versions:
        """Return a pair with the same edits, so that a wide union is not walked again and again.

        Each variant of a recursive union refers to the union, often inside "this or null".
        """
        old_target = self._recursive_target(written.old)
        new_target = self._recursive_target(written.new)
        if old_target and new_target and old_target.name == new_target.name:
            return self._versions_of(old_target, new_target)
        if not (_is_wrapper(written.old) and _is_wrapper(written.new)):
            return written
        old_node = written.old.roots[0].keywords
        new_node = written.new.roots[0].keywords
        key = spelling([_without_prose(old_node), _without_prose(new_node)])
        if key in self._wrappers:
            return self._wrappers[key]
        width = len(written.old.branches) + len(written.new.branches)
        if width > _MOST_BRANCHES_WALKED_AGAIN and self._are_written_alike(old_node, new_node):
            self._wrappers[key] = written
        return written

    def _recursive_target(self, schemas: SchemasAtPath) -> Definition | None:
        """Return the recursive definition to which the schemas are a mere reference."""
        if len(schemas.roots) != 1:
            return None
        keywords = schemas.roots[0].keywords
        if "$ref" not in keywords or keywords.keys() - PROSE != {"$ref"}:
            return None
        target = self.compiler.pool.target(keywords["$ref"])
        if target.is_recursive:
            return target
        return None

    def _are_written_alike(self, old: SchemaNode, new: SchemaNode) -> bool:
        return same_json(rewrite(old, self._name_target), rewrite(new, self._name_target))

    def _name_target(self, original: JsonObject, copy: JsonObject) -> JsonObject:
        """Drop prose, and put a definition's name in place of its key in the pool."""
        if "$ref" in copy:
            copy["$ref"] = self.compiler.pool.target(original["$ref"]).name
        return _without_prose(copy)


class SchemaPair:
    """What the old and the new version say about one path, such as `/lines/*/code`.

    The direction makes one of them the `sender` and the other the `receiver`: old clients send an
    input to the new server, and receive an output from it. Every question about the pair is then
    the same one: may the sender send a value that the receiver rejects?
    """

    def __init__(self, table: PairTable, versions: Versions) -> None:
        self.table = table
        self.terms = table.compiler.terms
        self.versions = versions
        self.old = versions.old
        self.new = versions.new
        self.sender = sender_of(table.direction, self.old, self.new)
        self.receiver = receiver_of(table.direction, self.old, self.new)


def _without_prose(keywords: JsonObject) -> JsonObject:
    return {name: value for name, value in keywords.items() if name not in PROSE}


def _is_wrapper(schemas: SchemasAtPath) -> bool:
    """Tell whether a wide union could lie only behind references, where its edits are too."""
    if len(schemas.roots) != 1:
        return False
    keywords = schemas.roots[0].keywords
    if "properties" in keywords:
        return False
    widths = [len(keywords[name]) for name in ("allOf", *UNIONS) if name in keywords]
    if not widths:
        return "$ref" in keywords
    return sum(widths) <= 2
