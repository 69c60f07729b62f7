"""Describes the ways in which a caller of an HTTP API proves who it is."""

from collections.abc import Iterable
from typing import NamedTuple

from stipula.contract.http import Operation, SecurityScheme
from stipula.render.introduction import Written, written_at

_FLOW_TITLES = {
    "authorizationCode": "Authorization code",
    "clientCredentials": "Client credentials",
    "deviceAuthorization": "Device authorization",
    "implicit": "Implicit",
    "openIdConnect": "Discovery",
    "password": "Password",
}
_URL_TITLES = {
    "authorizationUrl": "Sign-in URL",
    "deviceAuthorizationUrl": "Device URL",
    "openIdConnectUrl": "URL",
    "refreshUrl": "Refresh URL",
    "tokenUrl": "Token URL",
}
_TYPES = {
    "mutualTLS": "Mutual TLS: send a client certificate",
    "oauth2": "OAuth 2: send the access token as a bearer token",
    "openIdConnect": "OpenID Connect: send the access token as a bearer token",
}


class Flow(NamedTuple):
    title: str
    urls: list[tuple[str, str]]
    """Each URL follows its title."""


class SchemeView:
    def __init__(self, scheme: SecurityScheme) -> None:
        self._scheme = scheme
        self._written = written_at(scheme.place)
        self.name = scheme.name
        self.description = self._written.text("description")

    @property
    def parameter(self) -> str:
        """The name under which a key is sent, as the document spells it."""
        return self._written.text("name") or self._scheme.parameter

    @property
    def method(self) -> str:
        """A few words say what a caller sends."""
        scheme = self._scheme
        if scheme.type == "apiKey":
            place = scheme.location.replace("query", "query parameter")
            return f"A key in the {place} {self.parameter}"
        if scheme.type != "http":
            return _TYPES.get(scheme.type, "The document does not define it")
        words = f"HTTP {scheme.scheme.capitalize()} authentication"
        token_format = self._written.text("bearerFormat")
        if token_format:
            return f"{words} ({token_format})"
        return words

    @property
    def flows(self) -> list[Flow]:
        flows = []
        for name, urls in self._scheme.flows.items():
            titled = [(_URL_TITLES.get(key, key), url) for key, url in urls.items()]
            flows.append(Flow(_FLOW_TITLES.get(name, name), titled))
        return flows

    @property
    def scopes(self) -> dict[str, str]:
        """The description of each scope that some flow offers."""
        # Swagger 2.0 has one flow, whose scopes the scheme itself lists.
        flows = [self._written, *map(Written, self._written.child("flows").members.values())]
        scopes: dict[str, str] = {}
        for flow in flows:
            offered = flow.child("scopes")
            scopes |= {name: offered.text(name) for name in offered.members}
        return scopes


def list_schemes(operations: Iterable[Operation]) -> list[SchemeView]:
    """List each scheme that some operation names."""
    schemes: dict[str, SecurityScheme] = {}
    for operation in operations:
        for requirement in operation.security:
            schemes |= {scheme.name: scheme for scheme in requirement}
    return [SchemeView(scheme) for scheme in schemes.values()]
