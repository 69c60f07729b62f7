"""One version's view of one spot in a value, with references, `allOf` and unions laid flat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stipula.documents.pointers import Json
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.terms import Term
from stipula.schema.pool import Definition
from stipula.schema.traversal import IN_PLACE_KEYWORDS, Path, subschemas

Spot = tuple[str | None, Path]
"""The name of a definition, or None for the root, and a path within it."""

UNIONS = ("anyOf", "oneOf")
_MOST_SHAPES = 600
_PROSE = {"title", "description", "$comment"}


class Part:
    """A subschema that knows where it is written. Each exists once."""

    __slots__ = ("_children", "node", "spot")

    def __init__(self, node: Json, spot: Spot) -> None:
        self.node = node
        self.spot = spot
        self._children: dict[Path, Part] = {}

    def child(self, *path: str | int) -> "Part":
        if path not in self._children:
            node = self.node
            for step in path:
                node = node[step]
            self._children[path] = Part(node, (self.spot[0], (*self.spot[1], *path)))
        return self._children[path]


@dataclass(frozen=True, eq=False)
class Shape:
    """Subschemas that all apply at once: one choice of branch from each union."""

    shapes: "Shapes"
    parts: tuple[Part, ...]
    term: Term
    branches: tuple[Part, ...] = ()
    chosen: frozenset[tuple[Part, str]] = frozenset()
    """The unions from which `branches` come."""

    def having(self, *keywords: str) -> list[Part]:
        return [part for part in self.parts if not part.node.keys().isdisjoint(keywords)]

    def plus(self, branch: Part, union: tuple[Part, str] | None = None) -> "Shape":
        compiler = self.shapes.compiler
        term = compiler.terms.all([self.term, compiler.term(branch.node)])
        parts = self.shapes.flatten([branch], self.parts)
        chosen = self.chosen | {union} if union else self.chosen
        return Shape(self.shapes, parts, term, (*self.branches, branch), chosen)

    def open_unions(self) -> list[tuple[Part, str]]:
        unions = [(part, key) for part in self.parts for key in UNIONS if key in part.node]
        return [union for union in unions if union not in self.chosen]

    @cached_property
    def own_term(self) -> Term:
        """What sets it apart from the other shapes of its slot."""
        compiler = self.shapes.compiler
        chosen = compiler.terms.all([compiler.term(branch.node) for branch in self.branches])
        return (chosen if self.branches else self.term).unmarked

    @cached_property
    def properties(self) -> dict[str, Part]:
        return _declared(self.parts)

    @cached_property
    def required(self) -> dict[str, Part]:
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
    def declared(self) -> dict[str, Part]:
        """`properties`, and those that are declared only under a condition."""
        return _declared(self._conditional(("if", "not"))) | self.properties

    @cached_property
    def mentioned(self) -> set[str]:
        parts = self._conditional(())
        return {*_declared(parts), *(name for p in parts for name in p.node.get("required", ()))}

    def _conditional(self, skipped: tuple[str, ...]) -> list[Part]:
        parts = list(self.parts)
        for part in parts:
            if applied := {
                key: value
                for key, value in part.node.items()
                if key in IN_PLACE_KEYWORDS
                and key not in skipped
                and (part, key) not in self.chosen
            }:
                inner = [part.child(*path) for path, _ in subschemas(applied)]
                parts += self.shapes.flatten(inner, parts)[len(parts) :]
        return parts


class Slot:
    """All that one version says about one spot."""

    def __init__(self, shapes: "Shapes", roots: tuple[Part, ...], parent: Spot) -> None:
        self._shapes = shapes
        self.roots = roots
        self.spot = roots[0].spot if roots else parent
        self.term = shapes.compiler.terms.all([shapes.compiler.term(one.node) for one in roots])

    @cached_property
    def base(self) -> Shape:
        return Shape(self._shapes, self._shapes.flatten(self.roots), self.term)

    @cached_property
    def shapes(self) -> list[Shape]:
        """Unions that would multiply into too many stay whole, and are judged whole."""
        done, pending = list[Shape](), [self.base]
        for shape in pending:
            unions = shape.open_unions()
            size = len(unions[0][0].node[unions[0][1]]) if unions else 0
            if unions and (shape is self.base or len(pending) + size <= _MOST_SHAPES):
                pending += self._split(shape, *unions[0])
            else:
                done.append(shape)
        return done

    @cached_property
    def parts(self) -> list[Part]:
        return list(dict.fromkeys(part for shape in self.shapes for part in shape.parts))

    def _split(self, shape: Shape, part: Part, keyword: str) -> Iterator[Shape]:
        compiler = self._shapes.compiler
        for index, node in enumerate(part.node[keyword]):
            if not compiler.summaries.are_apart(shape.term, compiler.term(node)):
                yield shape.plus(part.child(keyword, index), (part, keyword))


class Shapes:
    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self._roots: dict[Definition, Part] = {}
        self._slots: dict[object, Slot] = {}

    def root(self, definition: Definition) -> Part:
        if definition not in self._roots:
            self._roots[definition] = Part(definition.node, (definition.name, ()))
        return self._roots[definition]

    def slot(self, roots: Iterable[Part], parent: Spot) -> Slot:
        roots = tuple(roots)
        key = roots or parent
        if key not in self._slots:
            self._slots[key] = Slot(self, roots, parent)
        return self._slots[key]

    def behind(self, old: Slot, new: Slot) -> tuple[Slot, Slot]:
        """Two mere references to one recursive definition stand for that definition.

        Each variant of a recursive union refers to it, and would otherwise walk it anew.
        """
        before, after = self._recursive_target(old), self._recursive_target(new)
        if before and after and before.name == after.name:
            return self.of_definition(before), self.of_definition(after)
        return old, new

    def of_definition(self, definition: Definition) -> Slot:
        return self.slot([self.root(definition)], (None, ()))

    def _recursive_target(self, slot: Slot) -> Definition | None:
        match [part.node for part in slot.roots]:
            case [{"$ref": reference, **rest}] if rest.keys() <= _PROSE:
                target = self.compiler.pool.target(reference)
                return target if target.is_recursive else None
        return None

    def flatten(self, roots: Iterable[Part], known: Iterable[Part] = ()) -> tuple[Part, ...]:
        """`known`, then `roots` with all that `$ref` and `allOf` add to them, outermost first."""
        parts, pending = dict.fromkeys(known), list(roots)
        for part in pending:
            if isinstance(part.node, dict) and part not in parts:
                parts[part] = None
                if "$ref" in part.node:
                    pending.append(self.root(self.compiler.pool.target(part.node["$ref"])))
                pending += [part.child("allOf", i) for i in range(len(part.node.get("allOf", ())))]
        return tuple(parts)


def are_alike(old: Sequence[Part], new: Sequence[Part]) -> bool:
    """Pooled references are equal only if all behind them is. `repr` tells true from 1."""
    before, after = [part.node for part in old], [part.node for part in new]
    return old == new or (before == after and repr(before) == repr(after))


def _declared(parts: Iterable[Part]) -> dict[str, Part]:
    declared: dict[str, Part] = {}
    for part in parts:
        for name in part.node.get("properties", ()):
            declared.setdefault(name, part.child("properties", name))
    return declared
