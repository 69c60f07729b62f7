"""`stipula mock` stands in for a contract's server."""

import gc
import signal
from pathlib import Path

import click

from stipula.cli._amendments import amendment_options
from stipula.cli._options import CallsCommand, calls_option

_DEFAULT_ADDRESS = "127.0.0.1:8000"


@click.command(cls=CallsCommand)
@click.argument("source", type=click.Path(path_type=Path))
@calls_option
@click.option(
    "--http",
    "address",
    metavar="[ADDRESS]",
    is_flag=False,
    flag_value=_DEFAULT_ADDRESS,
    help=f"Serve at [HOST:]PORT, by default {_DEFAULT_ADDRESS}. Port 0 takes a free one.",
)
@click.option(
    "--stateful",
    is_flag=True,
    help="Keep what clients create, so that they can list, read, change and delete it.",
)
@click.option(
    "--cors",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let web pages of this origin call the mock, as those on loopback can. * allows any.",
)
@amendment_options
def command(
    source: Path,
    calls: tuple[Path, ...],
    address: str | None,
    stateful: bool,
    origins: tuple[str, ...],
    overlays: tuple[Path, ...],
    pins: dict[str, Path],
) -> None:
    """Serve a contract without its server.

    Invalid calls are refused. Others are answered from the recordings, or else from the contract's
    examples, or else with a valid value. A tool list is served over MCP, by default on stdio, and
    any other contract over HTTP.
    """
    from stipula.calls.mock.replay import open_replay
    from stipula.calls.mock.serving import (
        MockOptions,
        check_options,
        is_mcp,
        make_http_server,
        serve_stdio,
        url_of,
    )
    from stipula.runtime.addresses import listen, parse_address
    from stipula.sources.loading import load

    replay = open_replay(load(source, overlays=overlays, pins=pins), calls)
    options = MockOptions(stateful, origins)
    check_options(replay.contract, options)
    if replay.skipped_lines:
        click.echo(f"warning: {replay.skipped_lines} recorded lines could not be read", err=True)

    # Unwinding after Ctrl-C would hang on the thread that reads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if is_mcp(replay.contract) and address is None:
        serve_stdio(replay)
        return
    with listen(*parse_address(address or _DEFAULT_ADDRESS)) as listener:
        server = make_http_server(replay, listener, options)
        # The contract lives as long as the process, and each scan of it would stall a request.
        gc.freeze()
        click.echo(f"Serving on {url_of(replay, listener)}", err=True)
        server.run()
