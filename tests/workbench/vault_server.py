"""A tool that takes secrets, repeats them, and issues another."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations
from pydantic import Field

Secret = Annotated[str, Field(json_schema_extra={"writeOnly": True})]

server = MCPServer("vault")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def unlock(door: str, phrase: Secret, digits: Secret) -> dict[str, str]:
    if door != "front":
        raise ToolError(f"{phrase} does not open {door}")
    return {"said": phrase, "length": str(len(phrase + digits)), "access_token": "issued-Zq81-abcd"}


server.run()
