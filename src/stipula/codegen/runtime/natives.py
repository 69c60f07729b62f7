"""The Python types of string formats, and the way between each and its text.

Python's types hold less than the formats do: no nanoseconds, leap seconds, year 0 or months. Text
that its value would not write again is therefore kept, by a subclass of that type.
"""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any, NamedTuple, Self, SupportsIndex
from uuid import UUID

from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import Json

OTHER_FORMATS = (
    *("email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6", "regex"),
    *("uri", "uri-reference", "uri-template", "iri", "iri-reference"),
    *("json-pointer", "relative-json-pointer"),
)
"""The formats of JSON Schema that have no native type."""

_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,8})?")

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = (
    r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.([0-9]{2}|[0-9]{5})[1-9])?"
    "(Z|[+-](0[1-9]|1[0-9]):[0-5][0-9])"
)
_TIME_PARTS = re.compile(r"(..):(..):(..)\.?([0-9]*)(?:[Zz]|([+-])(..):(..))")
_DAY = 86_400
_DATE_UNITS = {"Y": 365 * _DAY, "M": 30 * _DAY, "W": 7 * _DAY, "D": _DAY}
_TIME_UNITS = {"H": 3600, "M": 60, "S": 1}
_LONGEST_PLAIN_EXPONENT = 100


class Spelled:
    """The nearest value to `text`, which dumps write. What is computed from it has no `text`."""

    text: str | None = None

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        if self.text is None:
            return super().__reduce_ex__(protocol)
        return _spelled, (type(self), self.text)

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


class NativeType(NamedTuple):
    format: str
    python: type
    spelled: type
    nearest: Callable[[Any, str], Any]
    """From a class and valid text, the nearest value of that class."""
    canonical: Callable[[Any], str]
    quick: tuple[str, Callable[[str], Any]] | None = None
    """A pattern of canonical text, and a parser in C that refuses such text if it is not valid."""

    def read(self, text: str) -> Any:
        value = self.nearest(self.python, text)
        return value if self.canonical(value) == text else _spelled(self.spelled, text)

    def write(self, value: Any) -> str:
        """Raises `ValueError` for a value that the format cannot say."""
        return value.text if isinstance(value, Spelled) and value.text else self.canonical(value)


def compiled_for(definitions: Mapping[str, Json], formats: str, types: str) -> CompiledSchemas:
    """With native types their formats are asserted, whatever is done with the others."""
    if types != "native":
        return CompiledSchemas(definitions, assert_formats=formats == "assert")
    checks: dict[str, Callable[[str], bool]] = {}
    if formats != "assert":
        checks = dict.fromkeys(OTHER_FORMATS, lambda _: True)
    checks["decimal"] = lambda text: _DECIMAL.fullmatch(text) is not None
    return CompiledSchemas(definitions, assert_formats=True, formats=checks)


def native_type_of(value: object) -> NativeType | None:
    return next((native for native in NATIVE_TYPES if isinstance(value, native.python)), None)


def read_number(text: str) -> float:
    """A JSON number that has a fraction or an exponent, with none of its digits lost."""
    number = float(text)
    return number if repr(number) == text else _spelled(SpelledFloat, text)


def read_decimal_text(text: str) -> Any:
    """A decimal that is written as a string again, even where a number would be allowed."""
    return _spelled(SpelledDecimal, text)


def _spelled(kind: type, text: str) -> Any:
    readers = (native.nearest for native in NATIVE_TYPES if native.spelled is kind)
    value = next(readers, _construct)(kind, text)
    vars(value)["text"] = text
    return value


def _construct(kind: Any, text: str) -> Any:
    return kind(text)


def _day(text: str) -> tuple[int, int, int]:
    year, month, day = map(int, text.split("-"))
    return (year, month, day) if year else (1, 1, 1)


def _clock(text: str) -> tuple[int, int, int, int, timezone]:
    hour, minute, second, fraction, sign, *zone = _TIME_PARTS.findall(text)[0]
    offset = timedelta(hours=int(sign + zone[0]), minutes=int(sign + zone[1])) if sign else None
    second, fraction = ("59", "999999") if second == "60" else (second, fraction[:6].ljust(6, "0"))
    return int(hour), int(minute), int(second), int(fraction), timezone(offset) if offset else UTC


def _nearest_duration(kind: Any, text: str) -> Any:
    seconds = sum(
        float(digits) * units[unit]
        for part, units in zip(text.split("T"), (_DATE_UNITS, _TIME_UNITS), strict=False)
        for digits, unit in re.findall("([0-9]+)([A-Z])", part)
    )
    return kind(seconds=min(seconds, timedelta.max.days * _DAY))


def _instant_text(value: datetime | time) -> str:
    offset = value.utcoffset()
    if offset is None:
        raise ValueError("Input should have a time zone")
    if offset % timedelta(minutes=1):
        raise ValueError("Input should have a time zone of whole minutes")
    text = value.isoformat()
    clock = text[:-6].removesuffix("000") if "." in text else text[:-6]
    return clock + (text[-6:] if offset else "Z")


def _duration_text(value: timedelta) -> str:
    length = abs(value)
    hours, minutes, seconds = length.seconds // 3600, length.seconds // 60 % 60, length.seconds % 60
    fraction = f".{length.microseconds:06}".rstrip("0").rstrip(".")
    clock = f"{hours}H" if hours else ""
    # RFC 3339 lets no unit be skipped.
    clock += f"{minutes}M" if minutes or (hours and (seconds or fraction)) else ""
    clock += f"{seconds}{fraction}S" if seconds or fraction or not length else ""
    days = f"{length.days}D" if length.days else ""
    return f"{'-' if value.days < 0 else ''}P{days}{'T' if clock else ''}{clock}"


def _decimal_text(value: Decimal) -> str:
    if not value.is_finite():
        raise ValueError("Input should be a finite number")
    return format(value, "f" if abs(value.adjusted()) <= _LONGEST_PLAIN_EXPONENT else "E")


# A `datetime` is also a `date`, and so comes first.
NATIVE_TYPES = (
    NativeType(
        "date-time",
        datetime,
        SpelledDateTime,
        lambda kind, text: kind(*_day(text[:10]), *_clock(text[11:])),
        _instant_text,
        (f"^{_DATE}T{_TIME}$", datetime.fromisoformat),
    ),
    NativeType(
        "date",
        date,
        SpelledDate,
        lambda kind, text: kind(*_day(text)),
        date.isoformat,
        (f"^{_DATE}$", date.fromisoformat),
    ),
    NativeType(
        "time",
        time,
        SpelledTime,
        lambda kind, text: kind(*_clock(text)),
        _instant_text,
        (f"^{_TIME}$", time.fromisoformat),
    ),
    NativeType("duration", timedelta, SpelledDuration, _nearest_duration, _duration_text),
    NativeType(
        "uuid",
        UUID,
        SpelledUUID,
        _construct,
        str,
        ("^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", UUID),
    ),
    NativeType("decimal", Decimal, SpelledDecimal, _construct, _decimal_text),
)
