"""Reads and writes addresses as people type them, and opens sockets on them."""

import socket
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from stipula.errors import StipulaError

DEFAULT_HOST = "127.0.0.1"


class Address(NamedTuple):
    host: str
    port: int


def is_loopback(host: str) -> bool:
    """Tell whether `host` is spelled as this machine.

    No other name is resolved, because what it resolves to can change.
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_address(address: str) -> Address:
    """Read `PORT`, `HOST:PORT` or `http://HOST:PORT/mcp`."""
    authority = address.removeprefix("http://").removesuffix("/").removesuffix("/mcp")
    if ":" not in authority:
        authority = f":{authority}"
    try:
        parts = urlsplit(f"//{authority}")
        if parts.port is not None and not parts.path:
            return Address(parts.hostname or DEFAULT_HOST, parts.port)
    except ValueError:
        pass
    raise StipulaError(f"{address!r} is no address: give PORT or HOST:PORT, as in 127.0.0.1:8000")


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket. Port 0 picks a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise StipulaError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # asyncio sets this only on sockets that name their protocol. Without it, replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def authority_of(host: str, port: int) -> str:
    """Write a host and a port as they stand in a URL."""
    if ":" in host:
        return f"[{host}]:{port}"
    return f"{host}:{port}"


def origin_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{authority_of(host, port)}"
