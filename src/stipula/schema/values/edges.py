"""The values at which a text or a number is most often mishandled."""

import math
import random
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from stipula.documents.json_types import JsonValue
from stipula.schema.values.solving import LONGEST_VALUE
from stipula.schema.values.variants import Variant


class Strain(Enum):
    """How much a valid value asks of a server, which decides what a refusal of it means."""

    ORDINARY = "ordinary"
    """A plausible value, which any other would serve as well."""
    STATED = "stated"
    """The schema names it: a bound, an enum value, an example, null or absence."""
    UNUSUAL = "unusual"
    """The schema allows it without naming it, and real users send it."""
    HARSH = "harsh"
    """A sound server may refuse it, but must not fail on it."""
    HUGE = "huge"
    """As a count or a duration, it may also keep a sound server busy."""


@dataclass(frozen=True)
class Edge:
    value: JsonValue
    label: str
    """Completes a sentence about the part: "is empty"."""
    strain: Strain = Strain.UNUSUAL
    is_paired: bool = False
    """Whether it is to meet each choice of the other parts. That also turns ranges around."""


DIGIT = "is a digit"
RANDOM_TEXT = "is random text"
BEYOND_ASCII = "Zoë 日本語 🙂"

_TEXT_EDGES = (
    Edge("", "is empty", is_paired=True),
    Edge(BEYOND_ASCII, "has text beyond ASCII"),
    Edge('O\'Neil & "Co" <b> 50% a+b=c; (x*[?#\\', "has punctuation", Strain.HARSH),
    Edge("a/b.c", "has a slash", Strain.HARSH),
    Edge(" ", "is only a space", Strain.HARSH),
    Edge("7", DIGIT, Strain.HARSH),
    Edge("one\ntwo\tthree", "has a line break", Strain.HARSH),
    Edge("a\x00b", "has a NUL character", Strain.HARSH),
    Edge("long" * 300, "is long", Strain.HARSH),
)
# Real users send the values on the left. Those on the right are valid, but libraries differ.
_FORMAT_EDGES: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    "date": (["2024-02-29", "1969-12-31", "2099-12-31"], ["0001-01-01", "9999-12-31"]),
    "date-time": (
        ["2024-02-29T23:59:59.123456Z", "2025-01-31T12:00:00+05:30", "1969-12-31T23:00:00-08:00"],
        ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2016-12-31T23:59:60Z"],
    ),
    "time": ([], ["00:00:00Z", "23:59:59.999+05:30"]),
    "duration": (["PT0S", "PT36H"], ["P1Y2M3DT4H5M6S", "P2W"]),
    "email": (
        ["first.last+tag@mail.example.com", "UPPER@EXAMPLE.COM"],
        ["o'neil@example.com", '"a b"@example.com'],
    ),
    "hostname": (["a-1.b.example.com"], ["xn--bcher-kva.example"]),
    "ipv4": (["203.0.113.255"], []),
    "ipv6": (["2001:0db8:0000:0000:0000:0000:0000:0001"], ["2001:db8::192.0.2.1"]),
    "uri": (["https://example.com:8443/a%20b?q=1&r=2#top"], ["urn:example:a"]),
    "uuid": (
        ["3F2B8C1E-7A4D-4E9B-9C55-1D0E6F8A2B72"],
        ["00000000-0000-0000-0000-000000000000", "c232ab00-9414-11ec-b3c8-9f6bdeced846"],
    ),
    "byte": (["+/+/", "YQ=="], [""]),
}
_INTEGER_BITS = {"int32": 31, "int64": 63}


def text_edges(variant: Variant, usual: str, generator: random.Random) -> Iterator[Edge]:
    """Yield candidates, of which the schema may refuse some."""
    text_format = variant.first("format")
    if text_format in _FORMAT_EDGES:
        common, rare = _FORMAT_EDGES[text_format]
        for text in common:
            is_paired = text_format.startswith("date") and text == common[0]
            yield Edge(text, f"is an awkward {text_format}", is_paired=is_paired)
        yield from (Edge(text, f"is a rare {text_format}", Strain.HARSH) for text in rare)
        return
    longest = min(variant.all_of("maxLength"), default=math.inf)
    shortest = int(min(max(variant.all_of("minLength"), default=0), LONGEST_VALUE))
    # A format that we do not know may well forbid these.
    is_free = text_format in (None, "password", "binary")
    for edge in _TEXT_EDGES:
        text = str(edge.value)
        if text:
            text = text.ljust(shortest, "x")[: int(min(longest, len(text) + shortest))]
        yield replace(edge, value=text, strain=edge.strain if is_free else Strain.HARSH)
    if longest <= LONGEST_VALUE:
        # A server that counts bytes, not characters, fails here.
        yield Edge("é" * int(longest), "is at its longest beyond ASCII", Strain.HARSH)
    letters = generator.choices(string.ascii_letters + string.digits, k=len(usual))
    yield Edge("".join(letters), RANDOM_TEXT, Strain.HARSH)


def number_edges(variant: Variant, generator: random.Random) -> Iterator[Edge]:
    """Yield candidates, of which the schema may refuse some."""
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
    span = int(min(highest - lowest, 20))
    if span > 1:
        yield Edge(math.ceil(lowest) + generator.randrange(1, span), "is random", Strain.HARSH)


def bound_edges(variant: Variant) -> Iterator[Edge]:
    """Yield the numbers at each bound, or just within an exclusive one."""
    for keyword, inward in (("minimum", 1), ("maximum", -1)):
        step = variant.first("multipleOf")
        for bound in variant.all_of(keyword):
            value = tidy_number(bound)
            if step or variant.type == "integer":
                value = _next_multiple(bound, step or 1, inward)
            yield Edge(value, f"is at its {keyword}", _strain_of(value), is_paired=True)
        for bound in variant.all_of(f"exclusive{keyword.title()}"):
            gap = step or (1 if variant.type == "integer" else 0.01)
            value = _next_multiple(bound, gap, inward)
            if value == bound:
                value = tidy_number(round(value + inward * gap, 10))
            label = f"is just within its exclusive {keyword}"
            yield Edge(value, label, _strain_of(value), is_paired=True)


def tidy_number(number: float) -> float:
    """Write 5.0 as 5, since some servers read no integer from the former."""
    if isinstance(number, float) and number.is_integer() and abs(number) < 2**53:
        return int(number)
    return number


def _next_multiple(bound: float, step: float, inward: int) -> float:
    """Give the nearest multiple of `step` at `bound` or on its inner side."""
    count = -(-bound // step) if inward > 0 else bound // step
    if isinstance(step, float) and abs(bound) < 2**53:
        quotient = round(bound / step, 6)
        count = math.ceil(quotient) if inward > 0 else math.floor(quotient)
    return tidy_number(round(count * step, 10))


def _strain_of(bound: float) -> Strain:
    return Strain.HUGE if abs(bound) >= 2**31 - 1 else Strain.STATED


def resize_text(text: str, length: int) -> Iterator[str]:
    """Yield texts of this length that resemble `text`, and so may keep to its pattern or format."""
    if length <= len(text):
        yield text[:length]
        yield text[len(text) - length :]
    else:
        yield text.ljust(length, text[-1:] or "a")
        yield text.rjust(length, text[:1] or "a")
