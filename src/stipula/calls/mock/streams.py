"""Makes up the items of a stream: server-sent events, or lines of JSON."""

from collections.abc import Sequence

from stipula.calls.mock.samples import Samples
from stipula.contract.http import Content
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.serialising.sequences import EVENT_STREAM, write_sequence
from stipula.serialising.styles import json_text
from stipula.wire.paging import has_type

_LENGTH = 3
_LISTING_KEYWORDS = {"const", "enum", "examples"}
_EVENT_FIELDS = {"data", "event", "id", "retry"}


def write_stream(samples: Samples, content: Content, examples: Sequence[JsonValue]) -> bytes:
    """Write the first of `examples` that is usable, or else several items that fit."""
    is_events = content.media_type.startswith(EVENT_STREAM)
    cursor = samples.cursor(content.side)
    # Before OpenAPI 3.2, a stream's schema is that of an item or of the list, as its author chose.
    if has_type(cursor, "array"):
        cursor = cursor.child(0)

    items: JsonArray = []
    for example in examples:
        if isinstance(example, str) and (not is_events or "data:" in example):
            return _end_last_item(example, is_events).encode(errors="surrogateescape")
        if not items:
            items = _read_items(samples, cursor, example)
    is_built = not items
    if is_built:
        items = _build_items(samples, content, cursor)
    if is_events:
        items = [_make_event(samples, cursor, item, is_built) for item in items]
    return write_sequence(content.media_type, items).encode(errors="surrogateescape")


def _end_last_item(text: str, is_events: bool) -> str:
    """End an example as a stream must end.

    YAML drops the blank line at the end of a text, without which the last event would be lost.
    """
    if is_events:
        return text.rstrip("\r\n") + "\n\n"
    return text.rstrip("\r\n") + "\n"


def _read_items(samples: Samples, item: SchemaCursor, example: JsonValue) -> JsonArray:
    if not isinstance(example, list):
        example = [example]
    if all(samples.fits(item.schema, each) for each in example):
        return example
    return []


def _build_items(samples: Samples, content: Content, item: SchemaCursor) -> JsonArray:
    if not any(item.nodes):
        return [{"message": f"Event {number}"} for number in range(1, _LENGTH + 1)]
    listing = {"type": "array", "items": item.schema.root, "minItems": _LENGTH}
    sample = samples.build(content.side.readable_schema.at(listing), "message")
    if sample is None or not isinstance(sample.value, list):
        return []
    return sample.value


def _make_event(
    samples: Samples, cursor: SchemaCursor, item: JsonValue, is_built: bool
) -> JsonObject:
    """Make an event of an item. The schema may describe its fields, or only its data."""
    has_fields = bool(cursor.names) and cursor.names.keys() <= _EVENT_FIELDS
    if not isinstance(item, dict) or not has_fields or cursor.names.keys() == {"id"}:
        return {"data": item}
    event = {"data": "", **item}
    if not is_built:
        return event

    event["data"] = _build_data(samples, cursor, item) or event["data"]
    # A made-up name would hide the event from `onmessage`, and a made-up delay would make a browser
    # reconnect at once.
    for name in ("event", "retry"):
        is_listed = any(_LISTING_KEYWORDS & node.keys() for node in cursor.child(name).nodes)
        plainer = {key: value for key, value in event.items() if key != name}
        if not is_listed and samples.fits(cursor.schema, plainer):
            event = plainer
    return event


def _build_data(samples: Samples, cursor: SchemaCursor, event: JsonObject) -> str | None:
    """Give JSON text for an event whose `data` has a `contentSchema`."""
    for node in cursor.nodes:
        data = node.get("properties", {}).get("data")
        if not isinstance(data, dict) or not samples.fits(cursor.schema.at(node), event):
            continue
        for part in SchemaCursor.of(cursor.schema.at(data)).nodes:
            if "contentSchema" in part:
                sample = samples.build(cursor.schema.at(part["contentSchema"]), "")
                return sample and json_text(sample.value)
    return None
