"""The valid values that a server most often mishandles."""

import math
import random
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.values.numbers import multiple_within, tidy_number
from stipula.schema.values.options import EXAMPLE, Strain
from stipula.schema.values.plausible import FREE_NAME, Builder, Position
from stipula.schema.values.solving import LONGEST_VALUE, NoValueError
from stipula.schema.values.variants import Variant


@dataclass(frozen=True)
class Edge:
    value: JsonValue
    label: str
    """Completes a sentence about the part: "is empty"."""
    strain: Strain = Strain.UNUSUAL
    is_paired: bool = False
    """Whether it is to meet each choice of the other parts. That also turns ranges around."""


DIGIT = "is a digit"
LONGEST_BEYOND_ASCII = "is at its longest beyond ASCII"
RANDOM_NUMBER = "is random"
RANDOM_TEXT = "is random text"
UNDECLARED_NAME = "undeclared"
LONGEST_LIST = 1000

_SEVERAL_ITEMS = 3
_MANY_ITEMS = 12
_TEXT_EDGES = (
    Edge("", "is empty", is_paired=True),
    Edge("Zoë 日本語 🙂", "has text beyond ASCII"),
    Edge('O\'Neil & "Co" <b> 50% a+b=c; (x*[?#\\', "has punctuation", Strain.HARSH),
    Edge("a/b.c", "has a slash", Strain.HARSH),
    Edge(" ", "is only a space", Strain.HARSH),
    Edge("7", DIGIT, Strain.HARSH),
    Edge("one\ntwo\tthree", "has a line break", Strain.HARSH),
    Edge("a\x00b", "has a NUL character", Strain.HARSH),
    Edge("long" * 300, "is long", Strain.HARSH),
)


@dataclass(frozen=True)
class _FormatEdges:
    common: Sequence[str]
    """Real users send these."""
    rare: Sequence[str] = ()
    """These are valid too, but libraries differ on them."""


_FORMAT_EDGES = {
    "date": _FormatEdges(
        ["2024-02-29", "1969-12-31", "2099-12-31", "2023-01-01"], ["0001-01-01", "9999-12-31"]
    ),
    "date-time": _FormatEdges(
        ["2024-02-29T23:59:59.123456Z", "2025-01-31T12:00:00+05:30", "1969-12-31T23:00:00-08:00"],
        ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2016-12-31T23:59:60Z"],
    ),
    "time": _FormatEdges([], ["00:00:00Z", "23:59:59.999+05:30"]),
    "duration": _FormatEdges(["PT0S", "PT36H"], ["P2M3DT4H5M6S", "P2W"]),
    "email": _FormatEdges(
        ["first.last+tag@mail.example.com", "UPPER@EXAMPLE.COM"],
        ["o'neil@example.com", '"a b"@example.com'],
    ),
    "hostname": _FormatEdges(["a-1.b.example.com"], ["xn--bcher-kva.example"]),
    "ipv4": _FormatEdges(["203.0.113.255"]),
    "ipv6": _FormatEdges(["2001:0db8:0000:0000:0000:0000:0000:0001"], ["2001:db8::192.0.2.1"]),
    "uri": _FormatEdges(["https://example.com:8443/a%20b?q=1&r=2#top"], ["urn:example:a"]),
    "uuid": _FormatEdges(
        ["3F2B8C1E-7A4D-4E9B-9C55-1D0E6F8A2B72"],
        ["00000000-0000-0000-0000-000000000000", "c232ab00-9414-11ec-b3c8-9f6bdeced846"],
    ),
    "byte": _FormatEdges(["+/+/", "YQ=="], [""]),
}
_INTEGER_BITS = {"int32": 31, "int64": 63}
_SMALLEST_HUGE_BOUND = 2**31 - 1
_WIDEST_RANDOM_RANGE = 20


def edges_of(
    builder: Builder,
    variant: Variant,
    usual: JsonValue,
    position: Position,
    generator: random.Random,
) -> Iterator[Edge]:
    """Yield candidates of the same type as `usual`. The schema may refuse some of them."""
    for example in variant.examples:
        yield Edge(example, EXAMPLE, Strain.STATED)
    if isinstance(usual, str):
        yield from _length_edges(builder, variant, usual)
        yield from _text_edges(variant, usual, generator)
    elif isinstance(usual, list):
        yield from _list_edges(builder, variant, usual, position)
    elif isinstance(usual, dict):
        yield from _object_edges(variant, usual)
    else:
        yield from _bound_edges(variant)
        yield from _number_edges(variant, generator)


def _length_edges(builder: Builder, variant: Variant, usual: str) -> Iterator[Edge]:
    strain = Strain.STATED
    if variant.first("format"):
        strain = Strain.HARSH  # A server need not accept an address that was cut or padded.
    for keyword, label in (("minLength", "is at its shortest"), ("maxLength", "is at its longest")):
        for length in variant.all_of(keyword):
            if length <= LONGEST_VALUE:
                with suppress(NoValueError):
                    yield Edge(_find_text(builder, variant, usual, int(length)), label, strain)


def _find_text(builder: Builder, variant: Variant, usual: str, length: int) -> JsonValue:
    # A space at either end might be stripped before the length is checked.
    for text in resize_text(usual.replace(" ", "-"), length):
        if builder.fits(variant, text):
            return text
    exact = {"minLength": length, "maxLength": length}
    return builder.finder.find(builder.schema, [*variant.conditions, exact])


def _text_edges(variant: Variant, usual: str, generator: random.Random) -> Iterator[Edge]:
    """Yield the awkward texts to try for a string, cut or padded to its allowed lengths."""
    text_format = variant.first("format")
    if text_format in _FORMAT_EDGES:
        yield from _format_edges(text_format)
        return
    longest = min(variant.all_of("maxLength"), default=math.inf)
    shortest = int(min(max(variant.all_of("minLength"), default=0), LONGEST_VALUE))
    for edge in _TEXT_EDGES:
        text = str(edge.value)
        if text:
            text = text.ljust(shortest, "x")
        if len(text) > longest:
            text = text[: int(longest)]
        if text_format not in (None, "password", "binary"):
            edge = replace(edge, strain=Strain.HARSH)  # A format that we do not know may forbid it.
        yield replace(edge, value=text)
    if longest <= LONGEST_VALUE:
        # A server that counts bytes, not characters, fails here.
        yield Edge("é" * int(longest), LONGEST_BEYOND_ASCII, Strain.HARSH)
    if variant.all_of("pattern"):
        # A pattern without anchors allows more than its author may have meant.
        yield Edge(f"{usual}x", "goes on after what its pattern matches", Strain.HARSH)
        yield Edge(f"x{usual}", "starts before what its pattern matches", Strain.HARSH)
    letters = generator.choices(string.ascii_lowercase, k=len(usual))
    yield Edge("".join(letters), RANDOM_TEXT, Strain.HARSH)


def _format_edges(text_format: str) -> Iterator[Edge]:
    edges = _FORMAT_EDGES[text_format]
    for text in edges.common:
        is_paired = text_format.startswith("date") and text == edges.common[0]
        yield Edge(text, f"is an awkward {text_format}", is_paired=is_paired)
    for text in edges.rare:
        yield Edge(text, f"is a rare {text_format}", Strain.HARSH)


def _list_edges(
    builder: Builder, variant: Variant, usual: JsonArray, position: Position
) -> Iterator[Edge]:
    yield Edge([], "is empty")
    yield Edge(usual[:1] * 2, "repeats an item", Strain.HARSH)
    most = min(variant.all_of("maxItems"), default=None)
    with suppress(NoValueError):
        yield Edge(builder.build_array(variant, position, _SEVERAL_ITEMS), "has several items")
        if most is None or most > LONGEST_LIST:
            many = builder.build_array(variant, position, _MANY_ITEMS)
            yield Edge(many, "has many items", Strain.HARSH)
        else:
            full = replace(variant, conditions=[*variant.conditions, {"minItems": most}])
            longest = builder.build_array(full, position, int(most))
            yield Edge(longest, "has its most items", Strain.STATED)


def _object_edges(variant: Variant, usual: JsonObject) -> Iterator[Edge]:
    yield Edge({}, "is empty", Strain.STATED)
    if variant.names:
        extended = {**usual, UNDECLARED_NAME: "example"}
        yield Edge(extended, "has a property that is not declared", Strain.HARSH)
    elif FREE_NAME in usual:
        for edge in _TEXT_EDGES:
            entry = {str(edge.value): usual[FREE_NAME]}
            yield Edge(entry, f"has a name that {edge.label}", Strain.HARSH)


def _number_edges(variant: Variant, generator: random.Random) -> Iterator[Edge]:
    yield Edge(0, "is zero", is_paired=True)
    yield Edge(-1, "is negative")
    bits = _INTEGER_BITS.get(variant.first("format"))
    if variant.type == "number":
        yield Edge(0.5, "is a fraction")
        yield Edge(0.123456789, "has many decimals", Strain.HARSH)
        yield Edge(1.7e308, "is huge", Strain.HUGE)
        yield Edge(-1.7e308, "is hugely negative", Strain.HUGE)
    elif bits:
        yield Edge(2**bits - 1, "is the largest of its format", Strain.HUGE)
        yield Edge(-(2**bits), "is the smallest of its format", Strain.HUGE)
    else:
        yield Edge(2**63, "is huge", Strain.HUGE)
        yield Edge(-(2**63) - 1, "is hugely negative", Strain.HUGE)
    lowest = max(variant.all_of("minimum") + variant.all_of("exclusiveMinimum"), default=0)
    highest = min(variant.all_of("maximum") + variant.all_of("exclusiveMaximum"), default=math.inf)
    span = min(highest - lowest, _WIDEST_RANDOM_RANGE)
    if span >= 2:
        number = math.ceil(lowest) + generator.randrange(1, int(span))
        yield Edge(number, RANDOM_NUMBER, Strain.HARSH)


def _bound_edges(variant: Variant) -> Iterator[Edge]:
    """Yield the numbers at each bound, or just within an exclusive one."""
    step = variant.first("multipleOf")
    if step is None and variant.type == "integer":
        step = 1
    for keyword, inward in (("minimum", 1), ("maximum", -1)):
        for bound in variant.all_of(keyword):
            number = tidy_number(bound)
            if step is not None:
                number = multiple_within(bound, step, inward, is_exclusive=False)
            yield _edge_at_bound(number, f"is at its {keyword}")
        for bound in variant.all_of(f"exclusive{keyword.title()}"):
            number = multiple_within(bound, step or 0.01, inward, is_exclusive=True)
            yield _edge_at_bound(number, f"is just within its exclusive {keyword}")


def _edge_at_bound(number: float, label: str) -> Edge:
    if abs(number) >= _SMALLEST_HUGE_BOUND:
        return Edge(number, label, Strain.HUGE)
    return Edge(number, label, Strain.STATED, is_paired=True)


def resize_text(text: str, length: int) -> Iterator[str]:
    """Yield texts of this length that resemble `text`, and so may keep to its pattern or format."""
    if length <= len(text):
        yield text[:length]
        yield text[len(text) - length :]
    else:
        yield text.ljust(length, text[-1:] or "a")
        yield text.rjust(length, text[:1] or "a")
