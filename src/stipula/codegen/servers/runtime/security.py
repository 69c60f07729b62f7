"""Lets a request in only when the service's own methods accept its credentials."""

import base64
from collections.abc import Mapping
from typing import Any

from ....runtime.serving.refusals import Refusal
from ...clients.runtime.errors import ApiError
from .bindings import SchemeBinding
from .exchanges import Exchange
from .methods import BoundMethod

Requirement = dict[str, list[str]]
"""The schemes that must all accept a request, each with the scopes that it must grant."""


class Guard:
    """Asks a service's security methods. Whatever is false refuses, so a stub lets nobody in."""

    def __init__(self, service: object, schemes: Mapping[str, SchemeBinding]) -> None:
        self._schemes = schemes
        self._methods = {
            name: BoundMethod(service, scheme["method"], scheme["keywords"])
            for name, scheme in schemes.items()
        }
        for method in self._methods.values():
            if method.is_generator:  # Its result would be true, whatever the credentials.
                raise TypeError(f"{method.label} must return its user, and not yield it")

    async def admit(self, exchange: Exchange, alternatives: list[Requirement]) -> None:
        """Note the user in the request's scope, or raise why no alternative is met."""
        refusal: Exception | None = None
        for requirement in alternatives:
            try:
                users = await self._identify(exchange, requirement)
            except ApiError as error:
                # A method has given its reason, but another alternative may still be met.
                refusal = refusal or error
                continue
            if users:
                exchange.scope["user"] = next(iter(users.values()))
                exchange.scope["auth"] = users
                return
        if refusal is not None:
            raise refusal
        if {} not in alternatives:
            raise self._challenge(alternatives)
        exchange.scope["user"] = None
        exchange.scope["auth"] = {}

    async def _identify(self, exchange: Exchange, requirement: Requirement) -> dict[str, Any]:
        """Return what each scheme's method gave, or nothing unless all of them accept."""
        users: dict[str, Any] = {}
        for name, scopes in requirement.items():
            scheme = self._schemes[name]
            arguments = _read_credentials(exchange, scheme)
            if arguments is None:
                return {}
            if "scopes" in scheme["keywords"]:
                arguments["scopes"] = list(scopes)
            users[name] = await self._methods[name].call(arguments)
            if not users[name]:
                return {}
        return users

    def _challenge(self, alternatives: list[Requirement]) -> Refusal:
        challenges: dict[str, None] = {}
        for requirement in alternatives:
            for name in requirement:
                scheme = self._schemes[name]["scheme"]
                if scheme:
                    challenges[f'{scheme.title()} realm="api"'] = None
        headers = {"WWW-Authenticate": ", ".join(challenges)} if challenges else {}
        return Refusal(401, "Valid credentials are required.", headers=headers)


def _read_credentials(exchange: Exchange, scheme: SchemeBinding) -> dict[str, Any] | None:
    """Return the arguments of a scheme's method, or None if its credentials were not sent."""
    if not scheme["location"]:
        return {}
    text = exchange.head.find_credential(scheme["location"], scheme["parameter"], scheme["scheme"])
    # A method should not have to expect bytes that are no text.
    if text is None or not text.isprintable():
        return None
    if scheme["scheme"] != "basic":
        return {scheme["keywords"][0]: text}
    try:
        pair = base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None
    username, colon, password = pair.partition(":")
    if not colon:
        return None
    return {"username": username, "password": password}
