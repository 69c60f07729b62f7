"""Serves the `inproc` server that its argument names over stdio, as a child of the service."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server

from stipula.adapters.workbench.targets import import_server
from stipula.errors import StipulaError


async def serve(implementation: str) -> None:
    with redirect_stdout(sys.stderr):
        server = import_server(implementation, Path.cwd())
    if isinstance(server, MCPServer):
        return await server.run_stdio_async()
    async with stdio_server() as (incoming, outgoing):
        return await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    try:
        anyio.run(serve, sys.argv[1])
    except StipulaError as error:
        sys.exit(str(error))
