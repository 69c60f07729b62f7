"""Judges what an MCP server lists: its capabilities, tools, prompts and resources."""

from collections.abc import Iterator, Mapping
from itertools import chain, starmap

from stipula.compare.comparison import ComparisonContext
from stipula.compare.pending import PendingFinding, SubjectPairs
from stipula.compare.policy import BOTH
from stipula.compare.wording import shown
from stipula.contract.model import Contract, Subject
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json, to_pointer

# What clients assume of a tool that does not say. Other annotations have no default.
_TOOL_DEFAULTS: dict[str, dict[str, Json]] = {
    "annotations": {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": False,
        "openWorldHint": True,
    },
    "execution": {"taskSupport": "forbidden"},
}
# Being empty, these offer nothing. SDKs add and drop them freely.
_GROUPS_OF_CAPABILITIES = ("experimental", "extensions")


def server_findings(old: Contract, new: Contract) -> Iterator[PendingFinding]:
    before, after = (set(_offers(_table(one.metadata, "capabilities"))) for one in (old, new))
    document = new.place.document
    for rule, paths, fact in (
        ("capability-removed", before - after, "no longer"),
        ("capability-added", after - before, "now"),
    ):
        for path in sorted(path for path in paths if path[:-1] not in paths):
            location = to_pointer(("capabilities", *path))
            message = f"The server {fact} offers the capability {'.'.join(path)}."
            yield PendingFinding(rule, "", message, Place(document, location), location=location)


def judge_tools(context: ComparisonContext, pairs: SubjectPairs) -> Iterator[PendingFinding]:
    for old, new in pairs:
        yield from _annotation_findings(old, new)
        if "output" in old.sides and "output" not in new.sides:
            rule, place = "output-schema-removed", new.place
            message = (
                "The output schema was removed, so clients cannot count on structured results."
            )
        elif "output" in new.sides and "output" not in old.sides:
            rule, place = "output-schema-added", new.sides["output"].place
            message = "Results now have a schema."
        else:
            continue
        yield PendingFinding(rule, new.name, message, place, direction="output")
    yield from context.judge_sides(
        (new.name, old.sides[side], new.sides[side])
        for old, new in pairs
        for side in BOTH
        if side in old.sides and side in new.sides
    )


def judge_prompts(context: ComparisonContext, pairs: SubjectPairs) -> Iterator[PendingFinding]:
    return chain.from_iterable(starmap(_argument_findings, pairs))


def judge_resources(context: ComparisonContext, pairs: SubjectPairs) -> Iterator[PendingFinding]:
    for old, new in pairs:
        if (before := old.metadata.get("mimeType")) != (after := new.metadata.get("mimeType")):
            message = f"The MIME type changed from {_stated(before)} to {_stated(after)}."
            place = new.place.child("mimeType")
            yield PendingFinding("mime-type-changed", new.name, message, place, [before, after])


def _offers(
    capabilities: Mapping[str, Json], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, ...]]:
    for name, value in capabilities.items():
        if value is True or (isinstance(value, dict) and name not in _GROUPS_OF_CAPABILITIES):
            yield (*path, name)
        if isinstance(value, dict):
            yield from _offers(value, (*path, name))


def _annotation_findings(old: Subject, new: Subject) -> Iterator[PendingFinding]:
    for group, defaults in _TOOL_DEFAULTS.items():
        before, after = (defaults | _table(one.metadata, group) for one in (old, new))
        for name in sorted((before.keys() | after.keys()) - {"title"}):
            values = [before.get(name), after.get(name)]
            if not same_json(*values):
                message = f"{name} changed from {_stated(values[0])} to {_stated(values[1])}."
                place = new.place.child(group, name)
                yield PendingFinding(
                    "tool-annotation-changed", new.name, message, place, [name, *values]
                )


def _argument_findings(old: Subject, new: Subject) -> Iterator[PendingFinding]:
    before, after = _arguments(old), _arguments(new)
    for name in before | after:
        if name not in after:
            rule, message = "prompt-argument-removed", f"The argument {name} was removed."
        elif after[name] == before.get(name):
            continue
        elif after[name]:
            rule, message = "prompt-argument-required", f"Callers must now send {name}."
        else:
            rule, message = "prompt-argument-optional", f"The argument {name} is now optional."
        index = [list(after).index(name)] if name in after else []
        place, location = new.place.child("arguments", *index), to_pointer([name])
        yield PendingFinding(rule, new.name, message, place, direction="input", location=location)


def _arguments(prompt: Subject) -> dict[str, bool]:
    """Whether each is required."""
    listed = prompt.metadata.get("arguments")
    entries = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    return {str(entry.get("name")): bool(entry.get("required")) for entry in entries}


def _table(fields: Mapping[str, Json], name: str) -> dict[str, Json]:
    table = fields.get(name)
    return {k: v for k, v in table.items() if v is not None} if isinstance(table, dict) else {}


def _stated(value: Json) -> str:
    return "none" if value is None else shown(value)
