"""One call of an operation, from its arguments to the request that is sent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urljoin, urlsplit

import httpx2

from ....serialising.media import negotiate
from ....serialising.requests import RequestDraft
from .bodies import write_body
from .credentials import Credentials, add_credential, choose_credentials, describe_alternatives
from .errors import MissingCredentialsError
from .oauth import Audience, Grant
from .parameters import write_parameters
from .routes import OperationRoute, RouteCredential
from .servers import find_server
from .sides import SideTypes


@dataclass(frozen=True)
class Settings:
    """All that a client's constructor and `with_options` have set."""

    http: httpx2.Client | httpx2.AsyncClient
    sides: SideTypes
    base_url: httpx2.URL
    servers: Mapping[str, str]
    credentials: Credentials
    authenticates_otherwise: bool
    retries: int
    lenient: bool
    timeout: httpx2.Timeout
    headers: Mapping[str, str]
    """Their names are in lower case."""
    on_response: Callable[[httpx2.Response], object] | None = None


class TokenNeed(NamedTuple):
    """An OAuth token that a call must have before it is sent."""

    argument: str
    grant: Grant
    audience: Audience


class Call:
    """A checked call, which can be sent any number of times.

    Creating one raises if an argument breaks the contract, so nothing invalid is ever sent.
    `unchecked` is the key of a value that came from the server itself, such as a cursor.
    """

    def __init__(
        self,
        route: OperationRoute,
        settings: Settings,
        values: Mapping[str, Any],
        *,
        streams: bool = False,
        unchecked: str = "",
    ) -> None:
        self.route = route
        self.settings = settings
        self.values = values
        self.streams = streams
        self.link: str | None = None
        """The URL of a further page, which takes the place of the path and the query."""

        self._draft = write_parameters(route, settings.sides, values, unchecked)
        self._headers = {name.lower(): text for name, text in self._draft.headers.items()}
        content_type = settings.headers.get("content-type") or self._headers.get("content-type")
        self._payload = write_body(route, settings.sides, values, content_type)
        base_url = str(settings.base_url).partition("?")[0].rstrip("/")
        self._server = find_server(route["server"], base_url, settings.servers)
        self._credentials = self._choose_credentials()

    def list_token_needs(self) -> list[TokenNeed]:
        needs = []
        for credential in self._credentials:
            grant = self.settings.credentials[credential["argument"]]
            if isinstance(grant, Grant):
                audience = grant.find_audience(credential, self._server)
                needs.append(TokenNeed(credential["argument"], grant, audience))
        return needs

    def write_request(self, tokens: Mapping[str, str]) -> httpx2.Request:
        """`tokens` answer `list_token_needs`, by their arguments."""
        signed = RequestDraft()
        for credential in self._credentials:
            secret = self.settings.credentials[credential["argument"]]
            if isinstance(secret, Grant):
                secret = tokens[credential["argument"]]
            add_credential(signed, credential, secret)

        http = self.settings.http
        url = self._write_url(signed.query)
        request = http.build_request(
            self.route["method"],
            url,
            headers=self._write_headers(signed.headers),
            content=self._payload and self._payload.data,
            timeout=self.settings.timeout,
        )
        if http.params:
            # httpx has replaced the whole query with its own parameters.
            request.url = httpx2.URL(url)
        if self._draft.cookies or signed.cookies:
            _add_cookies(request, [*self._draft.cookies, *signed.cookies])
        return request

    def _choose_credentials(self) -> list[RouteCredential]:
        settings = self.settings
        chosen = choose_credentials(self.route, settings.credentials)
        is_signed_by_caller = bool(settings.authenticates_otherwise or settings.headers)
        if chosen is None and not is_signed_by_caller and "authorization" not in self._headers:
            ways = describe_alternatives(self.route)
            raise MissingCredentialsError(f"{self.route['subject']} needs {ways}")

        # A call's own `Authorization` argument outranks the client's credentials.
        chosen = [each for each in chosen or [] if not self._is_overridden(each)]
        sends_authorization = any(each["parameter"] == "authorization" for each in chosen)
        if self._lacks_authorization() and not (sends_authorization or is_signed_by_caller):
            raise MissingCredentialsError(f"{self.route['subject']} needs authorization")
        return chosen

    def _is_overridden(self, credential: RouteCredential) -> bool:
        name = credential["parameter"]
        is_set = name in self._headers or name in self.settings.headers
        return credential["location"] == "header" and is_set

    def _lacks_authorization(self) -> bool:
        parameter = self.route["parameters"].get("header authorization")
        if parameter is None:
            return False
        return parameter["required"] and "authorization" not in self._headers

    def _write_url(self, credentials: list[str]) -> str:
        url = self._draft.write_target(self._server, self.route["path"])
        if self.link is not None:
            url = _follow_link(url, self.link)

        defaults = list(credentials)
        if self.settings.http.params:
            defaults += str(self.settings.http.params).split("&")
        if self.settings.base_url.query and not self.route["server"]["is_own"]:
            defaults += self.settings.base_url.query.decode().split("&")
        if not defaults:
            return url
        start, _, query = url.partition("?")
        return f"{start}?{'&'.join(_merge_fields(defaults, query.split('&')))}"

    def _write_headers(self, credentials: Mapping[str, str]) -> httpx2.Headers:
        headers = self._headers | dict(credentials)
        if "accept" not in headers:
            accept = self._write_accept()
            if accept:
                headers["accept"] = accept
        headers |= self.settings.headers
        if self._payload:
            # Only the body's own type can name its boundary.
            has_boundary = "; boundary=" in self._payload.content_type
            if has_boundary or "content-type" not in headers:
                headers["content-type"] = self._payload.content_type
        return httpx2.Headers(headers, encoding="utf-8")

    def _write_accept(self) -> str:
        """Ask for the preferred media type of each response, with the results first."""
        results: list[str] = []
        errors: list[str] = []
        offered: list[str] = []
        for response in self.route["responses"].values():
            contents = response["contents"]
            if not response["is_result"]:
                errors += [content["media_type"] for content in contents[:1]]
                continue
            contents = [each for each in contents if (each["form"] == "sequence") == self.streams]
            results += [content["media_type"] for content in contents[:1]]
            offered += [content["media_type"] for content in contents]

        clients_own = self.settings.http.headers.get("accept", "*/*")
        if clients_own != "*/*" and negotiate(offered, clients_own):
            return str(clients_own)
        return ", ".join(dict.fromkeys(results + errors))


def with_headers(settings: Settings, headers: Mapping[str, str]) -> Settings:
    added = {name.lower(): text for name, text in headers.items()}
    return replace(settings, headers={**settings.headers, **added})


def _follow_link(url: str, link: str) -> str:
    """Take a link's path and query, and never its host, which would then get the credentials.

    A server behind a proxy often names itself wrongly, too.
    """
    target = urlsplit(urljoin(url, link))
    return urlsplit(url)._replace(path=target.path, query=target.query).geturl()


def _add_cookies(request: httpx2.Request, cookies: list[str]) -> None:
    """Add a call's cookies to those that httpx has put in from the client's jar and headers."""
    kept = request.headers.get("cookie", "").split("; ")
    request.headers["cookie"] = "; ".join(_merge_fields(kept, cookies))


def _merge_fields(defaults: list[str], own: list[str]) -> list[str]:
    """Join two lists of `name=text` fields. A name in `own` replaces that name's defaults."""
    own_names = {_name_of(field) for field in own}
    kept = [field for field in defaults if _name_of(field) not in own_names]
    return [field for field in own + kept if field]


def _name_of(field: str) -> str:
    return unquote_plus(field.partition("=")[0])
