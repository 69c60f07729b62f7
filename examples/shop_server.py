"""A small MCP server to try Stipula on."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import Field

server = MCPServer("shop")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def quote(
    sku: Annotated[str, Field(description="The article to price.")],
    quantity: Annotated[int, Field(description="How many.", ge=1, le=100)] = 1,
) -> int:
    """Price an order, in cents."""
    return 250 * quantity


if __name__ == "__main__":
    server.run()
