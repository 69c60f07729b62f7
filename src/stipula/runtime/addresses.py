"""Hosts and ports, as people type them."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from stipula.errors import StipulaError

DEFAULT_HOST = "127.0.0.1"


def is_loopback(host: str) -> bool:
    """Judged by spelling alone: what another name resolves to can change."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_address(address: str) -> tuple[str, int]:
    """The host and port of `PORT`, `HOST:PORT` or `http://HOST:PORT/mcp`."""
    spelled = address.removeprefix("http://").removesuffix("/").removesuffix("/mcp")
    try:
        parts = urlsplit(f"//{spelled}" if ":" in spelled else f"//:{spelled}")
        if parts.port is not None and not parts.path:
            return parts.hostname or DEFAULT_HOST, parts.port
    except ValueError:
        pass
    raise StipulaError(f"{address!r} is no address: give PORT or HOST:PORT, as in 127.0.0.1:8000")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise StipulaError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # asyncio sets this only on sockets that name their protocol. Without it, replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def origin_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
