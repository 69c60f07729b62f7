"""What one version says about one path in a value, with references and unions laid flat."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, final

from stipula.compare.places import SchemaPath
from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonObject
from stipula.schema.logic.compiler import EXCLUSIVE, Compiler
from stipula.schema.logic.kinds import NULL
from stipula.schema.logic.terms import Term
from stipula.schema.pool import Definition
from stipula.schema.traversal import IN_PLACE_KEYWORDS, Path, SchemaNode, subschemas
from stipula.stack import cached_property

UNIONS = ("anyOf", "oneOf")
_MOST_BRANCHES = 600


@final
class Subschema:
    """A subschema that knows where it is written. There is one object for each place."""

    __slots__ = ("_children", "keywords", "node", "path")

    def __init__(self, node: SchemaNode, path: SchemaPath) -> None:
        self.node = node
        self.path = path
        self.keywords: JsonObject = {}
        """The same as `node`, except that `true` and `false` have no keywords."""
        if isinstance(node, dict):
            self.keywords = node
        self._children: dict[Path, Subschema] = {}

    def child(self, *keys: str | int) -> "Subschema":
        if keys not in self._children:
            node: Any = self.node
            for key in keys:
                node = node[key]
            self._children[keys] = Subschema(node, self.path.below(*keys))
        return self._children[keys]

    def under(self, keyword: str) -> list["Subschema"]:
        """Return the subschema under a keyword in a list, which is empty if there is none."""
        if keyword in self.keywords:
            return [self.child(keyword)]
        return []


class Keyword(NamedTuple):
    """One keyword of a subschema."""

    holder: Subschema
    name: str

    @property
    def value(self) -> Any:
        return self.holder.keywords[self.name]

    @property
    def path(self) -> SchemaPath:
        return self.holder.path.below(self.name)


def find_keyword(parts: Iterable[Subschema], name: str) -> Keyword | None:
    """Return the keyword from the first of the subschemas that has it."""
    for part in parts:
        if name in part.keywords:
            return Keyword(part, name)
    return None


@dataclass(frozen=True, eq=False)
class UnionBranch:
    """The subschemas that apply together once a branch of each union has been chosen."""

    flattener: "Flattener"
    parts: tuple[Subschema, ...]
    term: Term
    choices: tuple[Subschema, ...] = ()
    """The branches that were chosen, the outermost first."""
    decided_unions: frozenset[Keyword] = frozenset()
    """The unions from which `choices` come."""

    def parts_with(self, *keywords: str) -> list[Subschema]:
        return [part for part in self.parts if not part.keywords.keys().isdisjoint(keywords)]

    def extend(self, choice: Subschema, union: Keyword | None = None) -> "UnionBranch":
        """Return this branch with one more subschema, which may be a choice from `union`."""
        compiler = self.flattener.compiler
        term = compiler.terms.all([self.term, compiler.term(choice.node)])
        parts = self.flattener.flatten([choice], self.parts)
        decided = self.decided_unions
        if union:
            decided = decided | {union}
        return UnionBranch(self.flattener, parts, term, (*self.choices, choice), decided)

    def find_open_union(self) -> Keyword | None:
        """Return the first union from which no branch has been chosen yet."""
        for part in self.parts:
            for name in UNIONS:
                if name in part.keywords and Keyword(part, name) not in self.decided_unions:
                    return Keyword(part, name)
        return None

    @cached_property
    def own_term(self) -> Term:
        """What sets this branch apart from the others at its path."""
        return self.own_marked_term.unmarked

    @cached_property
    def own_marked_term(self) -> Term:
        """The same, with the marks that limit a sender to declared names."""
        if not self.choices:
            return self.term
        compiler = self.flattener.compiler
        return compiler.terms.all([compiler.term(choice.node) for choice in self.choices])

    @cached_property
    def lenient_term(self) -> Term:
        """What `term` would be if each `oneOf` on the way were an `anyOf`."""
        compiler = self.flattener.compiler
        conjuncts = []
        for part in self.parts:
            for name, term in compiler.keywords(part.keywords).items():
                # The targets of `$ref` and `allOf` are among the parts themselves.
                is_own = name not in (EXCLUSIVE, "$ref", "allOf")
                if is_own and Keyword(part, name) not in self.decided_unions:
                    conjuncts.append(term)
        return compiler.terms.all(conjuncts)

    @cached_property
    def properties(self) -> dict[str, Subschema]:
        return _declared_properties(self.parts)

    @cached_property
    def required(self) -> dict[str, Subschema]:
        """The required names, each with a subschema that requires it."""
        required = {}
        for part in self.parts:
            for name in part.keywords.get("required", ()):
                required[name] = part
        return required

    @cached_property
    def patterns(self) -> list[str]:
        """The patterns of `patternProperties`."""
        patterns: list[str] = []
        for part in self.parts:
            patterns.extend(part.keywords.get("patternProperties", ()))
        return list(dict.fromkeys(patterns))

    @cached_property
    def is_simple(self) -> bool:
        """Whether nothing but its entry in `properties` applies to a declared property."""
        return not self.patterns and len(self.parts_with("properties", "additionalProperties")) == 1

    @cached_property
    def declared(self) -> dict[str, Subschema]:
        """The properties, with those that are declared only under a condition."""
        conditional = self.find_conditional_parts(skipped=("if", "not"))
        return _declared_properties(conditional) | self.properties

    @cached_property
    def mentioned(self) -> set[str]:
        """Every name that is declared or required, even if only in a test."""
        names: set[str] = set()
        for part in self.find_conditional_parts():
            names.update(part.keywords.get("properties", ()))
            names.update(part.keywords.get("required", ()))
        return names

    def find_conditional_parts(self, skipped: Collection[str] = ()) -> list[Subschema]:
        """Return the parts, then all that applies to the same value under some condition."""
        parts = list(self.parts)
        seen = set(parts)
        for part in parts:
            if IN_PLACE_KEYWORDS.isdisjoint(part.keywords):
                continue
            applied = {}
            for name, value in part.keywords.items():
                is_open = name not in skipped and Keyword(part, name) not in self.decided_unions
                if name in IN_PLACE_KEYWORDS and is_open:
                    applied[name] = value
            inner = [part.child(*keys) for keys, _ in subschemas(applied)]
            parts += self.flattener.list_unseen(inner, seen)
        return parts


class SchemasAtPath:
    """All that one version says about one path in a value."""

    def __init__(
        self, flattener: "Flattener", roots: tuple[Subschema, ...], parent: SchemaPath
    ) -> None:
        self._flattener = flattener
        self.roots = roots
        self.path = parent
        """Where the first root is written. Without a root, where the parent is."""
        if roots:
            self.path = roots[0].path
        compiler = flattener.compiler
        self.term = compiler.terms.all([compiler.term(root.node) for root in roots])

    @cached_property
    def base(self) -> UnionBranch:
        """What applies whichever branches are chosen."""
        return UnionBranch(self._flattener, self._flattener.flatten(self.roots), self.term)

    @cached_property
    def branches(self) -> list[UnionBranch]:
        """Every way to choose from the unions. Unions that would give too many stay whole."""
        finished = []
        pending = [self.base]
        for branch in pending:
            union = branch.find_open_union()
            if union is None:
                finished.append(branch)
            elif branch is self.base or len(pending) + len(union.value) <= _MOST_BRANCHES:
                pending += self._split(branch, union)
            else:
                finished.append(branch)
        return finished

    @cached_property
    def parts(self) -> list[Subschema]:
        """The subschemas of all branches."""
        parts: dict[Subschema, None] = {}
        for branch in self.branches:
            parts.update(dict.fromkeys(branch.parts))
        return list(parts)

    @cached_property
    def describing_parts(self) -> Sequence[Subschema]:
        """The subschemas whose annotations speak for all branches. In "X or null", X does."""
        # This is asked of every property, so it stops short of listing all `branches`.
        branch = self.base
        union = branch.find_open_union()
        while union:
            non_null = (one for one in self._split(branch, union) if one.term.kinds != NULL)
            first_two = list(islice(non_null, 2))
            if len(first_two) != 1:
                return self.base.parts
            branch = first_two[0]
            union = branch.find_open_union()
        return branch.parts

    @cached_property
    def has_overlapping_branches(self) -> bool:
        """Whether one value might satisfy two branches."""
        terms = [branch.term for branch in self.branches]
        return any(self._flattener.compiler.summaries.overlapping(terms))

    def _split(self, branch: UnionBranch, union: Keyword) -> Iterator[UnionBranch]:
        compiler = self._flattener.compiler
        for index, node in enumerate(union.value):
            if not compiler.summaries.are_apart(branch.term, compiler.term(node)):
                yield branch.extend(union.holder.child(union.name, index), union)


class Flattener:
    """Follows references and `allOf`. It makes each object once, so `is` can compare them."""

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self._roots: dict[Definition, Subschema] = {}
        self._schemas: dict[tuple[Subschema, ...] | SchemaPath, SchemasAtPath] = {}

    def schemas_at(self, roots: Iterable[Subschema], parent: SchemaPath) -> SchemasAtPath:
        roots = tuple(roots)
        key = roots or parent
        if key not in self._schemas:
            self._schemas[key] = SchemasAtPath(self, roots, parent)
        return self._schemas[key]

    def schemas_of(self, definition: Definition) -> SchemasAtPath:
        return self.schemas_at([self._root_of(definition)], SchemaPath(None))

    def flatten(
        self, roots: Iterable[Subschema], known: Sequence[Subschema] = ()
    ) -> tuple[Subschema, ...]:
        """Return `known`, then `roots` with all that `$ref` and `allOf` add, outermost first."""
        return (*known, *self.list_unseen(roots, set(known)))

    def list_unseen(self, roots: Iterable[Subschema], seen: set[Subschema]) -> list[Subschema]:
        """List those of the flattened `roots` that are not in `seen`, and add them to it."""
        parts = []
        pending = list(roots)
        for part in pending:
            if isinstance(part.node, bool) or part in seen:
                continue
            seen.add(part)
            parts.append(part)
            if "$ref" in part.keywords:
                target = self.compiler.pool.target(part.keywords["$ref"])
                pending.append(self._root_of(target))
            if "allOf" in part.keywords:
                for index in range(len(part.keywords["allOf"])):
                    pending.append(part.child("allOf", index))
        return parts

    def _root_of(self, definition: Definition) -> Subschema:
        if definition not in self._roots:
            self._roots[definition] = Subschema(definition.node, SchemaPath(definition.name))
        return self._roots[definition]


def are_alike(old: Sequence[Subschema], new: Sequence[Subschema]) -> bool:
    """Tell whether nothing was edited. Pooled references are equal only if their targets are."""
    if old == new:
        return True
    old_nodes = [part.node for part in old]
    new_nodes = [part.node for part in new]
    # Python takes true for 1, so equal nodes must also be spelled alike.
    return old_nodes == new_nodes and spelling(old_nodes) == spelling(new_nodes)


def _declared_properties(parts: Iterable[Subschema]) -> dict[str, Subschema]:
    declared: dict[str, Subschema] = {}
    for part in parts:
        for name in part.keywords.get("properties", ()):
            if name not in declared:
                declared[name] = part.child("properties", name)
    return declared
