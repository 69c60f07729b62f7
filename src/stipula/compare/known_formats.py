"""The formats that frameworks enforce, each restated with ordinary keywords.

A pattern lets the prover compare a format with any other constraint. The patterns describe the
shape of a value and leave out finer checks, such as the number of days in February.
"""

from stipula.documents.json_types import JsonObject

_HEX = "[0-9A-Fa-f]"
_DATE = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"
_TIME = rf"{_CLOCK}:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-]{_CLOCK})"
_HOURS = r"T([0-9]+(\.[0-9]+)?[HMS])+"
_DURATION = f"P(([0-9]+[YMWD])+({_HOURS})?|{_HOURS})"

_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_IPV6 = f"({_HEX}{{0,4}}:){{2,8}}({_HEX}{{1,4}}|{_IPV4})?"
_PREFIX_LENGTH = "(/[0-9]{1,3})?"

_BEYOND_ASCII = r"\u00a0-\ud7ff"
_POINTER = "(/([^~/]|~[01])*)*"
_WHOLE_NUMBER = "-?[0-9]+"


def _host(letters: str = "") -> str:
    """Return a pattern for a host name, whose labels may also hold `letters`."""
    end = f"[A-Za-z0-9{letters}]"
    label = f"{end}([A-Za-z0-9{letters}-]*{end})?"
    return rf"{label}(\.{label})*"


def _email(letters: str = "") -> str:
    return f"[A-Za-z0-9.!#$%&'*+/=?^_`{{|}}~{letters}-]+@{_host(letters)}"


def _uri(letters: str = "") -> str:
    return f"[A-Za-z][A-Za-z0-9+.-]*:{_uri_tail(letters)}"


def _uri_reference(letters: str = "") -> str:
    first_segment = f"[A-Za-z0-9._~%!$&'()*+,;=@{letters}-]*"
    return f"{_uri(letters)}|{first_segment}([/?#]{_uri_tail(letters)})?"


def _uri_tail(letters: str) -> str:
    return rf"[A-Za-z0-9._~%!$&'()*+,;=@:/?#\[\]{letters}-]*"


def _uuid(version: str = _HEX, variant: str = _HEX) -> str:
    return f"{_HEX}{{8}}-{_HEX}{{4}}-{version}{_HEX}{{3}}-{variant}{_HEX}{{3}}-{_HEX}{{12}}"


def _matching(pattern: str, like: str | None = None) -> JsonObject:
    """Return a schema for whole matches. The solver first tries a sample of the format `like`."""
    schema = {"pattern": f"^({pattern})$"}
    if like:
        schema["format"] = like
    return schema


def _integer(least: int | None = None, most: int | None = None) -> JsonObject:
    """Return a schema for a range. Protobuf's JSON writes large integers as strings."""
    schema = _matching(_WHOLE_NUMBER)
    if least is not None:
        schema["minimum"] = least
    if most is not None:
        schema["maximum"] = most
    return schema


BASE64 = _matching("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")

KNOWN_FORMATS: dict[str, JsonObject] = {
    # JSON Schema defines these.
    "date": _matching(_DATE),
    "date-time": _matching(f"{_DATE}[Tt]{_TIME}"),
    "time": _matching(_TIME),
    "duration": _matching(_DURATION),
    "email": _matching(_email()),
    "idn-email": _matching(_email(_BEYOND_ASCII)),
    "hostname": _matching(_host()),
    "idn-hostname": _matching(_host(_BEYOND_ASCII)),
    "ipv4": _matching(_IPV4),
    "ipv6": _matching(_IPV6),
    "uri": _matching(_uri()),
    "uri-reference": _matching(_uri_reference()),
    "iri": _matching(_uri(_BEYOND_ASCII)),
    "iri-reference": _matching(_uri_reference(_BEYOND_ASCII)),
    "uri-template": _matching(r"([^{} ]|\{[^{} ]+\})*"),
    "uuid": _matching(_uuid()),
    "json-pointer": _matching(_POINTER),
    "relative-json-pointer": _matching(f"(0|[1-9][0-9]*)(#|{_POINTER})"),
    "regex": _matching(r"([^*+?][\s\S]*)?"),
    # OpenAPI's registry has these. An integer without a format is taken to have 64 bits.
    "int8": _integer(-(2**7), 2**7 - 1),
    "int16": _integer(-(2**15), 2**15 - 1),
    "int32": _integer(-(2**31), 2**31 - 1),
    "int64": _integer(),
    "uint8": _integer(0, 2**8 - 1),
    "uint16": _integer(0, 2**16 - 1),
    "uint32": _integer(0, 2**32 - 1),
    "uint64": _integer(0),
    "byte": BASE64,
    "base64url": _matching("[A-Za-z0-9_-]*={0,2}"),
    # pydantic, NSwag and marshmallow write these.
    "base64": BASE64,
    "guid": _matching(_uuid(), like="uuid"),
    "url": _matching(_uri(), like="uri"),
    "name-email": _matching(f"{_email()}|[^<>]*<{_email()}>", like="email"),
    "ipvanyaddress": _matching(f"{_IPV4}|{_IPV6}", like="ipv4"),
    "ipv4interface": _matching(_IPV4 + _PREFIX_LENGTH, like="ipv4"),
    "ipv4network": _matching(_IPV4 + _PREFIX_LENGTH, like="ipv4"),
    "ipv6interface": _matching(_IPV6 + _PREFIX_LENGTH, like="ipv6"),
    "ipv6network": _matching(_IPV6 + _PREFIX_LENGTH, like="ipv6"),
    "ipvanyinterface": _matching(f"({_IPV4}|{_IPV6}){_PREFIX_LENGTH}", like="ipv4"),
    "ipvanynetwork": _matching(f"({_IPV4}|{_IPV6}){_PREFIX_LENGTH}", like="ipv4"),
    **{f"uuid{version}": _matching(_uuid(version, "[89ABab]"), "uuid") for version in "1345678"},
}
