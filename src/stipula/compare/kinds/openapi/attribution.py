"""Takes an edit that shows in an operation back to the component in which it was made."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.comparison import ComparisonContext, SchemaComparison
from stipula.compare.kinds.openapi.subtypes import written_name
from stipula.compare.pending import PendingFinding
from stipula.compare.walk.edits import Edit
from stipula.compare.walk.routes import Route
from stipula.contract.model import Direction
from stipula.schema.linked import OPEN_COPY, Schema, reference_to


class OpenedPart(NamedTuple):
    comparison: SchemaComparison
    old: Schema
    new: Schema
    direction: Direction


class Attribution:
    """A component's finding is the one that it would have in a bundle, and so has the same id."""

    def __init__(self, context: ComparisonContext) -> None:
        self._context, self._kept = context, context.kept_definitions
        self._components: dict[Hashable, SchemaComparison | None] = {}

    def prepare(self, part: OpenedPart) -> None:
        """Open the likely components now, so that the validators know them from the start."""
        for ways in part.comparison.routes.values():
            next(self._holders(part, *ways[0]), None)

    def at_components(self, part: OpenedPart, found: PendingFinding) -> list[PendingFinding]:
        ways = part.comparison.routes.get(found.edit, [])
        # An edit within a component has one place. One to a reference may have been made in many.
        ways = ways[:1] if ways and ways[0][1].location.owner in self._kept else ways
        return [one for way in ways if (one := self._at_component(part, found, *way))]

    def _at_component(
        self, part: OpenedPart, found: PendingFinding, route: Route, edit: Edit
    ) -> PendingFinding | None:
        """In a `oneOf`, say, an edit may do harm that it does not do where it is written."""
        for holder in self._holders(part, route, edit):
            own = holder.finding_about(edit.key)
            if own and (own.rule, own.verdict) == (found.rule, found.verdict):
                return own
            if own and not found.witness:
                own = replace(own, rule=found.rule, verdict=found.verdict, witness=None)
                return replace(own, message=wording.renamed(found.message, found.name, own.name))
        return None

    def _holders(self, part: OpenedPart, route: Route, edit: Edit) -> Iterator[SchemaComparison]:
        """The components in which an edit shows, the innermost first."""
        for before, after in self._candidates(part, route, edit):
            if (key := (before, after, part.direction)) not in self._components:
                schemas = _named(part.old, before), _named(part.new, after)
                self._components[key] = self._context.open(
                    written_name(after), *schemas, part.direction, self._kept
                )
            if (component := self._components[key]) and edit.key in component.routes:
                yield component

    def _candidates(self, part: OpenedPart, route: Route, edit: Edit) -> Iterator[tuple[str, str]]:
        """Each by its old and its new name."""
        before, after = (definition for definition, _ in edit.location.identity)
        if before and after:
            is_renamed = before not in part.new.definitions and after not in part.old.definitions
            if is_renamed or (before == after and written_name(after) in self._kept):
                yield written_name(before), written_name(after)
                if after.endswith(OPEN_COPY):
                    yield before, after
        for pair in (*(edge.child for edge in reversed(route.edges)), part.comparison.start):
            old, new = ({sub.path[0]: None for sub in one.parts} for one in (pair.old, pair.new))
            yield from ((one, one) for one in reversed(new) if one in old and one in self._kept)
        if before and before == after:  # it is in another file
            yield before, before


def _named(schema: Schema, name: str) -> Schema:
    return replace(schema, root={"$ref": reference_to(name)}, place=schema.places.get(name))
