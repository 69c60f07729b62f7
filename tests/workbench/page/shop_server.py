"""A server on the official SDK, with the kinds of input that a form must cope with."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

HTML = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'
READ_ONLY = ToolAnnotations(read_only_hint=True)

server = MCPServer(HTML, instructions=HTML)


class Card(BaseModel):
    kind: Literal["card"]
    last4: Annotated[str, Field(pattern=r"^\d{4}$")]


class Cash(BaseModel):
    kind: Literal["cash"]


class Line(BaseModel):
    sku: str
    count: Annotated[int, Field(ge=1, le=9)] = 1


@server.tool(annotations=READ_ONLY)
def quote(
    lines: list[Line],
    payment: Cash | Card,
    size: Literal["small", "large"],
    customer: int,
    is_gift: bool = False,
    note: str | None = None,
    labels: dict[str, float] | None = None,
) -> dict[str, Any]:
    """Gives back what it was asked."""
    return dict(locals())


@server.tool(annotations=READ_ONLY)
def price(sku: str) -> int:
    """Reads a price from the file of that name."""
    return int(Path(sku).read_text(encoding="utf-8"))


@server.tool(annotations=READ_ONLY)
async def wait(context: Context) -> str:
    """Reports progress, and never ends."""
    await context.report_progress(1, 2, "Halfway there")
    await anyio.sleep_forever()


@server.tool()
def restock(sku: str) -> str:
    """Changes something."""
    Path(sku).write_text("1", encoding="utf-8")
    return "Restocked."


@server.tool(title=HTML, description=HTML, annotations=READ_ONLY)
def shout(choice: Annotated[Literal[HTML, "plain"], Field(description=HTML)]) -> str:
    return choice


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    server.run("streamable-http", port=int(os.environ["PORT"]))
