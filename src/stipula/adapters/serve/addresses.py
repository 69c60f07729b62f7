"""Hosts and ports, as people type them."""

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
