"""Judges the schemas of paired parts, and takes an edit to a component back to that component.

Each part is judged whole, as it is on the wire. So a component may be renamed, split or inlined
without a finding, and an edit to it harms just those operations in which it is shown to.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.comparison import ComparisonContext, SchemaComparison
from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.kinds.openapi.subtypes import Subtypes, written_name
from stipula.compare.kinds.openapi.text import as_text, is_text
from stipula.compare.pending import PendingFinding
from stipula.compare.walk.edits import Edit
from stipula.compare.walk.routes import Route
from stipula.contract.http import Content, Parameter
from stipula.contract.model import Direction
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name, reference_to


class _Opened(NamedTuple):
    comparison: SchemaComparison
    old: Schema
    new: Schema
    direction: Direction


class PartJudge:
    def __init__(self, context: ComparisonContext) -> None:
        self._context, self._subtypes = context, Subtypes(context.old, context.new)
        self._kept = context.kept_definitions
        self._opened: dict[Hashable, _Opened] = {}
        self._components: dict[Hashable, SchemaComparison | None] = {}
        self._findings: dict[SchemaComparison, list[PendingFinding]] = {}
        self._shown: set[Hashable] = set()

    def findings(self, pairs: Sequence[PartPair[Part]]) -> Iterator[PendingFinding]:
        """All are opened before any is judged, so that the validators are compiled once."""
        for pair, opened in [(pair, opened) for pair in pairs if (opened := self._open(pair))]:
            if (one := opened.comparison) not in self._findings:
                self._findings[one] = one.local_findings() + one.unattributed_findings()
            found = [finding for finding in self._findings[one] if _applies(finding, pair.new)]
            for finding in as_text(self._context, pair, found) if is_text(pair.new) else found:
                yield from self._placed(pair, opened, finding)

    def _open(self, pair: PartPair[Part]) -> _Opened | None:
        assert pair.old.side.schema and pair.new.side.schema
        old, new = map(self._subtypes.spelled_out, (pair.old.side.schema, pair.new.side.schema))
        roots = self._context.pool.add(old), self._context.pool.add(new)
        if roots[0] is roots[1]:
            return None
        direction = pair.messages.direction
        name = (pair.new.name,) if isinstance(pair.new, Parameter) else ()
        if (key := (roots, direction, name)) not in self._opened:
            comparison = SchemaComparison(self._context, "", roots, new, direction, (), name)
            opened = self._opened[key] = _Opened(comparison, old, new, direction)
            for ways in comparison.routes.values():
                next(self._holders(opened, *ways[0]), None)
        return self._opened[key]

    def _holders(self, opened: _Opened, route: Route, edit: Edit) -> Iterator[SchemaComparison]:
        """The components in which an edit shows, the innermost first."""
        for names in self._candidates(opened, route, edit):
            if (key := (names, opened.direction)) not in self._components:
                old, new = (
                    replace(
                        schema, root={"$ref": reference_to(name)}, place=schema.places.get(name)
                    )
                    for name, schema in zip(names, (opened.old, opened.new), strict=True)
                )
                self._components[key] = self._context.open(
                    names[1], old, new, opened.direction, self._kept
                )
            if (component := self._components[key]) and edit.key in component.routes:
                yield component

    def _candidates(self, opened: _Opened, route: Route, edit: Edit) -> Iterator[tuple[str, str]]:
        """Each by its old and its new name."""
        before, after = (definition for definition, _ in edit.location.identity)
        if before and after:
            is_renamed = (
                before not in opened.new.definitions and after not in opened.old.definitions
            )
            if is_renamed or (before == after and written_name(after) in self._kept):
                yield written_name(before), written_name(after)
        for pair in (*(edge.child for edge in reversed(route.edges)), opened.comparison.start):
            old, new = ({part.path[0]: None for part in one.parts} for one in (pair.old, pair.new))
            yield from (
                (name, name) for name in reversed(new) if name in old and name in self._kept
            )
        if before and before == after:  # it is in another file
            yield before, before

    def _placed(
        self, pair: PartPair[Part], opened: _Opened, found: PendingFinding
    ) -> Iterator[PendingFinding]:
        operation, uses = pair.messages.new.operation.name, (pair.use(found.location),)
        ways = opened.comparison.routes.get(found.edit, [])
        # An edit within a component has one place. One to a reference may have been made in many.
        ways = ways[:1] if ways and ways[0][1].location.owner in self._kept else ways
        homes = (self._at_component(opened, found, *way) for way in ways)
        placed = [replace(one, affects=(operation,)) for one in homes if one]
        if not placed:
            definition, path = ways[0][1].location.path if ways else (None, ())
            # The comparison may have been made for another part that is written alike.
            place = found.place if definition else pair.new.side.place.child(*path)
            placed = [self._at_part(pair, replace(found, subject=operation, place=place))]
        for finding in placed:
            finding.uses = uses
            if (
                found.rule == "input-property-removed"
                and ways
                and self._is_declared(pair, ways[0][1])
            ):
                yield _now_read_only(finding)
                continue
            # One message is enough to show an edit that many operations share.
            if found.witness and finding.identity not in self._shown:
                finding.http = pair.messages.shown(finding, pair.sender, found.witness[0]).http
                self._shown.add(finding.identity)
            yield finding

    def _is_declared(self, pair: PartPair[Part], edit: Edit) -> bool:
        """Whether the property that an input lost is still written, and so is `readOnly`."""
        (definition, path), schema = edit.location.path, pair.new.side.declared
        if schema is None or edit.aspect != "property":
            return False
        [name] = edit.steps
        root = schema.definitions.get(written_name(definition)) if definition else schema.root
        with suppress(LookupError):
            node = value_at(
                root, to_pointer(path[:-2] if path[-2:] == ("properties", name) else path)
            )
            parts = in_place_subschemas(node, schema.definitions, ("allOf",))
            return any(name in part.get("properties", ()) for part in parts)
        return False

    def _at_component(
        self, opened: _Opened, found: PendingFinding, route: Route, edit: Edit
    ) -> PendingFinding | None:
        """In a `oneOf`, say, an edit may do harm that it does not do where it is written."""
        for own in filter(
            None, (one.finding_about(edit.key) for one in self._holders(opened, route, edit))
        ):
            if (own.rule, own.verdict) == (found.rule, found.verdict):
                return own
            if not found.witness:
                message = wording.renamed(found.message, found.name, own.name)
                return replace(
                    own, rule=found.rule, verdict=found.verdict, message=message, witness=None
                )
        return None

    def _at_part(self, pair: PartPair[Part], finding: PendingFinding) -> PendingFinding:
        sides = pair.old.side, pair.new.side
        names = {_named(side.schema) for side in sides}
        if finding.edit is None and len(names) == 1 and (name := names.pop()) in self._kept:
            place = self._context.new.subjects[name].place
            return replace(finding, subject=name, place=place, affects=(finding.subject,))
        finding.part = pair.name
        return pair.messages.at_component(finding, (sides[0].place, sides[1].place))


def _now_read_only(removal: PendingFinding) -> PendingFinding:
    """The same finding as where the property is sent: a server may well go on taking it."""
    message = f"{wording.opening(removal.name)} is now readOnly."
    constraints = [removal.constraints[0], "[]", "[true]"]
    finding = replace(removal, constraints=constraints, unformatted=None, witness=None)
    return replace(finding, rule="access-changed", verdict="review", message=message)


def _applies(finding: PendingFinding, part: Part) -> bool:
    is_xml = isinstance(part, Content) and part.media_type.partition(";")[0].endswith(("xml", "*"))
    return finding.rule != "xml-changed" or is_xml


def _named(schema: Schema | None) -> str:
    root = schema.root if schema else None
    return (
        definition_name(root["$ref"]) if isinstance(root, dict) and root.keys() == {"$ref"} else ""
    )
