"""Signs in to a server by OAuth, as `stipula login` does, and out again."""

import asyncio
from contextlib import suppress
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.records import new_error
from stipula.connections.oauth.saved import SavedSignIn, SignInSettings
from stipula.errors import StipulaError
from stipula.workbench.api.base import ApiMethods
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import RequestRefused, invalid
from stipula.workbench.servers import with_status
from stipula.workbench.storage import Stored
from stipula_models.workbench import Server, SignInRequest, SignInStarted


class SignInMethods(ApiMethods):
    async def inspection_sign_in(
        self, *, workspace_id: str, server_id: str, body: SignInRequest
    ) -> SignInStarted:
        server = await self.read_server(workspace_id, server_id)
        target = self.replica.policy.find_target(server.value.configuration)
        if target.url is None:
            raise invalid("serverId", "only a server at a URL can be signed in to")
        given = body.model_dump(by_alias=False)
        scopes = tuple(given.pop("scopes", ()))
        settings = SignInSettings(target.expanded_url(), scopes, **given)

        # The sign-in goes on after this request, until the user's browser has come back.
        address: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        signing_in = self.replica.background.start(self._sign_in(server, settings, address))
        either: list[asyncio.Future[Any]] = [address, signing_in]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if address.done():
            return SignInStarted(url=address.result())
        failure = signing_in.result()
        if failure:
            raise RequestRefused(502, failure, dependency=server.row.id)
        return SignInStarted()

    async def _sign_in(
        self, server: Stored[Server], settings: SignInSettings, address: asyncio.Future[str]
    ) -> str | None:
        """Sign in and connect, or else give the reason, which the server's state then shows."""
        from stipula.connections.oauth.flows import sign_in  # It loads the SDK, which is slow.

        async def hand_over(url: str) -> None:
            address.set_result(url)

        try:
            await sign_in(settings, hand_over)
        except StipulaError as error:
            await self._report_failure(server, str(error))
            return str(error)
        self.replica.connections.open(await self.end_connections(server, stay_off=False))
        return None

    async def _report_failure(self, server: Stored[Server], reason: str) -> None:
        changes = {"recent_error": new_error("authentication", "sign_in_failed", reason)}

        def write() -> None:
            current = self.storage.reread(server)
            if current.value.connection.status != "connected":  # A later try may have worked.
                self.storage.update(current, with_status(current.value, "failed", changes))

        await self.storage.write(server.row.parent, write)

    async def inspection_sign_out(self, *, workspace_id: str, server_id: str) -> None:
        from stipula.connections.oauth.flows import sign_out

        server = await self.read_server(workspace_id, server_id)
        saved = find_sign_in(server.value, self.replica.policy)
        if saved:
            await self.end_connections(server, stay_off=False)
            await sign_out(saved)


def find_sign_in(server: Server, policy: ServerPolicy) -> SavedSignIn | None:
    """Find the sign-in that this machine's user has for the server's URL."""
    endpoint = getattr(server.configuration, "endpoint", MISSING)
    if endpoint is MISSING:
        return None
    with suppress(StipulaError):  # A URL that cannot be used has no sign-in.
        saved = SavedSignIn(policy.context.expand(endpoint))
        if saved.exists():
            return saved
    return None
