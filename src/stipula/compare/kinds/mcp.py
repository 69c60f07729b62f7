"""Judges what an MCP server lists: its capabilities, tools, prompts and resources."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stipula.compare.comparison import Question
from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.named import ask_about, judge_questions
from stipula.compare.pending import PendingFinding, SubjectPair
from stipula.compare.policy import BOTH
from stipula.compare.wording import quote
from stipula.contract.model import Contract, Subject
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import to_pointer
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema

# This is what clients assume of a tool that does not say. Other annotations have no default.
_TOOL_DEFAULTS: dict[str, JsonObject] = {
    "annotations": {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": False,
        "openWorldHint": True,
    },
    "execution": {"taskSupport": "forbidden"},
}
# While these are empty they offer nothing, and SDKs add and drop them freely.
_GROUPS_OF_CAPABILITIES = ("experimental", "extensions")

_Capability = tuple[str, ...]
"""The keys that lead to a capability, such as `tools` and `listChanged`."""


def judge_capabilities(context: ComparisonContext) -> Iterator[PendingFinding]:
    old = _list_capabilities(context.old)
    new = _list_capabilities(context.new)
    yield from _report_capabilities(context.new, old - new, "capability-removed", "no longer")
    yield from _report_capabilities(context.new, new - old, "capability-added", "now")


def judge_tools(context: ComparisonContext, pairs: list[SubjectPair]) -> Iterator[PendingFinding]:
    questions = []
    for old, new in pairs:
        yield from _judge_annotations(old, new)
        yield from _judge_output_presence(old, new)
        for side in BOTH:
            if side in old.sides and side in new.sides:
                questions += ask_about(new.name, old.sides[side], new.sides[side])
    if not context.policy.strict:
        questions = [_with_object_arguments(question) for question in questions]
    yield from judge_questions(context, questions)


def judge_prompts(context: ComparisonContext, pairs: list[SubjectPair]) -> Iterator[PendingFinding]:
    for old, new in pairs:
        yield from _judge_arguments(old, new)


def judge_resources(
    context: ComparisonContext, pairs: list[SubjectPair]
) -> Iterator[PendingFinding]:
    for old, new in pairs:
        before = old.metadata.get("mimeType")
        after = new.metadata.get("mimeType")
        if before != after:
            message = f"The MIME type changed from {_state(before)} to {_state(after)}."
            place = new.place.child("mimeType")
            yield PendingFinding("mime-type-changed", new.name, message, place, [before, after])


def _list_capabilities(contract: Contract) -> set[_Capability]:
    offered: set[_Capability] = set()
    pending: list[tuple[_Capability, JsonObject]] = [
        ((), _table(contract.metadata, "capabilities"))
    ]
    for path, table in pending:
        for name, value in table.items():
            is_table = isinstance(value, dict)
            if value is True or (is_table and name not in _GROUPS_OF_CAPABILITIES):
                offered.add((*path, name))
            if is_table:
                pending.append(((*path, name), value))
    return offered


def _report_capabilities(
    contract: Contract, capabilities: set[_Capability], rule: str, state: str
) -> Iterator[PendingFinding]:
    for path in sorted(capabilities):
        if path[:-1] in capabilities:
            continue  # it came or went with the one around it
        location = to_pointer(("capabilities", *path))
        message = f"The server {state} offers the capability {'.'.join(path)}."
        place = Place(contract.place.document, location)
        yield PendingFinding(rule, "", message, place, location=location)


def _with_object_arguments(question: Question) -> Question:
    """MCP sends a tool's arguments as an object, whatever else its schema would allow."""
    if question.direction != "input" or not _allows_more_than_objects(question.old):
        return question
    question = replace(question, old=_limit_to_objects(question.old))
    if _allows_more_than_objects(question.new):
        question = replace(question, new=_limit_to_objects(question.new))
    return question


def _allows_more_than_objects(schema: Schema) -> bool:
    """Tell whether each `type` of a schema lists objects among others, or it has no `type`."""
    parts = in_place_subschemas(schema.root, schema.definitions, ("allOf",))
    types = [part["type"] for part in parts if "type" in part]
    return all(isinstance(names, list) and "object" in names for names in types)


def _limit_to_objects(schema: Schema) -> Schema:
    if isinstance(schema.root, dict):
        return replace(schema, root=schema.root | {"type": "object"})
    return replace(schema, root={"type": "object", "allOf": [schema.root]})


def _judge_output_presence(old: Subject, new: Subject) -> Iterator[PendingFinding]:
    if "output" in old.sides and "output" not in new.sides:
        message = "The output schema was removed, so clients cannot count on structured results."
        yield PendingFinding("output-schema-removed", new.name, message, new.place, None, "output")
    elif "output" in new.sides and "output" not in old.sides:
        message = "Results now have a schema."
        place = new.sides["output"].place
        yield PendingFinding("output-schema-added", new.name, message, place, None, "output")


def _judge_annotations(old: Subject, new: Subject) -> Iterator[PendingFinding]:
    for group, defaults in _TOOL_DEFAULTS.items():
        old_values = defaults | _table(old.metadata, group)
        new_values = defaults | _table(new.metadata, group)
        for name in sorted(old_values | new_values):
            before = old_values.get(name)
            after = new_values.get(name)
            if name == "title" or same_json(before, after):
                continue
            message = f"{name} changed from {_state(before)} to {_state(after)}."
            place = new.place.child(group, name)
            constraints = [name, before, after]
            yield PendingFinding("tool-annotation-changed", new.name, message, place, constraints)


def _judge_arguments(old: Subject, new: Subject) -> Iterator[PendingFinding]:
    was_required = _read_arguments(old)
    is_required = _read_arguments(new)
    for name in was_required | is_required:
        place = new.place.child("arguments")
        if name in is_required:
            place = place.child(list(is_required).index(name))
        if name not in is_required:
            rule = "prompt-argument-removed"
            message = f"The argument {name} was removed."
        elif is_required[name] == was_required.get(name):
            continue
        elif is_required[name]:
            rule = "prompt-argument-required"
            message = f"Callers must now send {name}."
        else:
            rule = "prompt-argument-optional"
            message = f"The argument {name} is now optional."
        location = to_pointer([name])
        yield PendingFinding(rule, new.name, message, place, direction="input", location=location)


def _read_arguments(prompt: Subject) -> dict[str, bool]:
    """Return the names of a prompt's arguments, each with whether it is required."""
    listed = prompt.metadata.get("arguments")
    if not isinstance(listed, list):
        return {}
    entries = [entry for entry in listed if isinstance(entry, dict)]
    return {str(entry.get("name")): bool(entry.get("required")) for entry in entries}


def _table(fields: Mapping[str, JsonValue], name: str) -> JsonObject:
    """Return the object under a name, without its nulls. Anything else counts as empty."""
    table = fields.get(name)
    if not isinstance(table, dict):
        return {}
    return {key: value for key, value in table.items() if value is not None}


def _state(value: JsonValue) -> str:
    if value is None:
        return "none"
    return quote(value)
