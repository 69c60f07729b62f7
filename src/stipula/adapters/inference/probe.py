"""Asks a model server whether it is healthy, and which models it offers."""

import json
from contextlib import suppress
from urllib.parse import urlsplit

import anyio
import httpx2

from stipula.adapters.serve import ToolError
from stipula_models.inference.definitions import InferenceServer

PROBE_SECONDS = 5
MAX_REPLY_BYTES = 2**20
MAX_MODELS_NAMED = 64


class NotReadyError(ToolError):
    """The server does not answer as a healthy one does. One that is starting may yet."""

    def __init__(self, server: InferenceServer, reason: str) -> None:
        super().__init__(
            "CAPABILITY_UNAVAILABLE",
            f"The server {server.name} at {server.base_url} is not ready: {reason}.",
            remediation=["Start the server, or correct its base_url."],
        )


async def fetch_models(server: InferenceServer) -> list[str]:
    """Return the server's models. Raise unless it is healthy and offers the configured one."""
    try:
        with anyio.fail_after(PROBE_SECONDS):
            listing = await _ask(server)
        models = [str(model["id"]) for model in json.loads(listing)["data"]]
    except TimeoutError as error:
        raise NotReadyError(server, f"no answer in {PROBE_SECONDS} s") from error
    except httpx2.HTTPError as error:
        raise NotReadyError(server, str(error) or "the connection broke") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise NotReadyError(server, "/v1/models gave no list of models") from error
    named = models[:MAX_MODELS_NAMED]
    if server.model not in models:
        raise ToolError(
            "CAPABILITY_UNAVAILABLE",
            f"The server {server.name} does not offer the model {server.model!r}, only {named}.",
            details={"model": server.model, "probed_model_ids": named},
            remediation=["Correct the server's model, or make the server offer it."],
        )
    return named


async def is_listening(server: InferenceServer) -> bool:
    """Try to connect. A bind would also fail on the closed sockets of the run before."""
    url = urlsplit(server.base_url)
    with suppress(OSError), anyio.fail_after(PROBE_SECONDS):
        async with await anyio.connect_tcp(url.hostname or "", url.port or 80):
            return True
    return False


async def _ask(server: InferenceServer) -> bytes:
    # Without proxies and redirects, nothing leaves loopback. The URL is plain HTTP, so
    # `verify=False` only saves loading the certificates.
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=None) as client:
        await _get(client, server, "/health")
        return await _get(client, server, "/v1/models")


async def _get(client: httpx2.AsyncClient, server: InferenceServer, path: str) -> bytes:
    body = bytearray()
    async with client.stream("GET", server.base_url + path) as response:
        if not response.is_success:
            raise NotReadyError(server, f"{path} answered {response.status_code}")
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise NotReadyError(server, f"{path} sent over {MAX_REPLY_BYTES} bytes")
    return bytes(body)
