"""Masks whole exchanges, by what the secret detector finds and by what contracts say."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, cast
from urllib.parse import parse_qsl, unquote

from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.operations import CalledOperation, OperationFinder
from stipula.contract.http import TEMPLATE_VARIABLE, Content, Operation, operations_of
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.secrets.known import DISTINCTIVE_LENGTH, Secrets, spellings
from stipula.secrets.masking import MASK, Masker, is_marked_secret, list_credential_parts
from stipula.secrets.names import is_secret_field, is_secret_parameter
from stipula.secrets.texts import is_oauth_query_code, may_hold_credentials
from stipula.wire.messages import HttpRequest

_KEY_LIKE = re.compile(r"(?=[\w+/=-]{0,200}\d)(?=[\w+/=-]{0,200}[A-Za-z])[\w+/=-]{16}")
_HARMLESS_HEADER = re.compile(
    r"accept|content-type|etag|if-(?:none-)?match|link|location|traceparent|(?:x-)?idempotency-key"
    r"|.*(?:correlation|request|trace)-?id"
)
_SECRETS_REMEMBERED = 32
_encode = json.JSONEncoder(ensure_ascii=False).encode
_KEYS_WITH_DATA = ("subject", "input", "output", "content", "error")


def credentials_of(request: HttpRequest) -> Iterator[str]:
    """Yield the credentials in the headers and the query of a request."""
    query = parse_qsl(request.target.partition("?")[2])
    for name, value in (*request.headers, *query):
        if is_secret_parameter(name):
            yield from list_credential_parts(value)


class ExchangeMasker:
    """Masks the credentials in exchanges, and the places where a server repeats one."""

    def __init__(self, contracts: Iterable[Contract] = (), known: Iterable[str] = ()) -> None:
        self._contracts = list(contracts)
        self._finders = [OperationFinder(contract) for contract in self._contracts]
        # Clients tend to send their key with every request, also where none is asked for.
        self._scheme_parameters = _collect_scheme_parameters(self._contracts)
        self._known = [text for text in known if len(text) >= DISTINCTIVE_LENGTH]
        self._recent: deque[str] = deque(maxlen=_SECRETS_REMEMBERED)
        self._cursor: Callable[[Side], SchemaCursor] = cache(
            lambda side: SchemaCursor.of(side.declared)
        )
        self.listed: dict[str, Subject] = {}
        """The tools that the server itself has listed."""

    def subjects(self, name: str) -> list[Subject]:
        """Return every known version of a subject."""
        tables = [self.listed, *(contract.subjects for contract in self._contracts)]
        return [table[name] for table in tables if name in table]

    def remember(self, secrets: Iterable[str]) -> None:
        """Note credentials that the server may repeat in a later exchange."""
        for secret in secrets:
            if len(secret) >= DISTINCTIVE_LENGTH and secret not in self._recent:
                self._recent.append(secret)

    def mask(self, exchange: Exchange) -> Exchange:
        """Return a copy of an exchange with `MASK` in place of each credential."""
        masker = Masker()
        parts: JsonObject = {key: part for key, part in exchange.items() if key in _KEYS_WITH_DATA}
        if is_http_call(exchange):
            self._mask_http(exchange, parts, masker)
        for subject in self.subjects(parts["subject"]):
            self._mask_marked(subject, parts, masker)
        name = parts["subject"]
        # Searching one text is far quicker than a walk, and mostly shows that none is needed.
        text = _encode(parts)
        if may_hold_credentials(text):
            parts = masker.mask(parts)
        parts = self._hide_echoes(parts, text, masker)
        if self.subjects(name):  # A tool's name is no secret, whatever a password happens to be.
            parts["subject"] = name
        return cast(Exchange, {**exchange, **parts})

    def _mask_marked(self, subject: Subject, parts: JsonObject, masker: Masker) -> None:
        for side_name, key in (("input", "input"), ("value", "input"), ("output", "output")):
            if side_name in subject.sides and key in parts:
                parts[key] = masker.mask_marked(parts[key], self._cursor(subject.sides[side_name]))

    def _hide_echoes(self, parts: JsonObject, text: str, masker: Masker) -> JsonObject:
        """Mask the credentials of this and of recent calls wherever else they turn up."""
        suspects = {*masker.taken, *self._known, *self._recent}
        self.remember(masker.taken)
        if masker.taken:
            text = _encode(parts)  # Where it stood first, each of these has been masked by now.
        echoed = [secret for secret in suspects if _is_written_in(text, secret)]
        if not echoed:
            return parts
        hider = Secrets(dict.fromkeys(echoed, MASK))
        return {key: hider.hide_in(part, names=False) for key, part in parts.items()}

    def _mask_http(self, exchange: Exchange, parts: JsonObject, masker: Masker) -> None:
        # The messages are changed in place below, and belong to the caller.
        for key in ("input", "output"):
            if isinstance(parts.get(key), dict):
                parts[key] = dict(parts[key])
        request = _Message(parts["input"], masker)
        response = _Message(parts.get("output"), masker)
        declared: set[str] = set()
        for finder in self._finders:
            called = finder.find(exchange) or finder.find_behind_prefix(exchange)
            if called:
                self._mask_path(called, parts, masker)
                self._mask_operation(called.operation, request, response)
                declared |= {each.name.lower() for each in called.operation.parameters.values()}
        request.mask_cookies()
        query = request.fields("query")
        request.mask("query", [name for name in query if self._is_secret_in_query(name, query)])
        for message in (request, response):
            headers = message.fields("headers")
            unexplained = {name for name in headers if name.lower() not in declared}
            key_like = [name for name in unexplained if _looks_like_key(name, headers[name])]
            message.mask("headers", [*filter(self._names_a_key, headers), *key_like])

    def _names_a_key(self, name: str) -> bool:
        return is_secret_parameter(name) or name.lower() in self._scheme_parameters

    def _is_secret_in_query(self, name: str, query: JsonObject) -> bool:
        if name == "code" and is_oauth_query_code(str(query[name]), query):
            return True
        return self._names_a_key(name)

    def _mask_path(self, called: CalledOperation, parts: JsonObject, masker: Masker) -> None:
        """Mask the secret variables of a path.

        The call is then named by its template, since a concrete path cannot leave out one segment.
        """
        secret_names = [
            parameter.name
            for parameter in called.operation.parameters.values()
            if parameter.location == "path"
            and (is_secret_field(parameter.name) or self._find_marked_names(parameter.side, "path"))
        ]
        if not secret_names or not isinstance(parts["input"], dict):
            return
        values = parts["input"].get("path")
        if not (isinstance(values, dict) and TEMPLATE_VARIABLE.search(parts["subject"])):
            values = {name: unquote(text) for name, text in called.path_values.items()}
        parts["subject"] = called.operation.name
        parts["input"]["path"] = values
        _Message(parts["input"], masker).mask("path", secret_names)

    def _mask_operation(self, operation: Operation, request: "_Message", reply: "_Message") -> None:
        for parameter in operation.parameters.values():
            names = self._find_marked_names(parameter.side, parameter.name)
            if parameter.location == "header":
                request.mask_any_case("headers", names)
            else:
                request.mask_any_case("query", names)
        if operation.body:
            self._mask_body(request, operation.body.content.values())
        for response in operation.responses.values():
            self._mask_body(reply, response.content.values())
            for name, header in response.headers.items():
                reply.mask_any_case("headers", self._find_marked_names(header.side, name))

    def _find_marked_names(self, side: Side, name: str) -> set[str]:
        """Return the names under which the marked parts of a parameter are sent, in lower case."""
        cursor = self._cursor(side)
        # The members of an object may each be sent under their own name.
        members = [member for member in cursor.names if is_marked_secret(cursor.child(member))]
        if members or is_marked_secret(cursor) or is_marked_secret(cursor.child(0)):
            return {each.lower() for each in (name, *members)}
        return set()

    def _mask_body(self, message: "_Message", contents: Iterable[Content]) -> None:
        for content in contents:
            message.mask_body(self._cursor(content.side))


class _Message:
    """A recorded request or response, which is masked in place."""

    def __init__(self, parts: JsonValue, masker: Masker) -> None:
        self._parts = parts if isinstance(parts, dict) else {}
        self._masker = masker

    def fields(self, key: str) -> JsonObject:
        """Return the query, the headers, the cookies or the values in the path."""
        fields = self._parts.get(key)
        if isinstance(fields, dict):
            return fields
        return {}

    def mask(self, key: str, names: Iterable[str]) -> None:
        fields = self.fields(key)
        masks = {name: self._masker.take(fields[name]) for name in names if name in fields}
        if masks:
            self._parts[key] = fields | masks

    def mask_any_case(self, key: str, names: set[str]) -> None:
        # A member of an object is sent as `name[member]`.
        sent = [name for name in self.fields(key) if name.lower().partition("[")[0] in names]
        self.mask(key, sent)

    def mask_cookies(self) -> None:
        cookies = self.fields("cookies")
        for value in cookies.values():
            # A short one is a preference, such as `dark`, and would be found in ordinary data.
            if len(str(value)) >= DISTINCTIVE_LENGTH:
                self._masker.take(value)
        if cookies:
            self._parts["cookies"] = dict.fromkeys(cookies, MASK)

    def mask_body(self, schema: SchemaCursor) -> None:
        if "body" in self._parts:
            self._parts["body"] = self._masker.mask_marked(self._parts["body"], schema)


def _collect_scheme_parameters(contracts: Iterable[Contract]) -> set[str]:
    """Return the names under which the contracts' security schemes are sent, in lower case."""
    names: set[str] = set()
    for contract in contracts:
        for operation in operations_of(contract):
            for requirement in operation.security:
                names.update(scheme.parameter.lower() for scheme in requirement)
    return names


def _looks_like_key(header: str, value: Any) -> bool:
    return not _HARMLESS_HEADER.fullmatch(header.lower()) and bool(_KEY_LIKE.search(str(value)))


def _is_written_in(json_text: str, secret: str) -> bool:
    return any(spelling in json_text for spelling in _spell_in_json(secret))


@lru_cache(maxsize=4 * _SECRETS_REMEMBERED)
def _spell_in_json(secret: str) -> frozenset[str]:
    """Return the spellings of a secret, as they look within JSON text."""
    return frozenset(_encode(text)[1:-1] for text in spellings(secret))
