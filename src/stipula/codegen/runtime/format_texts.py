"""Reads and writes dates, times, durations and decimals as RFC 3339 and JSON Schema spell them.

A reader is given valid text and the class to make. Where Python cannot hold what the text says,
it returns the nearest value that Python can.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

_TIME_PARTS = re.compile(r"(..):(..):(..)\.?([0-9]*)(?:[Zz]|([+-]..):(..))")
_AMOUNT = re.compile("([0-9]+)([A-Z])")
_DAY = 86_400
_SECONDS_IN_DATE_UNITS = {"Y": 365 * _DAY, "M": 30 * _DAY, "W": 7 * _DAY, "D": _DAY}
_SECONDS_IN_TIME_UNITS = {"H": 3600, "M": 60, "S": 1}
_LONGEST_PLAIN_EXPONENT = 100


def read_date(kind: type[date], text: str) -> date:
    year, month, day = map(int, text.split("-"))
    if year == 0:
        return kind(1, 1, 1)
    return kind(year, month, day)


def read_time(kind: type[time], text: str) -> time:
    hour, minute, second, fraction, zone_hours, zone_minutes = _TIME_PARTS.findall(text)[0]
    zone = UTC
    if zone_hours:
        sign = zone_hours[0]
        zone = timezone(timedelta(hours=int(zone_hours), minutes=int(sign + zone_minutes)))
    if second == "60":  # a leap second
        return kind(int(hour), int(minute), 59, 999_999, zone)
    microsecond = int(fraction[:6].ljust(6, "0"))
    return kind(int(hour), int(minute), int(second), microsecond, zone)


def read_datetime(kind: type[datetime], text: str) -> datetime:
    return kind.combine(read_date(date, text[:10]), read_time(time, text[11:]))


def read_duration(kind: type[timedelta], text: str) -> timedelta:
    date_part, _, time_part = text.partition("T")
    seconds = 0.0
    for digits, unit in _AMOUNT.findall(date_part):
        seconds += float(digits) * _SECONDS_IN_DATE_UNITS[unit]
    for digits, unit in _AMOUNT.findall(time_part):
        seconds += float(digits) * _SECONDS_IN_TIME_UNITS[unit]
    return kind(seconds=min(seconds, timedelta.max.days * _DAY))


def write_instant(value: datetime | time) -> str:
    offset = value.utcoffset()
    if offset is None:
        raise ValueError("Input should have a time zone")
    if offset % timedelta(minutes=1):
        raise ValueError("Input should have a time zone of whole minutes")
    text = value.isoformat()
    clock = text[: -len("+00:00")]
    zone = text[len(clock) :]
    if "." in clock:
        clock = clock.removesuffix("000")  # Whole milliseconds have three digits.
    if not offset:
        zone = "Z"
    return clock + zone


def write_duration(value: timedelta) -> str:
    length = abs(value)
    hours, rest = divmod(length.seconds, 3600)
    minutes, seconds = divmod(rest, 60)
    has_seconds = bool(seconds or length.microseconds)

    clock = ""
    if hours:
        clock += f"{hours}H"
    # RFC 3339 lets no unit be skipped.
    if minutes or (hours and has_seconds):
        clock += f"{minutes}M"
    if has_seconds or not length:
        fraction = f".{length.microseconds:06}".rstrip("0").rstrip(".")
        clock += f"{seconds}{fraction}S"

    text = "P"
    if value.days < 0:
        text = "-P"
    if length.days:
        text += f"{length.days}D"
    if clock:
        text += f"T{clock}"
    return text


def write_decimal(value: Decimal) -> str:
    if not value.is_finite():
        raise ValueError("Input should be a finite number")
    if abs(value.adjusted()) > _LONGEST_PLAIN_EXPONENT:
        return format(value, "E")
    return format(value, "f")
