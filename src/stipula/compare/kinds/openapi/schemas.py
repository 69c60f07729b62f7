"""Judges the schemas of paired parts.

Each part is judged whole, as it is on the wire. So a component may be renamed, split or inlined
without a finding, and an edit to it harms just those operations in which it is shown to.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.comparison import ComparisonContext, SchemaComparison
from stipula.compare.kinds.openapi.attribution import Attribution, OpenedPart
from stipula.compare.kinds.openapi.messages import Part
from stipula.compare.kinds.openapi.pairs import PartPair
from stipula.compare.kinds.openapi.subtypes import Subtypes, written_name
from stipula.compare.kinds.openapi.text import as_text, is_text
from stipula.compare.pending import PendingFinding
from stipula.compare.walk.edits import Edit
from stipula.contract.http import Content, Parameter
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name


class PartJudge:
    def __init__(self, context: ComparisonContext) -> None:
        self._context, self._subtypes = context, Subtypes(context.old, context.new)
        self._attribution = Attribution(context)
        self._opened: dict[Hashable, OpenedPart] = {}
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

    def _open(self, pair: PartPair[Part]) -> OpenedPart | None:
        assert pair.old.side.schema and pair.new.side.schema
        old, new = map(self._subtypes.spelled_out, (pair.old.side.schema, pair.new.side.schema))
        roots = self._context.pool.add(old), self._context.pool.add(new)
        if roots[0] is roots[1]:
            return None
        direction = pair.messages.direction
        name = (pair.new.name,) if isinstance(pair.new, Parameter) else ()
        if (key := (roots, direction, name)) not in self._opened:
            comparison = SchemaComparison(self._context, "", roots, new, direction, (), name)
            self._opened[key] = OpenedPart(comparison, old, new, direction)
            self._attribution.prepare(self._opened[key])
        return self._opened[key]

    def _placed(
        self, pair: PartPair[Part], opened: OpenedPart, found: PendingFinding
    ) -> Iterator[PendingFinding]:
        ways = opened.comparison.routes.get(found.edit)
        edit, affects = ways[0][1] if ways else None, (pair.messages.new.operation.name,)
        placed = [
            replace(one, affects=affects) for one in self._attribution.at_components(opened, found)
        ]
        for finding in placed or [self._at_part(pair, found, edit)]:
            finding.uses = (pair.use(found.location),)
            if edit and found.rule == "input-property-removed" and _is_declared(pair.new, edit):
                finding = _now_read_only(finding)
            # One message is enough to show an edit that many operations share.
            elif found.witness and finding.identity not in self._shown:
                finding.http = pair.messages.shown(finding, pair.sender, found.witness[0]).http
                self._shown.add(finding.identity)
            yield finding

    def _at_part(
        self, pair: PartPair[Part], found: PendingFinding, edit: Edit | None
    ) -> PendingFinding:
        old, new, operation = pair.old.side, pair.new.side, pair.messages.new.operation.name
        name = _target(new.schema)
        if edit is None and name == _target(old.schema) and name in self._context.kept_definitions:
            place = self._context.new.subjects[name].place
            return replace(found, subject=name, place=place, affects=(operation,))
        # The comparison may have been made for another part that is written alike.
        definition, path = edit.location.path if edit else (None, ())
        finding = replace(found, subject=operation, part=pair.name)
        finding.place = found.place if definition else new.place.child(*path)
        return pair.messages.at_component(finding, (old.place, new.place))


def _is_declared(new: Part, removal: Edit) -> bool:
    """Whether the property that an input lost is still written, and so is `readOnly`."""
    (definition, path), schema = removal.location.path, new.side.declared
    if schema is None or removal.aspect != "property":
        return False
    [name] = removal.steps
    root = schema.definitions.get(written_name(definition)) if definition else schema.root
    holder = path[:-2] if path[-2:] == ("properties", name) else path
    with suppress(LookupError):
        parts = in_place_subschemas(
            value_at(root, to_pointer(holder)), schema.definitions, ("allOf",)
        )
        return any(name in part.get("properties", ()) for part in parts)
    return False


def _now_read_only(removal: PendingFinding) -> PendingFinding:
    """The same finding as where the property is sent: a server may well go on taking it."""
    message = f"{wording.opening(removal.name)} is now readOnly."
    constraints = [removal.constraints[0], "[]", "[true]"]
    finding = replace(removal, constraints=constraints, unformatted=None, witness=None)
    return replace(finding, rule="access-changed", verdict="review", message=message)


def _applies(finding: PendingFinding, part: Part) -> bool:
    is_xml = isinstance(part, Content) and part.media_type.partition(";")[0].endswith(("xml", "*"))
    return finding.rule != "xml-changed" or is_xml


def _target(schema: Schema | None) -> str:
    """The definition of which it is a mere reference."""
    root = schema.root if schema else None
    is_reference = isinstance(root, dict) and root.keys() == {"$ref"}
    return definition_name(root["$ref"]) if root and is_reference else ""
