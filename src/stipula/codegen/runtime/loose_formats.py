"""Reads what common frameworks send under a format, although the format forbids it.

Only the tolerant reader uses these. Each is given the class to make, and raises `ValueError` for
text that it does not understand.
"""

import re
from datetime import date, datetime, time, timedelta
from email.utils import parsedate_to_datetime

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

# Java's `ZonedDateTime` names its zone after the offset: `+01:00[Europe/Paris]`.
_ZONE_NAME = re.compile(r"\[[\w/+-]+\]\Z")
# Ruby and Go write a space before the zone: `08:30:00 UTC`, `08:30:00 +0100 CET`.
_SPACED_ZONE = re.compile(r" (?:UTC|(?P<offset>[+-][0-9:]{4,5})(?: [A-Z]{3,5})?)\Z")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(\Z|[Tt ])")
# .NET writes `1.02:03:04`, Django `1 02:03:04`, and Python's `str` writes `1 day, 2:03:04`.
_CLOCK_DURATION = re.compile(
    r"(?P<sign>-?)(?:(?P<days>[0-9]{1,8})(?P<separator>[. ]| days?, ))?"
    r"(?P<hours>[0-9]{1,8}):(?P<minutes>[0-9]{2}):(?P<seconds>[0-9]{2}(\.[0-9]+)?)"
)
# Protocol Buffers write `3.5s`.
_SECONDS_DURATION = re.compile(r"-?[0-9]{1,12}(\.[0-9]+)?s")
_ISO_DURATION = SchemaValidator(core.timedelta_schema())


def read_loose_datetime(kind: type[datetime], text: str) -> datetime:
    """Text without a time zone, as FastAPI and .NET send it, becomes a naive `datetime`."""
    if _ISO_DATE.match(text):
        text = _ZONE_NAME.sub("", text)
        text = _SPACED_ZONE.sub(lambda zone: zone["offset"] or "Z", text)
        return kind.fromisoformat(text.upper())
    # Flask sends the dates of HTTP: `Sat, 01 Mar 2025 08:30:00 GMT`.
    moment = parsedate_to_datetime(text)
    return kind.combine(moment.date(), moment.timetz())


def read_loose_date(kind: type[date], text: str) -> date:
    """Platforms that have no type for a date alone send it with a time of day."""
    moment = read_loose_datetime(datetime, text)
    return kind(moment.year, moment.month, moment.day)


def read_loose_time(kind: type[time], text: str) -> time:
    if text[2:3] != ":":  # Python would also read `2025` as 20:25.
        raise ValueError("Input should be a time of day")
    return kind.fromisoformat(text)


def read_loose_duration(kind: type[timedelta], text: str) -> timedelta:
    clock = _CLOCK_DURATION.fullmatch(text)
    if clock:
        length = _read_clock_duration(clock)
    elif _SECONDS_DURATION.fullmatch(text):
        length = timedelta(seconds=float(text.removesuffix("s")))
    elif text.startswith(("P", "-P")):
        # ISO 8601 allows more than RFC 3339 does: a sign, a fraction and skipped units.
        length = _ISO_DURATION.validate_python(text)
    else:
        raise ValueError("Input should be a duration")
    return kind(length.days, length.seconds, length.microseconds)


def _read_clock_duration(clock: re.Match[str]) -> timedelta:
    days = timedelta(days=int(clock["days"] or 0))
    rest = timedelta(
        hours=int(clock["hours"]), minutes=int(clock["minutes"]), seconds=float(clock["seconds"])
    )
    if not clock["sign"]:
        return days + rest
    if clock["separator"] in (".", None):
        return -(days + rest)
    # In Python's and Django's text only the days are negative.
    return rest - days
