"""A server on the official SDK, with the kinds of input that a form must cope with."""

import base64
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import BlobResourceContents, EmbeddedResource, ResourceLink, ToolAnnotations
from pydantic import BaseModel, Field

HTML = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b>'
READ_ONLY = ToolAnnotations(read_only_hint=True)
PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"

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


@server.tool(annotations=READ_ONLY)
def label(text: str = "unnamed", tags: list[str] = ["new"]) -> dict[str, Any]:  # noqa: B006
    """Has defaults that differ from the empty values."""
    return {"text": text, "tags": tags}


@server.tool(annotations=READ_ONLY)
def log_in(
    password: Annotated[str, Field(json_schema_extra={"writeOnly": True})],
) -> dict[str, str]:
    return {"access_token": f"issued-{len(password)}-Zq81abcd"}


class Address(BaseModel):
    city: str


def ask_for_address() -> Elicit[Address]:
    return Elicit("Where to?", Address)


@server.tool(annotations=READ_ONLY)
def ship(address: Annotated[Address, Resolve(ask_for_address)]) -> str:
    return f"Shipped to {address.city}"


@server.tool(annotations=READ_ONLY)
async def boom(context: Context) -> str:
    await context.warning("The shelf is loose")
    raise RuntimeError("the shelf fell down")


@server.tool(annotations=READ_ONLY)
async def grow(name: str, context: Context) -> str:
    server.add_tool(lambda: "new", name=name)
    await context.notify_tools_changed()
    return "Grown."


@server.tool(annotations=READ_ONLY, structured_output=False)
def show() -> list[Any]:
    picture = BlobResourceContents(uri="shop://logo", mime_type="image/gif", blob=PIXEL)
    return [EmbeddedResource(resource=picture), ResourceLink(name="tea", uri="shop://items/tea")]


@server.resource("shop://logo", mime_type="image/gif")
def logo() -> bytes:
    return base64.b64decode(PIXEL)


@server.resource("shop://items/{sku}")
def item(sku: str) -> str:
    return f"All about {sku}"


@server.prompt()
def praise(sku: str) -> str:
    return f"Praise our {sku}"


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    if "PORT" in os.environ:
        server.run("streamable-http", port=int(os.environ["PORT"]))
    else:
        server.run()
