"""`stipula serve` offers the built-in tools over MCP."""

import os
from pathlib import Path

import click


@click.command()
@click.option(
    "--http",
    "address",
    metavar="[ADDRESS]",
    is_flag=False,
    flag_value="127.0.0.1:8000",
    help="Serve Streamable HTTP at [HOST:]PORT, by default 127.0.0.1:8000. "
    "The bearer token is STIPULA_TOKEN; on loopback, one is made if that is not set.",
)
def command(address: str | None) -> None:
    """Serve the built-in tools over MCP, by default on stdio."""
    from stipula.adapters import builtin

    server = builtin.server(Path.cwd())
    if address is None:
        server.run_stdio()
    else:
        server.run_http(address, os.environ.get("STIPULA_TOKEN"))
