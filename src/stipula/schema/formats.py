"""The values of `format` that can be checked."""

from functools import cache

import jsonschema_rs

SAMPLES = {
    "date": "2025-01-31",
    "date-time": "2025-01-31T12:00:00Z",
    "duration": "P1D",
    "email": "a@example.com",
    "hostname": "example.com",
    "idn-email": "é@example.com",
    "idn-hostname": "é.example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "iri": "https://example.com/é",
    "iri-reference": "/é",
    "json-pointer": "/a",
    "regex": "a+",
    "relative-json-pointer": "0/a",
    "time": "12:00:00Z",
    "uri": "https://example.com",
    "uri-reference": "/a",
    "uri-template": "/{a}",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
# Every string of the format on the left also has the formats on the right.
WIDER = {
    "email": ("idn-email",),
    "iri": ("iri-reference",),
    "uri": ("iri", "iri-reference", "uri-reference"),
    "uri-reference": ("iri-reference",),
}


def has_format(name: str, text: str) -> bool:
    return _checker(name).is_valid(text)


@cache
def _checker(name: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True, offline=True)
