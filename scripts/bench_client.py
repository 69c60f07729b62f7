"""Times snapshots against the SDK's own client, and lint against a bare metaschema check."""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

from scripts.benchmark import measure, print_ratio, shared_data
from stipula.documents.json_types import JsonObject

_PAGE_SIZE = 50


def serve(path: Path) -> None:
    """Serve a tool list on stdio. It costs next to nothing, so only the clients are timed."""
    tools = json.loads(path.read_bytes())
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = {"jsonrpc": "2.0", "id": request["id"], **_answer(request, tools)}
            print(json.dumps(reply), flush=True)


def _answer(request: JsonObject, tools: list[JsonObject]) -> JsonObject:
    if request["method"] == "initialize":
        greeting = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "bench", "version": "1"},
        }
        return {"result": greeting}
    if request["method"] == "tools/list":
        start = int(request.get("params", {}).get("cursor", 0))
        end = start + _PAGE_SIZE
        page: JsonObject = {"tools": tools[start:end]}
        if end < len(tools):
            page["nextCursor"] = str(end)
        return {"result": page}
    return {"error": {"code": -32601, "message": "No"}}


async def _list_with_sdk(command: tuple[str, ...]) -> str:
    from mcp import Client, StdioServerParameters

    parameters = StdioServerParameters(command=command[0], args=list(command[1:]))
    async with Client(parameters) as client:
        pages = [await client.list_tools()]
        while pages[-1].next_cursor is not None:
            pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
    tools = [tool.model_dump(by_alias=True, mode="json") for page in pages for tool in page.tools]
    return json.dumps(tools, sort_keys=True)


def _bench_snapshot(tools: list[JsonObject]) -> None:
    from stipula.connections.mcp.snapshots import snapshot
    from stipula.connections.server import Server

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tools.json")
        path.write_text(json.dumps(tools), encoding="utf-8")
        command = (sys.executable, "-m", "scripts.bench_client", str(path))
        ours, peer = measure(
            lambda: snapshot(Server(command)),
            lambda: asyncio.run(_list_with_sdk(command)),
            rounds=3,
        )
    print_ratio(f"snapshot of {len(tools):,} tools / the SDK client's list", ours, peer)


def _bench_lint(tools: list[JsonObject]) -> None:
    from jsonschema import Draft202012Validator

    from stipula.lint.linting import lint
    from stipula.sources.loading import load

    def check_schemas() -> None:
        for tool in tools:
            for field in tool.keys() & {"inputSchema", "outputSchema"}:
                Draft202012Validator.check_schema(tool[field])

    ours, peer = measure(
        lambda: lint(load(tools)), check_schemas, rounds=1, clock=time.process_time
    )
    print_ratio(f"lint of {len(tools):,} tools / jsonschema's check_schema", ours, peer)


def _copies(capture: str, count: int) -> list[JsonObject]:
    tools = json.loads((shared_data() / "servers" / capture).read_bytes())["tools"]
    return [{**tool, "name": f"{tool['name']}{n}"} for n in range(count) for tool in tools]


def main() -> None:
    for count in (1, 10):
        _bench_snapshot(_copies("flameox/0.1.15.json", count))
    for count in (1, 10):
        _bench_lint(_copies("server-filesystem/2026.8.31.json", count))
    _bench_lint(_copies("flameox/0.1.15.json", 1))


if __name__ == "__main__":
    if len(sys.argv) > 1:  # The benchmark starts this module again as its server.
        serve(Path(sys.argv[1]))
    else:
        main()
