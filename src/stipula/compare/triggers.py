"""For one edit, a schema of just the values that it breaks: how a real call finds its finding."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache, partial

from stipula.compare.comparison import ComparisonContext
from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.compare.walk.pairs import SchemaPair
from stipula.compare.wording import Wildcard
from stipula.schema.budget import OutOfBudget
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema
from stipula.schema.logic.decompiling import schema_of
from stipula.schema.logic.kinds import ARRAY
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

REMOVED_PROPERTY = "input-property-removed"
"""The one rule that a call can hit and still be valid."""

_MOST_PAIRS = 100_000


class Triggers:
    """The edits between two versions of an input. Making one may raise `OutOfBudget`."""

    def __init__(self, context: ComparisonContext, old: Schema, new: Schema) -> None:
        self._terms = context.solver.terms
        self._root = context.pairs["input"].start(context.pool.add(old), context.pool.add(new))
        self._edits: dict[Hashable, dict[SchemaPair, list[Edit]]] = {}
        self._edges: dict[SchemaPair, list[ChildEdge]] = defaultdict(list)
        self._parents: dict[SchemaPair, list[SchemaPair]] = {self._root: []}
        pending = [self._root]
        for pair in pending:
            if len(pending) > _MOST_PAIRS:
                raise OutOfBudget("the schemas are too large to walk")
            for item in context.differences(pair):
                if isinstance(item, Edit):
                    self._edits.setdefault(item.key, defaultdict(list))[pair].append(item)
                else:
                    pending += [] if item.child in self._parents else [item.child]
                    self._parents.setdefault(item.child, []).append(pair)
                    self._edges[pair].append(item)

    def __contains__(self, edit: Hashable) -> bool:
        return edit in self._edits

    @stack_safe
    def of(self, edit: Hashable, *, by_use: bool) -> Schema:
        """The values that are rejected for this edit or, `by_use`, that hold what it removed."""
        terms, edits = self._terms, self._edits[edit]
        leading = set(reachable(edits, self._parents.__getitem__))

        @cache
        def below(pair: SchemaPair) -> Term:
            outcomes = (outcome for one in edits.get(pair, ()) for outcome in one.outcomes)
            goals = [one.goal for one in outcomes if by_use or one.needs_witness]
            for edge in self._edges[pair]:
                if edge.child in leading:
                    inner = terms.lazy((self, edit, by_use, edge.child), partial(below, edge.child))
                    held = self._held(edge, inner)
                    goals.append(held if by_use else terms.all([held, edge.rejected]))
            return terms.any(goals)

        return schema_of(below(self._root))

    def _held(self, edge: ChildEdge, goal: Term) -> Term:
        """A witness needs only one item that fails, but a real value may have it at any index."""
        terms = self._terms
        if edge.step is not Wildcard.ITEM:
            return edge.embed(goal)
        in_none = terms.atom(Op.ITEMS, ARRAY, edge.position, terms.negate(goal))
        return terms.all([edge.sent, terms.negate(in_none)])
