"""`stipula record` writes down the calls between a client and a server."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stipula.cli._amendments import amendment_options, refuse_amendments
from stipula.cli._server import ServerCommand, print_warning, server_command

if TYPE_CHECKING:
    from stipula.calls.recorder.call_log import CallLog


@click.command(cls=ServerCommand)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The recording to append to.",
)
@click.option("--url", metavar="URL", help="An MCP server or an API over HTTP.")
@click.option(
    "--http",
    "address",
    metavar="ADDRESS",
    help="With --url: the [HOST:]PORT that clients connect to.  [default: a free port on loopback]",
)
@click.option(
    "--contract",
    "sources",
    metavar="SOURCE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Mask what this contract marks as secret. Repeatable.  [default: the project's contracts]",
)
@amendment_options
def command(
    output: Path,
    url: str | None,
    address: str | None,
    sources: tuple[Path, ...],
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Stand between a client and a server, and write down each call.

    Name the server by a command after --, and give the client this whole command line in its
    place. Or name it by --url, and give the client the URL that is printed.
    """
    from stipula.project.recording import open_call_log
    from stipula.sources.loading import load

    words = server_command()
    if bool(words) == bool(url):
        raise click.UsageError("name one server: a command after -- or --url")
    if address and not url:
        raise click.UsageError("--http goes with --url")
    if url and not url.lower().startswith(("http://", "https://")):
        raise click.UsageError("--url starts with http:// or https://")
    if not sources:
        refuse_amendments(overlays, pins)
    contracts = [load(source, overlays=overlays, pins=pins) for source in sources]
    log = open_call_log(output, contracts, words, print_warning)
    if url:
        _run_proxy(url, address or "0", log)
    else:
        _wrap_command(words, log)


def _wrap_command(words: list[str], log: "CallLog") -> None:
    """Run a stdio server behind the recorder, and then end in the same way as it did."""
    from stipula.calls.recorder.stdio import record_stdio
    from stipula.processes.command import Command

    status = record_stdio(Command(words, os.environ), log)
    if status < 0:  # A signal ended the server, and the client should see the same of us.
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


def _run_proxy(url: str, address: str, log: "CallLog") -> None:
    """Record the calls to `url` that clients send to `address`, until Ctrl-C or SIGTERM."""
    import asyncio
    from contextlib import suppress
    from urllib.parse import urlsplit

    from stipula.calls.recorder.proxy import serve_proxy
    from stipula.runtime.addresses import listen, origin_of, parse_address

    try:
        parts = urlsplit(url)
        is_usable = parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:  # It is not shown, since it may hold a key.
        raise click.UsageError("--url needs a host, and a port that is a number")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listen(*parse_address(address)) as listener, suppress(KeyboardInterrupt):
        click.echo(f"Recording on {origin_of(listener)}{parts.path}", err=True)
        if parts.query or parts.username:
            click.echo("Clients must send the URL's query and login themselves.", err=True)
        asyncio.run(serve_proxy(listener, url, log))
    log.close()
