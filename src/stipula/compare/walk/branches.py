"""One version's view of one path in a value, with references, `allOf` and unions laid flat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import final

from stipula.documents.equality import same_json, spelling
from stipula.documents.pointers import Json
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.terms import Term
from stipula.schema.pool import Definition
from stipula.schema.traversal import IN_PLACE_KEYWORDS, Path, map_subschemas, subschemas
from stipula.stack import cached_property

SchemaPath = tuple[str | None, Path]
"""The name of a definition, or None for the root, and a path within it."""

UNIONS = ("anyOf", "oneOf")
_MOST_BRANCHES = 600
_MOST_BRANCHES_WALKED_AGAIN = 16
_PROSE = {"title", "description", "$comment"}


@final
class Subschema:
    """A subschema that knows where it is written. Each exists once."""

    __slots__ = ("_children", "node", "path")

    def __init__(self, node: Json, path: SchemaPath) -> None:
        self.node = node
        self.path = path
        self._children: dict[Path, Subschema] = {}

    def child(self, *keys: str | int) -> "Subschema":
        if keys not in self._children:
            node = self.node
            for step in keys:
                node = node[step]
            self._children[keys] = Subschema(node, (self.path[0], (*self.path[1], *keys)))
        return self._children[keys]

    def keyword(self, name: str) -> list["Subschema"]:
        """The subschema under this keyword, if there is one."""
        return [self.child(name)] if name in self.node else []


@dataclass(frozen=True, eq=False)
class UnionBranch:
    """Subschemas that all apply at once: one choice of branch from each union."""

    flattener: "Flattener"
    parts: tuple[Subschema, ...]
    term: Term
    choices: tuple[Subschema, ...] = ()
    chosen: frozenset[tuple[Subschema, str]] = frozenset()
    """The unions from which `choices` come."""

    def having(self, *keywords: str) -> list[Subschema]:
        return [part for part in self.parts if not part.node.keys().isdisjoint(keywords)]

    def plus(self, choice: Subschema, union: tuple[Subschema, str] | None = None) -> "UnionBranch":
        compiler = self.flattener.compiler
        term = compiler.terms.all([self.term, compiler.term(choice.node)])
        parts = self.flattener.flatten([choice], self.parts)
        chosen = self.chosen | {union} if union else self.chosen
        return UnionBranch(self.flattener, parts, term, (*self.choices, choice), chosen)

    def open_unions(self) -> list[tuple[Subschema, str]]:
        unions = [(part, key) for part in self.parts for key in UNIONS if key in part.node]
        return [union for union in unions if union not in self.chosen]

    @cached_property
    def own_term(self) -> Term:
        """What sets it apart from the other branches at its path."""
        return self.marked_term.unmarked

    @cached_property
    def marked_term(self) -> Term:
        compiler = self.flattener.compiler
        chosen = compiler.terms.all([compiler.term(choice.node) for choice in self.choices])
        return chosen if self.choices else self.term

    @cached_property
    def properties(self) -> dict[str, Subschema]:
        return _declared(self.parts)

    @cached_property
    def required(self) -> dict[str, Subschema]:
        return {name: part for part in self.parts for name in part.node.get("required", ())}

    @cached_property
    def patterns(self) -> list[str]:
        tables = (part.node["patternProperties"] for part in self.having("patternProperties"))
        return list(dict.fromkeys(pattern for table in tables for pattern in table))

    @cached_property
    def is_simple(self) -> bool:
        """Whether nothing but its entry in `properties` applies to a declared property."""
        return not self.patterns and len(self.having("properties", "additionalProperties")) == 1

    @cached_property
    def declared(self) -> dict[str, Subschema]:
        """`properties`, and those that are declared only under a condition."""
        return _declared(self._conditional(("if", "not"))) | self.properties

    @cached_property
    def mentioned(self) -> set[str]:
        parts = self._conditional(())
        return {*_declared(parts), *(name for p in parts for name in p.node.get("required", ()))}

    def _conditional(self, skipped: tuple[str, ...]) -> list[Subschema]:
        parts = list(self.parts)
        for part in parts:
            if applied := {
                key: value
                for key, value in part.node.items()
                if key in IN_PLACE_KEYWORDS
                and key not in skipped
                and (part, key) not in self.chosen
            }:
                inner = [part.child(*keys) for keys, _ in subschemas(applied)]
                parts += self.flattener.flatten(inner, parts)[len(parts) :]
        return parts


class SchemasAtPath:
    """All that one version says about one path."""

    def __init__(
        self, flattener: "Flattener", roots: tuple[Subschema, ...], parent: SchemaPath
    ) -> None:
        self._flattener, self.roots, compiler = flattener, roots, flattener.compiler
        self.path = roots[0].path if roots else parent
        self.term = compiler.terms.all([compiler.term(one.node) for one in roots])

    @cached_property
    def base(self) -> UnionBranch:
        return UnionBranch(self._flattener, self._flattener.flatten(self.roots), self.term)

    @cached_property
    def branches(self) -> list[UnionBranch]:
        """Unions that would multiply into too many stay whole, and are judged whole."""
        done, pending = list[UnionBranch](), [self.base]
        for branch in pending:
            unions = branch.open_unions()
            size = len(unions[0][0].node[unions[0][1]]) if unions else 0
            if unions and (branch is self.base or len(pending) + size <= _MOST_BRANCHES):
                pending += self._split(branch, *unions[0])
            else:
                done.append(branch)
        return done

    @cached_property
    def parts(self) -> list[Subschema]:
        return list(dict.fromkeys(part for branch in self.branches for part in branch.parts))

    def _split(self, branch: UnionBranch, part: Subschema, keyword: str) -> Iterator[UnionBranch]:
        compiler = self._flattener.compiler
        for index, node in enumerate(part.node[keyword]):
            if not compiler.summaries.are_apart(branch.term, compiler.term(node)):
                yield branch.plus(part.child(keyword, index), (part, keyword))


class Flattener:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self._roots: dict[Definition, Subschema] = {}
        self._schemas: dict[object, SchemasAtPath] = {}
        self._wrappers: dict[bytes, tuple[SchemasAtPath, SchemasAtPath]] = {}

    def root(self, definition: Definition) -> Subschema:
        if definition not in self._roots:
            self._roots[definition] = Subschema(definition.node, (definition.name, ()))
        return self._roots[definition]

    def at_path(self, roots: Iterable[Subschema], parent: SchemaPath) -> SchemasAtPath:
        roots = tuple(roots)
        key = roots or parent
        if key not in self._schemas:
            self._schemas[key] = SchemasAtPath(self, roots, parent)
        return self._schemas[key]

    def behind(self, old: SchemasAtPath, new: SchemasAtPath) -> tuple[SchemasAtPath, SchemasAtPath]:
        """Two mere references to one recursive definition stand for that definition.

        Each variant of a recursive union refers to it, and would otherwise walk it anew.
        """
        before, after = self._recursive_target(old), self._recursive_target(new)
        if before and after and before.name == after.name:
            return self.of_definition(before), self.of_definition(after)
        return self._first_of_its_spelling(old, new)

    def _first_of_its_spelling(
        self, old: SchemasAtPath, new: SchemasAtPath
    ) -> tuple[SchemasAtPath, SchemasAtPath]:
        """Unedited wrappers of a wide union, such as "a node or null", share one walk of it."""
        nodes = [part.node for part in (*old.roots, *new.roots)]
        if not (len(old.roots) == len(new.roots) == 1 and all(map(_only_combines, nodes))):
            return old, new
        key = spelling([{k: node[k] for k in node if k not in _PROSE} for node in nodes])
        if key not in self._wrappers:
            is_wide = len(old.branches) + len(new.branches) > 2 * _MOST_BRANCHES_WALKED_AGAIN
            if not (is_wide and same_json(*map(self._as_written, nodes))):
                return old, new
            self._wrappers[key] = old, new
        return self._wrappers[key]

    def _as_written(self, node: Json) -> Json:
        """Without prose, and with the names of definitions in place of the pool's keys."""
        if not isinstance(node, dict):
            return node
        bare = {k: v for k, v in map_subschemas(node, self._as_written).items() if k not in _PROSE}
        if "$ref" in node:
            bare["$ref"] = self.compiler.pool.target(node["$ref"]).name
        return bare

    def of_definition(self, definition: Definition) -> SchemasAtPath:
        return self.at_path([self.root(definition)], (None, ()))

    def _recursive_target(self, schemas: SchemasAtPath) -> Definition | None:
        match [part.node for part in schemas.roots]:
            case [{"$ref": reference, **rest}] if rest.keys() <= _PROSE:
                target = self.compiler.pool.target(reference)
                return target if target.is_recursive else None
        return None

    def flatten(
        self, roots: Iterable[Subschema], known: Iterable[Subschema] = ()
    ) -> tuple[Subschema, ...]:
        """`known`, then `roots` with all that `$ref` and `allOf` add to them, outermost first."""
        parts, pending = dict.fromkeys(known), list(roots)
        for part in pending:
            if isinstance(part.node, dict) and part not in parts:
                parts[part] = None
                if "$ref" in part.node:
                    pending.append(self.root(self.compiler.pool.target(part.node["$ref"])))
                pending += [part.child("allOf", i) for i in range(len(part.node.get("allOf", ())))]
        return tuple(parts)


def _only_combines(node: Json) -> bool:
    """Whether a wide union could lie only behind its references, where its edits are too."""
    if not isinstance(node, dict) or "properties" in node:
        return False
    widths = [len(node[keyword]) for keyword in ("allOf", *UNIONS) if keyword in node]
    return sum(widths) <= 2 and bool(widths or "$ref" in node)


def are_alike(old: Sequence[Subschema], new: Sequence[Subschema]) -> bool:
    """Pooled references are equal only if all behind them is. Spelling tells true from 1."""
    before, after = [part.node for part in old], [part.node for part in new]
    return old == new or (before == after and spelling(before) == spelling(after))


def _declared(parts: Iterable[Subschema]) -> dict[str, Subschema]:
    declared: dict[str, Subschema] = {}
    for part in parts:
        for name in part.node.get("properties", ()):
            declared.setdefault(name, part.child("properties", name))
    return declared
