"""`stipula serve`."""

import os
from pathlib import Path

import click


@click.command()
@click.option(
    "--http",
    "address",
    metavar="ADDRESS",
    help="Serve Streamable HTTP at [HOST:]PORT. Beyond loopback, set STIPULA_TOKEN.",
)
def command(address: str | None) -> None:
    """Serve the built-in tools over MCP, by default on stdio."""
    from stipula.adapters import builtin

    server = builtin.server(Path.cwd())
    if address is None:
        server.run_stdio()
    else:
        server.run_http(address, os.environ.get("STIPULA_TOKEN"))
