"""Texts and numbers that suit a property's name or its format.

Hosts and addresses come from the ranges that are reserved for documentation.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from stipula.schema.formats import SAMPLES

_Value = TypeVar("_Value")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ID_WORDS = frozenset({"id", "ids", "sid", "uid", "pk"})
_END_WORDS = frozenset({"end", "ends", "until", "to", "before", "expires", "due", "max", "out"})
_PERSON_WORDS = frozenset(
    {"assignee", "author", "buyer", "by", "client", "creator", "customer", "driver", "employee"}
    | {"guest", "manager", "member", "owner", "publisher", "reporter", "reviewer", "seller"}
    | {"student", "supplier", "teacher", "user", "vendor", "writer"}
)
_QUOTED_EXAMPLE = re.compile(
    r"""(?:e\.g\.|for example|such as|example:)[,:]? *(['"`])(?P<text>[^'"`\n]{1,100})\1""",
    re.IGNORECASE,
)
_TEXTS_BY_LAYOUT = {"YYYY-MM-DD": "2025-01-31", "HH:MM:SS": "12:00:00", "HH:MM": "12:00"}

_SUPPLY_WORDS = "stock balance capacity inventory"

_MOMENTS = ("2025-01-31T12:00:00Z", "2025-02-14T09:30:00Z", "2025-03-03T17:45:00Z")
_DAYS = ("2025-01-31", "2025-02-14", "2025-03-03")
_EMAILS = ("alex@example.com", "sam@example.com", "kim@example.com")
_URLS = ("https://example.com/a", "https://example.com/b", "https://example.com/c")
_UUIDS = (
    "3f2b8c1e-7a4d-4e9b-9c55-1d0e6f8a2b71",
    "8d6a0f47-52c3-4b18-a7e2-94b3c5d1e0f6",
    "c41e9b05-e86f-4d27-b3a9-07f2d8c6a514",
)
_TEXTS_BY_FORMAT: dict[str, Sequence[str]] = {
    **{name: (sample,) for name, sample in SAMPLES.items()},
    "byte": ("aGVsbG8=", "d29ybGQ="),
    "base64": ("aGVsbG8=", "d29ybGQ="),
    "base64url": ("aGVsbG8=", "d29ybGQ="),
    "binary": ("Some file content.",),
    "date": _DAYS,
    "date-time": _MOMENTS,
    "decimal": ("19.99", "5.25", "120.00"),
    "email": _EMAILS,
    "int64": ("1001", "1002", "1003"),
    "ipv4network": ("192.0.2.0/24",),
    "ipv6network": ("2001:db8::/32",),
    "ipvanynetwork": ("192.0.2.0/24",),
    "ipvanyaddress": ("192.0.2.1", "192.0.2.2"),
    "password": ("Example-passw0rd",),
    "uri": _URLS,
    "url": _URLS,
    "uuid": _UUIDS,
    "uuid4": _UUIDS,
}
# Each key lists the words that share the values. A compound name is written without its gaps.
_TEXTS_BY_WORDS: dict[str, Sequence[str]] = {
    "firstname givenname": ("Alex", "Sam", "Kim"),
    "lastname surname familyname": ("Example", "Sample", "Demo"),
    "fullname author owner customer assignee": ("Alex Example", "Sam Sample", "Kim Demo"),
    "username login handle nickname user": ("alex", "sam", "kim"),
    "name label": ("Blue Widget", "Red Gadget", "Green Gizmo"),
    "title subject headline": ("Quarterly report", "Release notes", "Travel plan"),
    "description summary text body content message comment note notes reason detail bio": (
        "A short example text.",
        "Another example text.",
        "One more example text.",
    ),
    "email mail": _EMAILS,
    "url uri href link website homepage avatar": _URLS,
    "uuid guid": _UUIDS,
    "at time timestamp datetime created updated modified since until": _MOMENTS,
    "date day birthday": _DAYS,
    "phone mobile tel fax phonenumber": ("+12025550101", "+12025550102", "+12025550103"),
    "price amount total cost balance fee": ("19.99", "5.25", "120.00"),
    "currency currencycode": ("USD", "EUR", "GBP"),
    "country countrycode": ("US", "DE", "JP"),
    "city": ("Lisbon", "Oslo", "Kyoto"),
    "street address line1": ("1 Example Street", "2 Sample Road", "3 Demo Lane"),
    "zip zipcode postcode postalcode": ("10001", "94105", "60601"),
    "language lang locale": ("en", "de", "fr"),
    "timezone tz": ("Europe/Lisbon", "America/New_York", "Asia/Tokyo"),
    "host hostname domain": ("example.com", "example.org", "example.net"),
    "ip ipaddress": ("192.0.2.1", "192.0.2.2", "192.0.2.3"),
    "path file filename": ("notes.txt", "report.csv", "photo.png"),
    "mimetype mediatype contenttype": ("text/plain", "application/json", "image/png"),
    "version": ("1.0.0", "1.1.0", "2.0.0"),
    "status state": ("active", "pending", "closed"),
    "type kind category group": ("standard", "premium", "basic"),
    "tag keyword": ("new", "featured", "sale"),
    "color colour": ("#3366cc", "#cc3333", "#33aa55"),
    "slug": ("blue-widget", "red-gadget", "green-gizmo"),
    "sku code": ("AB-1001", "AB-1002", "AB-1003"),
    "password passphrase": ("Example-passw0rd",),
    "token secret key cursor": ("c2FtcGxlMQ", "c2FtcGxlMg", "c2FtcGxlMw"),
    "sha hash digest checksum etag": ("9f86d081884c7d65", "60303ae22b998861"),
    "q query search term": ("widget", "gadget", "gizmo"),
}
_PLAIN_TEXTS = ("example", "sample", "demo")
_NUMBERS_BY_WORDS: dict[str, Sequence[float]] = {
    "id sid uid pk": (1, 2, 3),
    "price amount total cost fee": (19.99, 5.25, 120.5),
    _SUPPLY_WORDS: (1000, 250, 40),
    "limit size pagesize perpage max": (10, 20, 50),
    "offset skip index": (0, 1, 2),
    "page version": (1, 2, 3),
    "at time timestamp created updated date": (1738324800, 1739525400, 1741023900),
    "year": (2025, 2024, 2023),
    "age": (34, 27, 58),
    "lat latitude": (38.72, 59.91, 35.01),
    "lon lng longitude": (-9.14, 10.75, 135.77),
    "port": (8080, 8081, 8082),
    "status statuscode": (200, 201, 204),
    "rate ratio score probability confidence": (0.75, 0.5, 0.25),
    "percent percentage": (75, 50, 25),
    "width height": (640, 480, 320),
}
_PLAIN_NUMBERS = (1, 2, 3)


def _by_each_word(table: Mapping[str, _Value]) -> dict[str, _Value]:
    found = {}
    for words, values in table.items():
        for word in words.split():
            found[word] = values
    return found


_TEXTS = _by_each_word(_TEXTS_BY_WORDS)
_NUMBERS = _by_each_word(_NUMBERS_BY_WORDS)


def words_of(name: str) -> list[str]:
    """Split `orderId`, `order_id` or `Order-ID` into `order` and `id`."""
    return [word.lower() for word in _WORD.findall(name)]


def is_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and words[-1] in _ID_WORDS


def is_person(name: str) -> bool:
    """Tell whether it is named after somebody, as `owner` and `approved_by` are."""
    return not _PERSON_WORDS.isdisjoint(words_of(name)[-1:])


def is_supply(name: str) -> bool:
    """Tell whether a number is one that other calls use up, so that zero is of little use."""
    return not set(_SUPPLY_WORDS.split()).isdisjoint(words_of(name))


def suggest_texts(name: str, text_format: str, ordinal: int) -> list[str]:
    """Suggest texts, the best first. `ordinal` tells the items of a list apart."""
    words = words_of(name)
    if not _END_WORDS.isdisjoint(words):
        ordinal += 1  # The end of a range then lies after its start.
    tables = []
    if text_format in _TEXTS_BY_FORMAT:
        tables.append(_TEXTS_BY_FORMAT[text_format])
    if is_id(name):
        prefix = words[-2] if len(words) > 1 else "id"
        tables.append([f"{prefix}_{1001 + ordinal}"])
    tables += _look_up(words, _TEXTS)
    tables.append(_PLAIN_TEXTS)
    return [table[ordinal % len(table)] for table in tables]


def texts_shown_in(description: str) -> list[str]:
    """Find the examples that a description gives, as in "e.g. 'UTC'" or "as HH:MM"."""
    texts = [found["text"] for found in _QUOTED_EXAMPLE.finditer(description[:2000])]
    for word in re.findall(r"[\w:-]+", description[:2000].upper()):
        if word in _TEXTS_BY_LAYOUT:
            texts.append(_TEXTS_BY_LAYOUT[word])
    return texts


def suggest_numbers(name: str, ordinal: int) -> list[float]:
    tables = [*_look_up(words_of(name), _NUMBERS), _PLAIN_NUMBERS]
    return [table[ordinal % len(table)] for table in tables]


def _look_up(words: list[str], table: Mapping[str, _Value]) -> list[_Value]:
    """Look a name up by its last words, which say most: `customer_first_name` is a first name."""
    keys = ["".join(words[-2:])]
    for word in reversed(words):
        keys += [word, word.removesuffix("s")]
    return [table[key] for key in dict.fromkeys(keys) if key in table]
