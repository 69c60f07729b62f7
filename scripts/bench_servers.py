"""Times generated servers against hand-written FastAPI, Connexion and the MCP SDK's `MCPServer`.

Everything runs in this process, and CPU time is measured. Each HTTP request has a path parameter,
a query parameter and a JSON body, which the handler sends back. Requests are spread evenly over the
routes. FastAPI and Connexion run as they come, so only the generated server checks its replies.
"""

import asyncio
import importlib
import json
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import mcp
from connexion import AsyncApp
from connexion.options import SwaggerUIOptions
from connexion.resolver import Resolver
from fastapi import FastAPI
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, Field
from starlette.types import ASGIApp, Message

import stipula
from scripts.benchmark import measure, print_ratio
from stipula.documents.json_types import JsonObject

_ROUTES_CALLED = 10
_ROUNDS = 40


class Line(BaseModel):
    sku: str = Field(min_length=1)
    title: str
    quantity: int = Field(ge=1)
    price: float
    tags: list[str]


class Order(BaseModel):
    customer: str = Field(max_length=100)
    status: Literal["open", "paid"]
    lines: list[Line]


def _make_order(lines: int) -> JsonObject:
    line = {"title": "A box of nails", "quantity": 2, "price": 4.25, "tags": ["steel", "small"]}
    listed = [{"sku": f"A-{number}", **line} for number in range(lines)]
    return {"customer": "Corner Shop", "status": "open", "lines": listed}


def _make_document(routes: int) -> JsonObject:
    schemas = Order.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas = {**schemas.pop("$defs"), "Order": schemas}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Order"}}}
    parameters = [
        {"name": "number", "in": "path", "required": True, "schema": {"type": "integer"}},
        {"name": "notify", "in": "query", "schema": {"type": "boolean", "default": False}},
    ]
    paths = {}
    for route in range(routes):
        operation = {
            "operationId": f"put{route}",
            "parameters": parameters,
            "requestBody": {"required": True, "content": content},
            "responses": {"200": {"description": "The order.", "content": content}},
        }
        paths[f"/shops{route}/orders/{{number}}"] = {"put": operation}
    head = {"openapi": "3.0.3", "info": {"title": "Orders", "version": "1"}}
    return head | {"paths": paths, "components": {"schemas": schemas}}


def _generate(source: JsonObject, folder: Path, name: str) -> ModuleType:
    stipula.generate(source, folder / name, service=True)
    importlib.invalidate_caches()
    return importlib.import_module(f"{name}.service")


def _implement(module: ModuleType, method: Callable[..., object]) -> object:
    methods = dict.fromkeys(module.Service.__abstractmethods__, staticmethod(method))
    return type("Implemented", (module.Service,), methods)()


async def _put(number: int, body: Order, notify: bool = False) -> Order:
    return body


def _put_plainly(number: int, body: Order, notify: bool = False) -> Order:
    return body


def _make_fastapi(routes: int, handler: Callable[..., object]) -> ASGIApp:
    app = FastAPI()
    for route in range(routes):
        app.put(f"/shops{route}/orders/{{number}}")(handler)
    return app


def _make_connexion(document: JsonObject, handler: Callable[..., object]) -> ASGIApp:
    app = AsyncApp(__name__, swagger_ui_options=SwaggerUIOptions(swagger_ui=False))
    app.add_api(document, resolver=Resolver(lambda operation_id: handler))
    typed: ASGIApp = app
    return typed


async def _request(app: ASGIApp, path: str, body: bytes) -> bytes:
    length = str(len(body)).encode()
    scope = {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "scheme": "http",
        "method": "PUT",
        "root_path": "",
        "path": path,
        "raw_path": path.encode(),
        "query_string": b"notify=true",
        "headers": [
            (b"host", b"localhost"),
            (b"accept", b"*/*"),
            (b"content-type", b"application/json"),
            (b"content-length", length),
        ],
    }
    sent: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    async def send(message: Message) -> None:
        sent.append(message)

    await app(scope, receive, send)
    assert sent[0]["status"] == 200, sent
    return b"".join(message["body"] for message in sent[1:])


def _time_calls(runner: asyncio.Runner, count: int, *calls: Callable[[int], Awaitable[Any]]) -> Any:
    """Return the microseconds of CPU time that one of each of `calls` takes."""

    async def repeat(call: Callable[[int], Awaitable[Any]]) -> None:
        for number in range(count):
            await call(number)

    def run(call: Callable[[int], Awaitable[Any]]) -> None:
        runner.run(repeat(call))

    jobs = [partial(run, call) for call in calls]
    return [best / count * 1e6 for best in measure(*jobs, rounds=7, clock=time.process_time)]


def _bench_http(runner: asyncio.Runner, folder: Path, routes: int) -> None:
    document = _make_document(routes)
    module = _generate(document, folder, f"orders_{routes}")
    step = routes // _ROUTES_CALLED
    paths = [f"/shops{route}/orders/7" for route in range(step // 2, routes, step)]

    async def call(app: ASGIApp, body: bytes, number: int) -> bytes:
        return await _request(app, paths[number % len(paths)], body)

    for kind, handler in (("async", _put), ("plain", _put_plainly)):
        apps = [
            module.create_app(_implement(module, handler)),
            _make_fastapi(routes, handler),
            _make_connexion(document, handler),
        ]
        for lines, count in ((1, 200), (500, 10)):
            order = _make_order(lines)
            body = json.dumps(order).encode()
            for app in apps:
                assert json.loads(runner.run(call(app, body, 0))) == order
            calls = [partial(call, app, body) for app in apps]
            ours, fastapi, connexion = _time_calls(runner, count, *calls)
            label = f"{routes:,} routes, {len(body):,} B, {kind} handler"
            print_ratio(f"{label} / FastAPI", ours, fastapi, at_most=0.5, unit="us")
            print_ratio(f"{label} / Connexion", ours, connexion, at_most=0.5, unit="us")


async def _bench_tools(folder: Path) -> None:
    async def place(order: Order) -> Order:
        return order

    def place_plainly(order: Order) -> Order:
        return order

    for kind, handler in (("async", place), ("plain", place_plainly)):
        peer = MCPServer("orders")
        peer.tool("place")(handler)
        tools = [
            tool.model_dump(by_alias=True, exclude_none=True) for tool in await peer.list_tools()
        ]
        module = _generate({"tools": tools}, folder, f"tools_{kind}")
        ours = module.create_server(_implement(module, handler))
        # The client's own check of a result would be most of what is timed.
        connect = partial(mcp.Client, validate_tool_results=False)
        async with connect(ours) as our_client, connect(peer) as peer_client:
            for lines, count in ((1, 20), (500, 3)):
                order = _make_order(lines)
                best = [float("inf")] * 2
                for _ in range(_ROUNDS):
                    for index, client in enumerate((our_client, peer_client)):
                        best[index] = min(best[index], await _time_tool(client, order, count))
                label = f"tool call of {len(json.dumps(order)):,} B, {kind} handler / MCPServer"
                print_ratio(label, best[0], best[1], at_most=1, unit="us")


async def _time_tool(client: mcp.Client, order: JsonObject, count: int) -> float:
    start = time.process_time()
    for _ in range(count):
        result = await client.call_tool("place", {"order": order})
    elapsed = time.process_time() - start
    assert result.structured_content == order
    return elapsed / count * 1e6


def _bench_floor(runner: asyncio.Runner) -> None:
    """Show what no server can save while it hands its handlers pydantic models."""
    body = json.dumps(_make_order(500)).encode()
    app = _make_fastapi(1, _put)

    async def convert(number: int) -> None:
        Order.model_validate_json(body).model_dump_json()

    alone, fastapi = _time_calls(
        runner, 10, convert, lambda _: _request(app, "/shops0/orders/7", body)
    )
    print_ratio(
        f"pydantic alone on {len(body):,} B, with no server / FastAPI", alone, fastapi, unit="us"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
        sys.path.insert(0, folder)
        for routes in (10, 1000):
            _bench_http(runner, Path(folder), routes)
        _bench_floor(runner)
        runner.run(_bench_tools(Path(folder)))


if __name__ == "__main__":
    main()
