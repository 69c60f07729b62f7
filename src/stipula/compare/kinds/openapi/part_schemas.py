"""Judges the schemas of paired parts.

Each part is judged whole, as it is on the wire. So a component may be renamed, split or inlined
without a finding, and an edit to it harms just those operations in which it is shown to.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.comparison import Question, SchemaComparison
from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.attribution import Attribution
from stipula.compare.kinds.openapi.messages import Part, is_text, value_name_of
from stipula.compare.kinds.openapi.pairs import PartPair, Places
from stipula.compare.kinds.openapi.subtypes import Subtypes, written_name
from stipula.compare.kinds.openapi.text import judge_as_text
from stipula.compare.pending import PendingFinding
from stipula.compare.places import EditKey
from stipula.contract.http import Content
from stipula.documents.equality import spelling
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name


class PartJudge:
    """Compares the schemas of parts, and each pair of schemas once however many parts have it."""

    def __init__(self, context: ComparisonContext) -> None:
        self._context = context
        self._subtypes = Subtypes(context.old, context.new)
        self._attribution = Attribution(context)
        self._comparisons: dict[Hashable, SchemaComparison] = {}
        self._findings: dict[SchemaComparison, list[PendingFinding]] = {}
        self._shown: set[Hashable] = set()

    def judge(self, pairs: Sequence[PartPair]) -> Iterator[PendingFinding]:
        # All are opened before any is judged, so that the validators are compiled once.
        comparisons = [self._open(pair) for pair in pairs]
        for pair, comparison in zip(pairs, comparisons, strict=True):
            if comparison is None:
                continue
            if comparison not in self._findings:
                self._findings[comparison] = comparison.judge()
            findings = [one for one in self._findings[comparison] if _applies_to(pair.new, one)]
            if is_text(pair.new):
                findings = list(judge_as_text(pair, findings))
            for finding in findings:
                yield from self._place(pair, comparison, finding)

    def _open(self, pair: PartPair) -> SchemaComparison | None:
        assert pair.old.side.schema and pair.new.side.schema
        if _is_plainly_unchanged(pair.old.side.schema, pair.new.side.schema):
            return None
        old = self._subtypes.spell_out(pair.old.side.schema)
        new = self._subtypes.spell_out(pair.new.side.schema)
        old_root = self._context.pool.add(old)
        new_root = self._context.pool.add(new)
        if old_root is new_root:
            return None
        direction = pair.messages.direction
        name = value_name_of(pair.new)
        key = (old_root, new_root, direction, name)
        if key not in self._comparisons:
            question = Question("", old, new, direction, (), name, pair.sender.examples)
            self._comparisons[key] = SchemaComparison(self._context, question)
            self._attribution.prepare(self._comparisons[key])
        return self._comparisons[key]

    def _place(
        self, pair: PartPair, comparison: SchemaComparison, found: PendingFinding
    ) -> Iterator[PendingFinding]:
        """Report a finding about a part at the components that hold its edit, or at the part."""
        operation = pair.messages.new.operation.name
        at_components = self._attribution.attribute(comparison, found)
        placed = [replace(finding, affects=(operation,)) for finding in at_components]
        for finding in placed or [self._place_at_part(pair, found)]:
            finding.uses = (pair.use_at(found.location),)
            finding.supersedes = pair.supersedes
            if _only_became_read_only(pair.new, found):
                finding = _as_access_change(finding)
            elif found.witness and finding.witness and finding.sameness not in self._shown:
                # One message is enough to show an edit that many operations share.
                self._shown.add(finding.sameness)
                message = pair.messages.write_witness(pair.sender, found.witness.value)
                finding.witness = finding.witness._replace(http=message.http)
            yield finding

    def _place_at_part(self, pair: PartPair, found: PendingFinding) -> PendingFinding:
        old = pair.old.side
        new = pair.new.side
        operation = pair.messages.new.operation.name
        name = _sole_target(new.schema)
        is_of_component = (
            name == _sole_target(old.schema) and name in self._context.kept_definitions
        )
        if found.edit is None and is_of_component:
            place = self._context.new.subjects[name].place
            return replace(found, subject=name, place=place, affects=(operation,))

        # The comparison may have been made for another part that is written alike.
        finding = replace(found, subject=operation, part=pair.name)
        if found.edit is None:
            finding.place = new.place
        elif found.edit.location.new.definition is None:
            finding.place = new.place.child(*found.edit.location.new.keys)
        return pair.messages.move_to_component(finding, Places(old.place, new.place))


def _is_plainly_unchanged(old: Schema, new: Schema) -> bool:
    """Spare the pool most of a large document's parts, which are short and refer to nothing."""
    if old.root != new.root:
        return False
    text = spelling(old.root)
    return b"$ref" not in text and text == spelling(new.root)


def _only_became_read_only(new: Part, finding: PendingFinding) -> bool:
    """Tell whether a property that an input has lost is still written, and so is `readOnly`."""
    edit = finding.edit
    if finding.rule != "input-property-removed" or edit is None or edit.aspect != "property":
        return False
    return new.side.declared is not None and _declares(new.side.declared, edit)


def _declares(schema: Schema, removal: EditKey) -> bool:
    [name] = removal.steps
    definition, keys = removal.location.new
    root = schema.root
    if definition:
        root = schema.definitions.get(written_name(definition))
    if keys[-2:] == ("properties", name):
        keys = keys[:-2]
    try:
        holder = value_at(root, to_pointer(keys))
    except LookupError:
        return False
    parts = in_place_subschemas(holder, schema.definitions, ("allOf",))
    return any(name in part.get("properties", ()) for part in parts)


def _as_access_change(removal: PendingFinding) -> PendingFinding:
    """Give the same finding as where the property is sent. A server may well go on taking it."""
    assert isinstance(removal.constraints, list)
    variant = removal.constraints[0]
    return replace(
        removal,
        rule="access-changed",
        verdict="review",
        message=f"{wording.capitalise(removal.name)} is now readOnly.",
        constraints=[variant, "[]", "[true]"],
        unformatted=None,
        witness=None,
    )


def _applies_to(part: Part, finding: PendingFinding) -> bool:
    if finding.rule != "xml-changed":
        return True
    return isinstance(part, Content) and part.media_type.partition(";")[0].endswith(("xml", "*"))


def _sole_target(schema: Schema | None) -> str:
    """Return the name of the definition to which a schema is a mere reference, if it is one."""
    if schema and isinstance(schema.root, dict) and schema.root.keys() == {"$ref"}:
        return definition_name(schema.root["$ref"])
    return ""
