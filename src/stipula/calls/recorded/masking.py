"""Keeps credentials, and what a contract marks as secret, out of recordings and reports."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from urllib.parse import parse_qsl, unquote

from stipula.calls.recorded.exchanges import MASK, Exchange, map_strings, strings_in
from stipula.calls.recorded.http_calls import HttpCalls, is_http_call
from stipula.calls.recorded.value_schemas import PartSchemas
from stipula.contract.http import TEMPLATE_VARIABLE, Operation, operations_of
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.pointers import Json
from stipula.secrets.known import DISTINCTIVE_LENGTH, Secrets, spellings
from stipula.wire.messages import HttpRequest

_CREDENTIAL = (
    r"(?:passw(?:or)?d|passphrase|passcode|pwd|secret|credentials?|authorization|cookie|bearer|jwt"
    r"|(?:api|access|secret|private|auth|signing|subscription|license)[-_ ]?key"
    r"|(?<!page)(?<!page[-_])(?<!next)(?<!next[-_])(?<!tion)(?<!tion[-_])(?<!sync)(?<!sync[-_])token"
    r"|(?:auth|authentication|session|authorization)[-_]?token|code_verifier|assertion)"
)
_CREDENTIAL_NAME = re.compile(rf"(?i).*{_CREDENTIAL}(?:[-_]?(?:confirmation|confirm|\d))?|auth")
# In data these names are mostly harmless, but not among settings.
_CREDENTIAL_PARAMETER = re.compile(
    r"(?i)(?:.*[-_])?(?:auth|key|session|sessionid|sid|sig|signature|csrf|xsrf)(?:[-_]id)?"
)
_KEY_LIKE = re.compile(r"(?=[\w+/=-]*\d)(?=[\w+/=-]*[A-Za-z])[\w+/=-]{16}")
_HARMLESS_HEADERS = (
    "accept",
    "content-type",
    "etag",
    "if-match",
    "if-none-match",
    "location",
    "link",
)
# In each, the first group that matches is the credential.
_IN_TEXT = re.compile(
    r"://[^/\s:@]*:([^/\s@]+)@"
    rf"|(?i:{_CREDENTIAL}|(?<=[?&])(?:key|sig|signature))"
    r"(?:=([^&\s\"'<;]+)|\": ?\"((?:[^\"\\]|\\.)+)|>([^<]+)(?=</))"
    r"|\b(?:Bearer|Basic) ((?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,})"
    r"|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:sk|gh[pousr]|glpat|xox[a-z])[-_][\w-]{20,})"
)
# One of these is in every match of the above, and is far quicker to look for.
_TELLTALES = (
    *("://", "pass", "pwd", "secret", "credential", "authorization", "cookie", "bearer", "basic "),
    *(
        "jwt",
        "key",
        "token",
        "code_verifier",
        "assertion",
        "sig",
        "eyj",
        "sk-",
        "sk_",
        "glpat",
        "xox",
    ),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
)
_SHORTEST_ECHO = 4
_SECRETS_REMEMBERED = 32
_ANSWER_KEYS = ("output", "content", "error")


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.fullmatch(name[-100:]))


@lru_cache(maxsize=4096)
def is_credential_setting(name: str) -> bool:
    """For a header, a query parameter or an environment variable."""
    return is_credential(name) or bool(_CREDENTIAL_PARAMETER.fullmatch(name))


def credentials_of(request: HttpRequest) -> Iterator[str]:
    for name, value in (*request.headers, *parse_qsl(request.target.partition("?")[2])):
        if is_credential_setting(name):
            yield from _credentials_in(value)


class Masker:
    """Masks a value by its mark in a contract, by its name or by its look; and then its echoes."""

    def __init__(self, contracts: Iterable[Contract] = (), known: Iterable[str] = ()) -> None:
        self._contracts = list(contracts)
        self._apis = [HttpCalls(contract) for contract in self._contracts]
        operations = (one for contract in self._contracts for one in operations_of(contract))
        # Clients tend to send their key with every request, wanted or not.
        self._schemes = {
            s.parameter.lower() for o in operations for need in o.security for s in need
        }
        self._known = [text for text in known if len(text) >= DISTINCTIVE_LENGTH]
        self._recent: deque[str] = deque(maxlen=_SECRETS_REMEMBERED)
        self._schemas = cache(lambda side: PartSchemas.of(side.declared or side.schema))
        self.listed: dict[str, Subject] = {}
        """The tools that the server itself has listed."""

    def subjects(self, name: str) -> list[Subject]:
        found = (table.get(name) for table in (self.listed, *(c.subjects for c in self._contracts)))
        return [subject for subject in found if subject]

    def remember(self, secrets: Iterable[str]) -> None:
        """Credentials that passed outside an exchange, which the server may yet repeat in one."""
        for secret in secrets:
            if len(secret) >= DISTINCTIVE_LENGTH and secret not in self._recent:
                self._recent.append(secret)

    def masked(self, exchange: Exchange) -> Exchange:
        taken: list[Json] = []
        exchange = dict(exchange)
        if is_http_call(exchange):
            self._mask_http(exchange, taken)
        for subject in self.subjects(exchange["subject"]):
            for name, side in subject.sides.items():
                key = "output" if name == "output" else "input"
                if name in ("input", "output", "value") and key in exchange:
                    exchange[key] = self._by_marks(side, exchange[key], taken)
        parts = {
            key: exchange[key] for key in ("subject", "input", *_ANSWER_KEYS) if key in exchange
        }
        text = json.dumps(parts, ensure_ascii=False)
        lowered = text.lower()
        if "auth" in lowered or any(word in lowered for word in _TELLTALES):
            parts = _by_names(parts, taken)
        return exchange | self._without_echoes(parts, text, taken)

    def _by_marks(self, side: Side, value: Json, taken: list[Json]) -> Json:
        return self._schemas(side).masked(value, taken)

    def _without_echoes(self, parts: Exchange, text: str, taken: list[Json]) -> Exchange:
        numbers = (str(value) for value in taken if type(value) is int)
        own = [word for one in strings_in(taken) for word in _credentials_in(one)] + [*numbers]
        own = [secret for secret in own if len(secret) >= _SHORTEST_ECHO and MASK not in secret]
        secrets = {*own, *self._known, *self._recent}
        self.remember(own)
        if own:
            text = json.dumps(parts, ensure_ascii=False)
        echoed = [one for one in secrets if any(form in text for form in _forms(one))]
        if not echoed:
            return parts
        hidden: Exchange = map_strings(parts, Secrets(dict.fromkeys(echoed, MASK)).hide)
        # A tool's name is no secret, whatever a password happens to be.
        return hidden | ({"subject": parts["subject"]} if self.subjects(parts["subject"]) else {})

    def _mask_http(self, exchange: Exchange, taken: list[Json]) -> None:
        sent = exchange["input"] = _copied(exchange["input"])
        answer = _copied(exchange.get("output"))
        if isinstance(exchange.get("output"), dict):
            exchange["output"] = answer
        declared: set[str] = set()
        for api in self._apis:
            if found := api.find(exchange):
                self._mask_operation(*found, exchange, answer, taken)
                declared |= {one.name.lower() for one in found[0].parameters.values()}
        cookies: list[Json] = []
        _mask_fields(sent, "cookies", cookies, lambda name, value: True)
        # A short one is a preference, such as `dark`, and would be found in ordinary data.
        taken += (text for text in strings_in(cookies) if len(text) >= DISTINCTIVE_LENGTH)
        _mask_fields(sent, "query", taken, lambda name, value: self._is_key(name))
        for message, key in ((sent, "query"), (sent, "body")):
            fields = message.get(key)
            if isinstance(fields, dict) and not fields.keys().isdisjoint(("grant_type", "state")):
                _mask_fields(message, key, taken, lambda name, value: name == "code")  # OAuth's

        def is_secret_header(name: str, value: Json) -> bool:
            is_explained = name.lower() in declared or name.lower() in _HARMLESS_HEADERS
            is_key_like = not is_explained and _KEY_LIKE.search(str(value))
            return self._is_key(name) or bool(is_key_like)

        for message in (sent, answer):
            _mask_fields(message, "headers", taken, is_secret_header)

    def _is_key(self, name: str) -> bool:
        return is_credential_setting(name) or name.lower() in self._schemes

    def _mask_operation(
        self,
        operation: Operation,
        path_values: dict[str, str],
        exchange: Exchange,
        answer: Json,
        taken: list[Json],
    ) -> None:
        sent = exchange["input"]
        for parameter in operation.parameters.values():
            schemas, own = self._schemas(parameter.side), parameter.name.lower()
            inner = [name.lower() for name in schemas.names if schemas.child(name).is_secret]
            if not (schemas.is_secret or schemas.child(0).is_secret or inner):
                continue
            if parameter.location == "path" and parameter.name in path_values:
                _mask_path(operation, parameter.name, path_values, exchange, taken)
            names = {own, *inner}
            _mask_fields(
                sent,
                "headers" if parameter.location == "header" else "query",
                taken,
                lambda name, _, names=names: name.lower().partition("[")[0] in names,
            )
        responses = operation.responses.values()
        for message, holders in ((sent, filter(None, [operation.body])), (answer, responses)):
            for content in (content for holder in holders for content in holder.content.values()):
                if "body" in message:
                    message["body"] = self._by_marks(content.side, message["body"], taken)
        headers = (pair for response in responses for pair in response.headers.items())
        secret = {name for name, header in headers if self._schemas(header.side).is_secret}
        _mask_fields(answer, "headers", taken, lambda name, _: name.lower() in secret)


def _mask_path(
    operation: Operation, name: str, values: dict[str, str], exchange: Exchange, taken: list[Json]
) -> None:
    """The call is then named by its template, which is the only way to leave out one step."""
    given = exchange["input"].get("path")
    if not (isinstance(given, dict) and TEMPLATE_VARIABLE.search(exchange["subject"])):
        given = {key: unquote(text) for key, text in values.items()}
    taken.append(given.get(name))
    exchange["subject"], exchange["input"]["path"] = operation.name, {**given, name: MASK}


def _copied(message: Json) -> dict[str, Json]:
    return dict(message) if isinstance(message, dict) else {}


def _mask_fields(message: Json, key: str, taken: list[Json], is_secret: Json) -> None:
    if isinstance(fields := message.get(key), dict):
        secret = [name for name, value in fields.items() if is_secret(name, value)]
        taken += (fields[name] for name in secret)
        message[key] = fields | dict.fromkeys(secret, MASK)


def _by_names(value: Json, taken: list[Json], is_secret: bool = False) -> Json:
    if isinstance(value, dict):
        # Everything below `credentials` is secret. A `token` that is an object or a number is not.
        return {
            name: _by_names(part, taken, is_secret or _is_secret_member(name, part))
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [_by_names(part, taken, is_secret) for part in value]
    if is_secret and value and type(value) in (str, int):
        taken.append(value)
        return MASK
    if not isinstance(value, str):
        return value

    def without_credential(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        taken.append(found.string[start:end])
        return found.string[found.start() : start] + MASK + found.string[end : found.end()]

    lowered = value.lower()
    is_suspect = any(word in lowered for word in _TELLTALES)
    return _IN_TEXT.sub(without_credential, value) if is_suspect else value


def _is_secret_member(name: str, part: Json) -> bool:
    return is_credential(name) and not (
        isinstance(part, dict | int) and name.lower().endswith("token")
    )


def _credentials_in(text: str) -> list[str]:
    """A server may repeat a credential without the scheme or the cookie's name before it."""
    bare = re.fullmatch(r"(?i:bearer|basic|token) +(\S+)|[\w.-]+=([^;=]+)(?:;.*)?", text)
    return [text, *filter(None, bare.groups() if bare else ())]


@lru_cache(maxsize=4 * _SECRETS_REMEMBERED)
def _forms(secret: str) -> frozenset[str]:
    """How a secret's spellings look within JSON text."""
    return frozenset(json.dumps(one, ensure_ascii=False)[1:-1] for one in spellings(secret))
