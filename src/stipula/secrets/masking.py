"""Takes the credentials out of a JSON value."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.secrets.known import Secrets
from stipula.secrets.names import is_descriptive, is_secret_field, is_secret_parameter, is_token
from stipula.secrets.texts import SCHEME, find_in_text, is_oauth_code, looks_like_key
from stipula.secrets.tokens import SHORTEST_TOKEN

MASK = "<masked>"

_SECRET_FLAGS = ("writeOnly", "x-secret", "x-sensitive", "x-ms-secret")
# In `{"name": "API_KEY", "value": …}`, the members that may hold the name.
_NAME_MEMBERS = ("name", "key", "Name", "Key", "field", "header", "label", "type", "ParameterKey")
_VALUE_MEMBERS = ("value", "values", "Value", "ParameterValue")
_BARE_CREDENTIAL = re.compile(r"(?i:bearer|basic|token) +(\S+)|[\w.-]+=([^;=]+)(?:;.*)?")
_PLACEHOLDER = re.compile(rf"{SCHEME}(?:\$\{{\w+\}}|<[A-Za-z_-]+>)")
_ORDINARY_WORDS = re.compile(r"\W*+(?:[A-Z]?[a-z]{1,14}+[\W_]{0,3}+)*")
# A shorter value would be found all over ordinary data.
_SHORTEST_ECHO = 4


class _Part(NamedTuple):
    """A place in the copy that is being masked."""

    holder: Any
    """The array or object in which the part lies."""
    step: str | int
    secret_name: str = ""
    """The name, here or above, that makes it secret."""


class Masker:
    """Masks values, and keeps what it took out of them, since a server may repeat that.

    A part is secret by a mark in its schema, by the name that it stands under, or by its look.
    """

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def mask(self, value: JsonValue, schema: SchemaCursor | None = None) -> Any:
        """Return a copy of `value` with `MASK` in place of each credential."""
        if schema is not None:
            value = self.mask_marked(value, schema)
        root = [value]
        pending = [_Part(root, 0)]
        while pending:
            holder, step, secret_name = pending.pop()
            part = holder[step]
            if isinstance(part, dict):
                holder[step] = {self._mask_name(name): member for name, member in part.items()}
                pending += _list_members(holder[step], secret_name)
            elif isinstance(part, list):
                holder[step] = list(part)
                pending += _list_items(holder[step], secret_name)
            elif secret_name and _is_credential(part, secret_name, isinstance(step, int)):
                holder[step] = self.take(part)
            elif isinstance(part, str):
                holder[step] = self.mask_text(part)
        return root[0]

    def mask_marked(self, value: JsonValue, schema: SchemaCursor) -> Any:
        """Mask only the parts that the schema marks as secret."""
        root = [value]
        pending: list[tuple[Any, str | int, SchemaCursor]] = [(root, 0, schema)]
        while pending:
            holder, step, cursor = pending.pop()
            part = holder[step]
            if part is None or not cursor.nodes:
                continue
            if is_marked_secret(cursor):
                holder[step] = self.take(part)
            elif isinstance(part, dict):
                copy = dict(part)
                holder[step] = copy
                pending += ((copy, name, cursor.child(name)) for name in part)
            elif isinstance(part, list):
                items = list(part)
                holder[step] = items
                pending += ((items, index, cursor.child(index)) for index in range(len(part)))
        return root[0]

    def mask_text(self, text: str) -> str:
        """Mask the credentials within a text. Tools often answer with JSON in one."""
        if not text.startswith(("{", "[")):
            return self._mask_words(text)
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            return self._mask_words(text)
        masked = self.mask(parsed)
        if masked == parsed:
            return text
        return json.dumps(masked, ensure_ascii=False)

    def take(self, secret: JsonValue) -> str:
        """Note a value that is known to be secret, and return what stands in its place."""
        for text in texts_in(secret):
            self._taken.update(list_credential_parts(text))
        if type(secret) is int:
            self._taken.add(str(secret))
        return MASK

    @property
    def taken(self) -> list[str]:
        """The credentials so far that are long enough to be looked for elsewhere."""
        return [text for text in self._taken if len(text) >= _SHORTEST_ECHO and MASK not in text]

    def echoes(self) -> Secrets:
        """Return what hides those credentials wherever they are repeated."""
        return Secrets(dict.fromkeys(self.taken, MASK))

    def _mask_name(self, name: str) -> str:
        """Mask a member's name, since a token may be the key of a map."""
        if len(name) < SHORTEST_TOKEN:
            return name
        return self._mask_words(name)

    def _mask_words(self, text: str) -> str:
        spans = find_in_text(text)
        if not spans:
            return text
        pieces = []
        position = 0
        for span in spans:
            pieces.append(text[position : span.start])
            pieces.append(MASK)
            secret = text[span.start : span.end]
            # In text, a word may only seem to be a password. Hiding it everywhere would spoil data.
            if not _ORDINARY_WORDS.fullmatch(secret):
                self.take(secret)
            position = span.end
        return "".join(pieces) + text[position:]


@lru_cache(maxsize=4096)
def is_marked_secret(schema: SchemaCursor) -> bool:
    """Tell whether a schema says of its whole value that it is secret."""
    for node in schema.nodes:
        if node.get("format") == "password":
            return True
        if any(node.get(flag) is True for flag in _SECRET_FLAGS):
            return True
    return False


def is_masked(value: JsonValue) -> bool:
    """Tell whether any part of a value was masked."""
    return any(MASK in text for text in texts_in(value))


def list_credential_parts(text: str) -> list[str]:
    """Return a credential, and also its bare form without a scheme or a cookie's name.

    A server may repeat either.
    """
    found = _BARE_CREDENTIAL.fullmatch(text)
    if found is None:
        return [text]
    return [text, found[1] or found[2]]


def texts_in(value: JsonValue) -> Iterator[str]:
    """Yield each string in a value, but not the names of its members."""
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict):
            pending += part.values()
        elif isinstance(part, list):
            pending += part


def _list_members(members: JsonObject, secret_name: str) -> Iterator[_Part]:
    for name, member in members.items():
        if is_secret_field(name):
            yield _Part(members, name, name)
        elif name in _VALUE_MEMBERS and _names_a_secret(members):
            yield _Part(members, name, "secret")
        elif name == "code" and isinstance(member, str) and is_oauth_code(member, members):
            yield _Part(members, name, name)
        elif is_descriptive(name):
            yield _Part(members, name)
        else:
            yield _Part(members, name, secret_name)


def _list_items(items: JsonArray, secret_name: str) -> Iterator[_Part]:
    match items:
        case [str(name), str(value)] if _is_header_pair(name, value):
            yield _Part(items, 0)
            yield _Part(items, 1, "secret")
        case _:
            for index in range(len(items)):
                yield _Part(items, index, secret_name)


def _is_header_pair(name: str, value: str) -> bool:
    """Tell `["Authorization", "…"]` from a list of two names, such as `["password", "email"]`."""
    return _is_secret_label(name) and not re.fullmatch(r"[A-Za-z_]+", value)


def _names_a_secret(members: JsonObject) -> bool:
    labels = (members.get(key) for key in _NAME_MEMBERS)
    return any(isinstance(label, str) and _is_secret_label(label) for label in labels)


def _is_secret_label(label: str) -> bool:
    """Tell whether a label names a secret, as a header or a variable does. A sentence does not."""
    if len(label.split()) > 2:
        return False
    is_variable = label.isupper() or label.lower().startswith("x-")
    return is_secret_field(label) or (is_variable and is_secret_parameter(label))


def _is_credential(scalar: JsonValue, secret_name: str, is_item: bool) -> bool:
    """Tell whether a value under a secret name is a credential.

    It is not where `tokens` are those of a language model, which are counts or lists of words.
    """
    if type(scalar) is int:
        return scalar != 0 and not is_token(secret_name)
    if not isinstance(scalar, str) or not scalar or _PLACEHOLDER.fullmatch(scalar):
        return False
    if is_item and is_token(secret_name):
        return looks_like_key(scalar)
    return True
