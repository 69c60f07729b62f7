"""Finds the TCP ports on which a process listens, and the clients that have connected to them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_LISTEN = "0A"


@dataclass(frozen=True)
class Sockets:
    is_listening: bool
    clients: frozenset[str]
    """The address and port of each client. They are compared between readings, and never saved."""


class _Socket(NamedTuple):
    local: str
    remote: str
    state: str
    inode: str


def read_sockets(process_folder: Path) -> Sockets:
    """Look at the sockets of a process. Raise OSError if they are closed to this user.

    psutil lists only sockets that are still open. Most requests are shorter than the time between
    two readings, and show only as the closed connections that the kernel remembers for a minute.
    """
    open_files = _list_open_files(process_folder)
    table = _read_table(process_folder)
    ports = set()
    for socket in table:
        if socket.state == _LISTEN and f"socket:[{socket.inode}]" in open_files:
            ports.add(_get_port(socket.local))

    clients = set()
    for socket in table:
        if socket.state == _LISTEN:
            continue
        is_within_host = _get_host(socket.local) == _get_host(socket.remote)
        if _get_port(socket.local) in ports:
            clients.add(socket.remote)
        elif is_within_host and _get_port(socket.remote) in ports:
            # Only the side that closed first is remembered, and that may be the client.
            clients.add(socket.local)
    return Sockets(bool(ports), frozenset(clients))


def _list_open_files(process_folder: Path) -> set[str]:
    names = set()
    for descriptor in (process_folder / "fd").iterdir():
        with suppress(FileNotFoundError):  # It was closed in the meantime.
            names.add(str(descriptor.readlink()))
    return names


def _read_table(process_folder: Path) -> list[_Socket]:
    """Read the sockets of the process's own network, which may be that of a container."""
    table = []
    for name in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):  # IPv6 may be turned off.
            rows = (process_folder / "net" / name).read_text("ascii").splitlines()[1:]
            for row in rows:
                fields = row.split()
                table.append(_Socket(fields[1], fields[2], fields[3], fields[9]))
    return table


def _get_host(endpoint: str) -> str:
    return endpoint.partition(":")[0]


def _get_port(endpoint: str) -> str:
    return endpoint.partition(":")[2]
