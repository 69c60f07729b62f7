"""The examples of a parameter or a media type."""

from contextlib import suppress
from typing import NamedTuple

from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonValue
from stipula.errors import InputError
from stipula.sources.openapi.objects import Located, MalformedError, References


class Examples(NamedTuple):
    values: tuple[JsonValue, ...]
    """Those that the document writes out as values, with or without a name."""
    named: dict[str, JsonValue]
    """Those that have a name, also if they are given as serialised text or in a file."""


def read_examples(holder: Located, references: References, is_json: bool) -> Examples:
    """Read them all. An example binds nobody, so one that cannot be read is left out."""
    values = [holder.value[key] for key in ("example", "x-example") if key in holder.value]
    named = {}
    if isinstance(holder.value.get("examples"), dict):
        for name, entry in holder.members("examples"):
            with suppress(MalformedError, InputError):
                example = references.follow(entry, "an example")
                if "dataValue" in example.value or "value" in example.value:
                    named[name] = example.value.get("dataValue", example.value.get("value"))
                    values.append(named[name])
                    continue
                text = _serialised_text(example, references)
                if text is not None and is_json:
                    named[name] = parse_json(text.removeprefix("\ufeff"), name).data
                elif text is not None:
                    named[name] = text
    return Examples(tuple(values), named)


def _serialised_text(example: Located, references: References) -> str | None:
    if isinstance(example.value.get("serializedValue"), str):
        return example.text("serializedValue")
    address = example.text("externalValue")
    if not address:
        return None
    content = references.read_file(address, example.place)
    if content is None:
        return None
    return content.decode(errors="surrogateescape")  # which keeps every byte of an image
