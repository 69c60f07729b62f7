"""A server made with the official SDK. Run as a script, it serves Streamable HTTP on PORT."""

import os
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

server = MCPServer("stock", instructions="Counts stock.")


@server.tool()
def count(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> int:
    """Counts the letters of a region."""
    return len(region)


@server.prompt()
def restock(sku: str) -> str:
    return f"Order more of {sku}."


@server.resource("stock://{sku}")
def level(sku: str) -> str:
    return sku


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(os.environ["PORT"]))
