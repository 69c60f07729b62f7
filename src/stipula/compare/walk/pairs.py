"""The two versions of one path in a value."""

from collections.abc import Collection

from stipula.compare.walk.branches import Flattener, SchemasAtPath
from stipula.contract.model import Direction
from stipula.schema.logic.solver import Solver
from stipula.schema.pool import Definition

Versions = tuple[SchemasAtPath, SchemasAtPath]


class PairTable:
    """Makes each pair once for its direction, so that what many subjects share is walked once."""

    def __init__(
        self, solver: Solver, direction: Direction, components: Collection[str] | None
    ) -> None:
        self.compiler, self.holds, self.direction = solver.compiler, solver.check, direction
        self.is_http = components is not None
        """Whether the schemas are OpenAPI's, where more counts than what validators see."""
        self.components = components or ()
        """The names that both versions define."""
        self.flattener = Flattener(solver.compiler)
        self._pairs: dict[Versions, SchemaPair] = {}

    def start(self, old: Definition, new: Definition) -> "SchemaPair":
        return self.pair(self.flattener.of_definition(old), self.flattener.of_definition(new))

    def pair(self, old: SchemasAtPath, new: SchemasAtPath) -> "SchemaPair":
        old, new = self.flattener.behind(old, new)
        if (old, new) not in self._pairs:
            self._pairs[old, new] = SchemaPair(self, old, new)
        return self._pairs[old, new]


class SchemaPair:
    """What the old and the new version say about one path, such as `/lines/*/code`.

    The direction makes one of them the `sender` and the other the `receiver`: old clients send an
    input to the new server, and receive an output from it. Every question about the pair is then
    the same one: may the sender send a value that the receiver rejects?
    """

    def __init__(self, table: PairTable, old: SchemasAtPath, new: SchemasAtPath) -> None:
        self.table, self.terms = table, table.compiler.terms
        self.old, self.new = old, new
        self.sender, self.receiver = (old, new) if table.direction == "input" else (new, old)
