"""The two questions that value builders ask the solver: "does this fit?" and "what fits?"."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stipula.documents.equality import copy_json
from stipula.documents.json_types import JsonValue
from stipula.errors import StipulaError
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.logic.compiler import CompileOptions, Compiler
from stipula.schema.logic.solver import Solver
from stipula.schema.logic.terms import Term
from stipula.schema.pool import Pool
from stipula.stack import stack_safe

LONGEST_VALUE = 20_000
"""In characters. These values go to live servers, and people read them."""


class NoValueError(StipulaError):
    """No value fits a schema, or none of a usable size was found."""

    def __init__(self) -> None:
        super().__init__("no value was found that fits the schema")


@dataclass(frozen=True)
class _Compiled:
    term: Term
    node: JsonValue
    """Kept alive, so that no other node takes over its id."""


class _Reader:
    """A solver under one set of options. It compiles each subschema once."""

    def __init__(self, pool: Pool, options: CompileOptions) -> None:
        self._compiler = Compiler(pool, options)
        self.solver = Solver(self._compiler)
        self._compiled: dict[tuple[int, int], _Compiled] = {}

    def term(self, schema: Schema, nodes: Iterable[JsonValue]) -> Term:
        parts = []
        for node in nodes:
            key = (id(schema.definitions), id(node))
            if key not in self._compiled:
                pooled = self._compiler.pool.add(schema.at(node))
                self._compiled[key] = _Compiled(self._compiler.term(pooled.node), node)
            parts.append(self._compiled[key].term)
        return self._compiler.terms.all(parts)


class ValueFinder:
    """Checks and finds values for subschemas that must all hold.

    Definitions are compiled once, when a question first reaches them, so one finder should serve
    a whole document. It remembers values by identity: never change one that it has checked. It
    belongs to one thread at a time.
    """

    def __init__(self) -> None:
        pool = Pool()
        options = CompileOptions(open_objects=True, examples=True)
        self._with_formats = _Reader(pool, replace(options, formats=True))
        self._without_formats = _Reader(pool, options)

    def fits(self, schema: Schema, nodes: Iterable[JsonValue], value: JsonValue) -> bool:
        """Tell whether the value is certainly valid, with its well-known formats too."""
        return self._check(self._with_formats, schema, nodes, value) is True

    def breaks(
        self, schema: Schema, nodes: Iterable[JsonValue], value: JsonValue, *, formats: bool
    ) -> bool:
        """Tell whether the value is certainly invalid."""
        reader = self._with_formats if formats else self._without_formats
        return self._check(reader, schema, nodes, value) is False

    @stack_safe
    def _check(
        self, reader: _Reader, schema: Schema, nodes: Iterable[JsonValue], value: JsonValue
    ) -> bool | None:
        try:
            return reader.solver.check(reader.term(schema, nodes).unmarked, value)
        except OutOfBudget:
            return None

    @stack_safe
    def find(self, schema: Schema, nodes: Iterable[JsonValue]) -> JsonValue:
        """Give the smallest valid value, or raise `NoValueError`.

        It keeps to the formats and to the declared property names, unless no value does.
        """
        nodes = list(nodes)
        try:
            for reader in (self._with_formats, self._without_formats):
                term = reader.term(schema, nodes)
                for goal in (term, term.unmarked):
                    found = reader.solver.solve(goal).found
                    if found and len(repr(found[0])) <= LONGEST_VALUE:
                        value: JsonValue = copy_json(found[0])
                        return value
        except (OutOfBudget, RecursionError):
            pass  # A value that is hundreds of levels deep is of no use to a server either.
        raise NoValueError


class SchemaProver:
    """Proves that a schema allows some value or none. It compiles each definition only once."""

    def __init__(self) -> None:
        self._readers = _make_readers()

    @stack_safe
    def accepts(self, schema: Schema, value: JsonValue) -> bool:
        """Return true only if the value is certainly valid. Formats are not asserted."""
        reader = self._readers[0]
        try:
            return reader.solver.check(reader.term(schema, [schema.root]).unmarked, value)
        except OutOfBudget:
            return False

    @stack_safe
    def is_unsatisfiable(self, schema: Schema) -> bool:
        """Return true only with a proof that no value is valid."""
        for reader in self._readers:
            try:
                answer = reader.solver.solve(reader.term(schema, [schema.root]))
            except OutOfBudget:
                return False
            if answer.unknown_reason:
                # A solver that has given up allows later questions fewer steps.
                self._readers = _make_readers()
            if not answer.is_empty:
                return False
        return True


def _make_readers() -> list[_Reader]:
    """Validators disagree on `dependencies`, so a proof must hold with and without it."""
    pool = Pool()
    return [_Reader(pool, CompileOptions(legacy_dependencies=one)) for one in (True, False)]


def is_unsatisfiable(schema: Schema) -> bool:
    """Return true only with a proof that no value is valid."""
    return SchemaProver().is_unsatisfiable(schema)
