"""Takes an edit that shows in an operation back to the component in which it was made."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.comparison import Question, SchemaComparison, open_comparison
from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.subtypes import written_name
from stipula.compare.pending import PendingFinding
from stipula.compare.walk.routes import Route
from stipula.contract.model import Direction
from stipula.schema.linked import OPEN_COPY, Schema, reference_to


class _Component(NamedTuple):
    """A named schema, which may have been renamed."""

    old_name: str
    new_name: str


class Attribution:
    """Gives a component the finding that it would have in a bundle, and so the same id."""

    def __init__(self, context: ComparisonContext) -> None:
        self._context = context
        self._kept = context.kept_definitions
        self._comparisons: dict[tuple[_Component, Direction], SchemaComparison | None] = {}

    def prepare(self, part: SchemaComparison) -> None:
        """Open the likely components now, so that the validators know them from the start."""
        for routes in part.routes.values():
            next(self._find_holders(part, routes[0]), None)

    def attribute(self, part: SchemaComparison, found: PendingFinding) -> list[PendingFinding]:
        """Return the components' findings for a finding about a part. There may be none."""
        if found.edit is None or found.edit not in part.routes:
            return []
        routes = part.routes[found.edit]
        # An edit within a component has one place. One to a reference may have been made in many.
        if found.edit.location.owner in self._kept:
            routes = routes[:1]
        findings = [self._attribute_along(part, found, route) for route in routes]
        return [finding for finding in findings if finding]

    def _attribute_along(
        self, part: SchemaComparison, found: PendingFinding, route: Route
    ) -> PendingFinding | None:
        # In a `oneOf`, say, an edit may do harm that it does not do where it is written.
        for holder in self._find_holders(part, route):
            own = holder.judge_edit(route.edit.key)
            if own is None:
                continue
            if own.rule == found.rule and own.verdict == found.verdict:
                return own
            if found.witness is None:
                message = wording.rename(found.message, found.name, own.name)
                return replace(
                    own, rule=found.rule, verdict=found.verdict, message=message, witness=None
                )
        return None

    def _find_holders(self, part: SchemaComparison, route: Route) -> Iterator[SchemaComparison]:
        """Yield the components in which an edit shows, the innermost first."""
        for component in self._list_candidates(part, route):
            comparison = self._open(component, part.question)
            if comparison and route.edit.key in comparison.routes:
                yield comparison

    def _open(self, component: _Component, part: Question) -> SchemaComparison | None:
        key = (component, part.direction)
        if key not in self._comparisons:
            old = _named_schema(part.old, component.old_name)
            new = _named_schema(part.new, component.new_name)
            subject = written_name(component.new_name)
            question = Question(subject, old, new, part.direction, self._kept)
            self._comparisons[key] = open_comparison(self._context, question)
        return self._comparisons[key]

    def _list_candidates(self, part: SchemaComparison, route: Route) -> Iterator[_Component]:
        before = route.edit.location.old.definition
        after = route.edit.location.new.definition
        question = part.question
        if before and after:
            is_kept = before == after and written_name(after) in self._kept
            is_gone = before not in question.new.definitions
            is_renamed = is_gone and after not in question.old.definitions
            if is_kept or is_renamed:
                yield _Component(written_name(before), written_name(after))
                if after.endswith(OPEN_COPY):
                    yield _Component(before, after)

        for pair in (*(edge.child for edge in reversed(route.edges)), part.start):
            old_names = {one.path.definition for one in pair.old.parts}
            new_names = dict.fromkeys(one.path.definition for one in pair.new.parts)
            for name in reversed(new_names):
                if name is not None and name in old_names and name in self._kept:
                    yield _Component(name, name)

        if before and before == after:
            yield _Component(before, before)  # it is in another file


def _named_schema(schema: Schema, name: str) -> Schema:
    return replace(schema, root={"$ref": reference_to(name)}, place=schema.places.get(name))
