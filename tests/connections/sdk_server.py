"""A server made with the official SDK. Run as a script, it serves Streamable HTTP on PORT.

At /bare is another, which declares resources and has no method for templates.
"""

import os
from contextlib import asynccontextmanager
from typing import Annotated

import uvicorn
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from mcp_types import ListResourcesResult, Resource
from pydantic import Field
from starlette.applications import Starlette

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


async def list_resources(context, params):
    return ListResourcesResult(resources=[Resource(uri="stock://all", name="all")])


if __name__ == "__main__":
    bare = Server("bare", on_list_resources=list_resources)
    apps = [server.streamable_http_app(), bare.streamable_http_app(streamable_http_path="/bare")]

    @asynccontextmanager
    async def lifespan(_):
        async with server.session_manager.run(), bare.session_manager.run():
            yield

    routes = [route for app in apps for route in app.routes]
    uvicorn.run(Starlette(routes=routes, lifespan=lifespan), port=int(os.environ["PORT"]))
