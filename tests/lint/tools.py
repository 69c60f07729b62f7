"""A sound tool, to break one part at a time."""

import copy

from stipula.documents.pointers import from_pointer
from stipula.lint.linting import lint
from stipula.sources.loading import load

_SOUND = {
    "name": "count_stock",
    "description": "Counts stock.",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {
        "type": "object",
        "properties": {"x": {"type": "string", "description": "A SKU."}},
    },
    "outputSchema": {"type": "object", "properties": {"x": {"type": "integer"}}},
}


def tool(pointer="", value=None, **fields):
    """The sound tool with `value` at `pointer`."""
    return edited(_SOUND | fields, pointer, value)


def edited(sound, pointer, value):
    made = copy.deepcopy(sound)
    if not pointer:
        return made | (value or {})
    *parents, last = from_pointer(pointer)
    holder = made
    for step in parents:
        holder = holder[step]
    holder[last] = value
    return made


def taking(schema, **fields):
    return tool("/inputSchema/properties/x", schema, **fields)


def problems(*tools, baseline=None, **options):
    old = load({"tools": baseline}) if baseline else None
    return lint(load({"tools": list(tools)}), baseline=old, **options)


def faults(*tools, **options):
    """The rule and severity of every problem that is more than a hint."""
    return [(p.rule, p.severity) for p in problems(*tools, **options) if p.severity != "hint"]


def messages(rule, *tools, **options):
    return [p.message for p in problems(*tools, **options) if p.rule == rule]
