"""Writes the body of a mock's response in any media type."""

import base64
from collections.abc import Sequence
from functools import cache

from stipula.calls.mock.samples import Sample, Samples
from stipula.calls.mock.streams import write_stream
from stipula.calls.mock.xml import write_xml
from stipula.contract.http import Content
from stipula.documents.json_types import JsonValue
from stipula.serialising.bodies import Payload
from stipula.serialising.sequences import is_sequence
from stipula.wire.bodies import write_body

_GREY_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64">'
    '<rect width="64" height="64" fill="#ccc"/></svg>'
)
# One grey pixel. Browsers go by an image's bytes, so it shows under any raster media type.
_GREY_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGM4AwAAzgDN1GaQsAAAAABJRU5ErkJggg=="
)


class Bodies:
    """Finds a body for each content of one contract."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.find_fixed = cache(self._find_fixed)

    def find_sample(self, content: Content) -> Sample | None:
        examples = _list_examples(content)
        if content.syntax == "json" and not any(self._samples.cursor(content.side).nodes):
            # Any value would fit, but a front end expects an object.
            examples.append({})
        return self._samples.find(content.side, examples)

    def write(self, content: Content, value: JsonValue) -> Payload:
        if _is_xml(content) and isinstance(value, dict | list):
            return Payload(content.media_type, write_xml(value, self._samples.cursor(content.side)))
        payload = write_body(content, value)
        if payload.content_type.startswith("text/") and not payload.data.isascii():
            # Browsers would otherwise take it for Latin-1.
            return payload._replace(content_type=f"{payload.content_type}; charset=utf-8")
        return payload

    def write_example(self, content: Content, example: JsonValue) -> Payload:
        """Write an example that was asked for, even if it breaks its schema."""
        written = self._write_as_text(content, [example])
        if written:
            return written
        sample = self._samples.read_example(content.side, example)
        if sample is None:
            return self.write(content, example)
        return self.write(content, sample.value)

    def is_valid_example(self, content: Content, example: JsonValue) -> bool:
        if is_stream(content) or _is_own_text(content, example):
            return True
        return self._samples.read_example(content.side, example) is not None

    def _find_fixed(self, content: Content) -> Payload | None:
        """Give a body that is no JSON value, and so is the same for every request."""
        examples = _list_examples(content)
        written = self._write_as_text(content, examples)
        if written:
            return written
        if content.media_type.startswith("image/svg"):
            return Payload(content.media_type, _GREY_SVG.encode())
        if content.media_type.startswith("image/"):
            return Payload(content.media_type.replace("*", "png"), _GREY_PNG)
        if _is_xml(content):
            sample = self.find_sample(content)
            if sample and isinstance(sample.value, str) and not sample.value.startswith("<"):
                cursor = self._samples.cursor(content.side)
                return Payload(content.media_type, write_xml(sample.value, cursor))
        return None

    def _write_as_text(self, content: Content, examples: Sequence[JsonValue]) -> Payload | None:
        if is_stream(content):
            return Payload(content.media_type, write_stream(self._samples, content, examples))
        for example in examples:
            if _is_own_text(content, example):
                return self.write(content, example)
        return None


def is_stream(content: Content) -> bool:
    return content.syntax == "sequence" or is_sequence(content.media_type)


def _is_own_text(content: Content, example: JsonValue) -> bool:
    """Tell whether an example is the body's own text, as a string of XML is."""
    is_written_out = content.syntax in ("text", "opaque") and "*" not in content.media_type
    return is_written_out and isinstance(example, str)


def _is_xml(content: Content) -> bool:
    return content.media_type.partition(";")[0].endswith(("/xml", "+xml"))


def _list_examples(content: Content) -> list[JsonValue]:
    return [*content.examples, *content.named_examples.values()]
