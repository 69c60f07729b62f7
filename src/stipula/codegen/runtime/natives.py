"""The Python types that stand for string formats, and the way between each and its text.

Python's types hold less than the formats do: no nanoseconds, leap seconds, year 0 or months. Text
that its value would not write again is therefore kept, by a subclass of that type.
"""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, Self, SupportsIndex
from uuid import UUID

from ...documents.json_types import JsonValue
from ...schema.explaining.compiled import CompiledSchemas
from . import format_texts, loose_formats

OTHER_FORMATS = (
    *("email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6", "regex"),
    *("uri", "uri-reference", "uri-template", "iri", "iri-reference"),
    *("json-pointer", "relative-json-pointer"),
)
"""The formats of JSON Schema that have no native type."""

_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,8})?")

# These match only text that its value would write again, letter for letter.
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = (
    r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.([0-9]{2}|[0-9]{5})[1-9])?"
    "(Z|[+-](0[1-9]|1[0-9]):[0-5][0-9])"
)
_UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

Reader = Callable[[Any, str], Any]
"""Takes a class and a text, and returns a value of that class."""


class Spelled:
    """A value that keeps the `text` which it was read from, and which dumps write again.

    What is computed from such a value has no `text`.
    """

    text: str | None = None
    is_loose = False
    """Whether the text breaks its format, and was let in by the tolerant reader."""

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        if self.text is None:
            return super().__reduce_ex__(protocol)
        return _restore, (type(self), self.text, self.is_loose)

    def __deepcopy__(self, memo: object, /) -> Self:
        return self


class SpelledDateTime(Spelled, datetime): ...


class SpelledDate(Spelled, date): ...


class SpelledTime(Spelled, time): ...


class SpelledDuration(Spelled, timedelta): ...


class SpelledUUID(Spelled, UUID): ...


class SpelledDecimal(Spelled, Decimal): ...


class SpelledFloat(Spelled, float):
    """A JSON number with more digits than a float writes."""

    def __repr__(self) -> str:
        return self.text or super().__repr__()


class QuickParser(NamedTuple):
    """A parser in C for the usual text of a format. It refuses such text if it is not valid."""

    pattern: str
    parse: Callable[[str], Any]


def _construct(kind: Any, text: str) -> Any:
    return kind(text)


class NativeType(NamedTuple):
    """One format, with its Python type and the functions between that type and text."""

    format: str
    python: type
    spelled: type[Spelled]
    write_canonical: Callable[[Any], str]
    read_nearest: Reader = _construct
    read_loose: Reader | None = None
    quick: QuickParser | None = None

    def read(self, text: str) -> Any:
        """Return the value of a text that has this format."""
        value = self.read_nearest(self.python, text)
        if self.write_canonical(value) == text:
            return value
        return _keep_text(self.read_nearest(self.spelled, text), text)

    def read_loosely(self, text: str) -> Any:
        """Return the value of a text that breaks this format in a usual way.

        Raises `ValueError` for any other text.
        """
        if self.read_loose is None:
            raise ValueError(f"Input should have the format {self.format}")
        try:
            value = self.read_loose(self.spelled, text)
        except OverflowError as error:
            raise ValueError(str(error)) from None
        object.__setattr__(value, "is_loose", True)
        return _keep_text(value, str.__str__(text))

    def write(self, value: Any) -> str:
        """Return the text of a value. Raises `ValueError` for one that the format cannot say."""
        if isinstance(value, Spelled) and value.text:
            return value.text
        return self.write_canonical(value)


# A `datetime` is also a `date`, and so comes first.
NATIVE_TYPES = (
    NativeType(
        "date-time",
        datetime,
        SpelledDateTime,
        format_texts.write_instant,
        format_texts.read_datetime,
        loose_formats.read_loose_datetime,
        QuickParser(f"^{_DATE}T{_TIME}$", datetime.fromisoformat),
    ),
    NativeType(
        "date",
        date,
        SpelledDate,
        date.isoformat,
        format_texts.read_date,
        loose_formats.read_loose_date,
        QuickParser(f"^{_DATE}$", date.fromisoformat),
    ),
    NativeType(
        "time",
        time,
        SpelledTime,
        format_texts.write_instant,
        format_texts.read_time,
        loose_formats.read_loose_time,
        QuickParser(f"^{_TIME}$", time.fromisoformat),
    ),
    NativeType(
        "duration",
        timedelta,
        SpelledDuration,
        format_texts.write_duration,
        format_texts.read_duration,
        loose_formats.read_loose_duration,
    ),
    NativeType(
        "uuid", UUID, SpelledUUID, str, read_loose=_construct, quick=QuickParser(f"^{_UUID}$", UUID)
    ),
    NativeType("decimal", Decimal, SpelledDecimal, format_texts.write_decimal),
)
NATIVES_BY_FORMAT = {native.format: native for native in NATIVE_TYPES}


def compiled_for(definitions: Mapping[str, JsonValue], formats: str, types: str) -> CompiledSchemas:
    """Make the checks of a package with these settings.

    With native types their formats are asserted, whatever `formats` says about the others.
    """
    if types != "native":
        return CompiledSchemas(definitions, assert_formats=formats == "assert")
    checks: dict[str, Callable[[str], bool]] = {"decimal": _is_decimal}
    if formats != "assert":
        checks |= dict.fromkeys(OTHER_FORMATS, lambda _: True)
    return CompiledSchemas(definitions, assert_formats=True, formats=checks)


def find_native_type(value: object) -> NativeType | None:
    for native in NATIVE_TYPES:
        if isinstance(value, native.python):
            return native
    return None


def read_number(text: str) -> Any:
    """Read a JSON number that has a fraction or an exponent, and lose none of its digits."""
    number = float(text)
    if repr(number) == text:
        return number
    return _keep_text(SpelledFloat(text), text)


def read_decimal_text(text: str) -> Any:
    """Read a decimal that is to be written as a string again, even where a number is allowed."""
    return _keep_text(SpelledDecimal(text), text)


def _is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def _keep_text(value: Spelled, text: str) -> Any:
    object.__setattr__(value, "text", text)  # A `UUID` refuses plain assignment.
    return value


def _restore(kind: type[Spelled], text: str, is_loose: bool) -> Any:
    """Make a value again when it is copied or unpickled."""
    for native in NATIVE_TYPES:
        if native.spelled is not kind:
            continue
        if is_loose:
            return native.read_loosely(text)
        return _keep_text(native.read_nearest(kind, text), text)
    return _keep_text(SpelledFloat(text), text)
