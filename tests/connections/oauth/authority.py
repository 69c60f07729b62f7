"""The SDK's authorisation server on one loopback port, and servers that it guards on others."""

import secrets
import time
from contextlib import ExitStack, contextmanager

from mcp.server.auth import provider as oauth
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from mcp_types import ToolAnnotations
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse

from stipula.runtime.addresses import listen, origin_of
from stipula.runtime.hosting import HttpServer

MACHINE, MACHINE_SECRET = "machine", "m4chine-s3cret-value"


class Authority:
    """Keeps the SDK's clients, codes and tokens. Refresh tokens work once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []
        self.lifetime = 3600
        self.consents = True

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    def register_by_hand(self, client_id, redirect_uri):
        self.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            redirect_uris=[redirect_uri],
            token_endpoint_auth_method="none",
            scope="read write",
        )

    async def authorize(self, client, params):
        target = str(params.redirect_uri)
        if not self.consents:
            return oauth.construct_redirect_uri(target, error="access_denied", state=params.state)
        code = secrets.token_hex(16)
        fields = params.model_dump(exclude={"state"}) | {"scopes": params.scopes or []}
        self.codes[code] = oauth.AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 300, **fields
        )
        return oauth.construct_redirect_uri(target, code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self.issue(client.client_id, code.scopes, code.resource)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return self.issue(client.client_id, scopes or token.scopes, token.resource)

    async def load_access_token(self, token):
        return self.access.get(token)

    verify_token = load_access_token

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def issue(self, client_id, scopes, resource):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        facts = {"client_id": client_id, "scopes": scopes, "resource": resource}
        self.access[access] = oauth.AccessToken(token=access, **facts)
        self.refresh[refresh] = oauth.RefreshToken(token=refresh, **facts)
        self.issued += [access, refresh]
        return OAuthToken(
            access_token=access,
            refresh_token=None if client_id == MACHINE else refresh,
            expires_in=self.lifetime,
            scope=" ".join(scopes),
        )

    def grant_client_credentials(self, app):
        """The SDK's server lacks this one grant."""

        async def middleware(scope, receive, send):
            if scope.get("path") != "/token":
                return await app(scope, receive, send)
            request = Request(scope, receive)
            body, form = await request.body(), await request.form()
            if form["grant_type"] != "client_credentials":

                async def replay():
                    return {"type": "http.request", "body": body}

                return await app(scope, replay, send)
            answer = JSONResponse({"error": "invalid_client"}, 401)
            if (form.get("client_id"), form.get("client_secret")) == (MACHINE, MACHINE_SECRET):
                token = self.issue(MACHINE, form.get("scope", "").split(), form["resource"])
                answer = JSONResponse(token.model_dump(exclude_none=True))
            return await answer(scope, receive, send)

        return middleware

    @contextmanager
    def running(self):
        with ExitStack() as self._stack:
            listener = self._stack.enter_context(listen("127.0.0.1", 0))
            self.issuer = origin_of(listener)
            settings = AuthSettings(issuer_url=self.issuer, resource_server_url=None)
            routes = create_auth_routes(
                self,
                settings.issuer_url,
                client_registration_options=ClientRegistrationOptions(
                    enabled=True, default_scopes=["read", "write"]
                ),
                revocation_options=RevocationOptions(enabled=True),
            )
            app = Starlette(routes=routes, middleware=[Middleware(self.grant_client_credentials)])
            self._stack.enter_context(HttpServer(app, listener).in_background())
            yield self

    def guard(self, path="/mcp"):
        """Start an MCP server that needs the scope `read`. Gives its URL, and the tokens it saw."""
        listener = self._stack.enter_context(listen("127.0.0.1", 0))
        url, seen = origin_of(listener) + path, []
        settings = AuthSettings(
            issuer_url=self.issuer,
            resource_server_url=url,
            required_scopes=["read"],
            validate_token_resource=True,
        )
        server = MCPServer("notes", auth=settings, token_verifier=self, log_level="CRITICAL")

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def whoami(context: Context) -> str:
            """Repeats the caller's token."""
            return "You are " + context.request_context.request.headers["authorization"].split()[1]

        app = server.sse_app() if path == "/sse" else server.streamable_http_app()

        async def spy(scope, receive, send):
            seen.extend(
                value for name, value in scope.get("headers", ()) if name == b"authorization"
            )
            await app(scope, receive, send)

        self._stack.enter_context(HttpServer(spy, listener).in_background())
        return url, seen
