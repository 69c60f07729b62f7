"""Finds the calls that one edit hits, as a schema of just those values."""

from collections import defaultdict
from functools import cache, partial

from stipula.compare.context import ComparisonContext
from stipula.compare.places import EditKey
from stipula.compare.walk.edits import ChildEdge, Edit, Proof
from stipula.compare.walk.pairs import SchemaPair
from stipula.compare.walk.route_finder import MOST_PAIRS
from stipula.schema.budget import OutOfBudget
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema
from stipula.schema.logic.decompiling import schema_of
from stipula.schema.logic.terms import Term
from stipula.stack import stack_safe

REMOVED_PROPERTY = "input-property-removed"
"""A call that sends a removed property hits this rule, although it may still be valid."""


class Triggers:
    """The edits between two versions of an input. Making one may raise `OutOfBudget`."""

    def __init__(self, context: ComparisonContext, old: Schema, new: Schema) -> None:
        self._terms = context.solver.terms
        self._root = context.pairs["input"].pair_roots(context.pool.add(old), context.pool.add(new))
        self._edits: dict[EditKey, dict[SchemaPair, list[Edit]]] = {}
        self._edges: dict[SchemaPair, list[ChildEdge]] = defaultdict(list)
        self._parents: dict[SchemaPair, list[SchemaPair]] = {self._root: []}
        pending = [self._root]
        for pair in pending:
            if len(pending) > MOST_PAIRS:
                raise OutOfBudget("the schemas are too large to walk")
            for difference in context.walker.differences_of(pair):
                if isinstance(difference, Edit):
                    by_pair = self._edits.setdefault(difference.key, defaultdict(list))
                    by_pair[pair].append(difference)
                    continue
                if difference.child not in self._parents:
                    pending.append(difference.child)
                self._parents.setdefault(difference.child, []).append(pair)
                self._edges[pair].append(difference)

    def __contains__(self, key: EditKey | None) -> bool:
        return key in self._edits

    def hits_valid_calls(self, key: EditKey) -> bool:
        """Tell whether only frameworks reject what this edit breaks, and validators do not."""
        for edits in self._edits[key].values():
            for edit in edits:
                if any(one.proof is Proof.WITNESS_FOR_FRAMEWORKS for one in edit.outcomes):
                    return True
        return False

    @stack_safe
    def of(self, key: EditKey, *, by_use: bool) -> Schema:
        """Return the values that are rejected for this edit.

        With `by_use`, return those that it harms although the new schema may accept them.
        """
        terms = self._terms
        edits = self._edits[key]
        on_the_way = set(reachable(edits, self._parents.__getitem__))

        @cache
        def hit_at_or_below(pair: SchemaPair) -> Term:
            goals = []
            for edit in edits.get(pair, ()):
                goals += _goals_of(edit, by_use=by_use)
            for edge in self._edges[pair]:
                if edge.child not in on_the_way:
                    continue
                # The child's term is lazy, because a recursive schema leads back here.
                build = partial(hit_at_or_below, edge.child)
                held = edge.embed_anywhere(terms.lazy((self, key, by_use, edge.child), build))
                if not by_use:
                    held = terms.all([held, edge.rejected])
                goals.append(held)
            return terms.any(goals)

        return schema_of(hit_at_or_below(self._root))


def _goals_of(edit: Edit, *, by_use: bool) -> list[Term]:
    if by_use and edit.aspect in ("property", "variant"):
        return [outcome.goal for outcome in edit.outcomes]
    return [outcome.goal for outcome in edit.outcomes if outcome.needs_witness]
