"""Times a suite of many test cases against the same calls through the bare SDK client.

Each side is a whole process: it starts the same stdio server and makes the calls one by one.
Ours also reads the suite, judges two assertions for each call and prints its report.
A server that answers at once is the worst case for us, since it hides none of our own cost.
"""

import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from scripts.benchmark import measure, print_ratio
from stipula.documents.reading import read_document

USUAL_CASES = 1_000
SDK_SERVER = """
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("adder")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def add(a: int, b: int) -> int:
    return a + b

server.run()
"""
INSTANT_SERVER = """
import json, sys

OUTPUT = {"type": "object", "required": ["result"], "properties": {"result": {"type": "integer"}}}
TOOL = {"name": "add", "inputSchema": {"type": "object"}, "outputSchema": OUTPUT}
GREETING = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "adder", "version": "1"}}

for line in sys.stdin:
    message = json.loads(line)
    match message:
        case {"method": "tools/call", "params": {"arguments": {"a": a, "b": b}}}:
            reply = {"result": {"content": [], "structuredContent": {"result": a + b}}}
        case {"method": "tools/list"}:
            reply = {"result": {"tools": [TOOL | {"annotations": {"readOnlyHint": True}}]}}
        case {"method": "initialize"}:
            reply = {"result": GREETING | {"capabilities": {"tools": {}}}}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""
SERVERS = {"SDK": SDK_SERVER, "instant": INSTANT_SERVER}
BARE_CLIENT = """
import asyncio, sys
from mcp import Client, StdioServerParameters

async def main():
    server = StdioServerParameters(command=sys.executable, args=["server.py"])
    async with Client(server) as client:
        await client.list_tools()
        for number in range(int(sys.argv[1])):
            result = await client.call_tool("add", {"a": number, "b": 1})
            assert result.structured_content == {"result": number + 1}

asyncio.run(main())
"""
CASE = """\
  - id: add-{number}
    serverId: adder
    toolName: add
    arguments: {{a: {number}, b: 1}}
    assertions:
      - {{kind: status, expected: [succeeded]}}
      - {{kind: exact, path: /structuredContent/result, expected: {total}}}
"""


def write_suite(folder: Path, count: int) -> None:
    server = {"transport": "stdio", "command": sys.executable, "arguments": ["server.py"]}
    cases = "".join(CASE.format(number=number, total=number + 1) for number in range(count))
    text = f"servers:\n  adder: {json.dumps(server)}\ntestCases:\n{cases}"
    (folder / "suite.yaml").write_text(text, encoding="utf-8")
    data = read_document(folder / "suite.yaml").data
    (folder / "suite.json").write_text(json.dumps(data), encoding="utf-8")


def compare(folder: Path, server: str, count: int) -> None:
    def python(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)

    (folder / "server.py").write_text(SERVERS[server], encoding="utf-8")
    write_suite(folder, count)
    from_yaml, from_json, bare = measure(
        lambda: python("-m", "stipula", "test", "suite.yaml"),
        lambda: python("-m", "stipula", "test", "suite.json"),
        lambda: python("-c", BARE_CLIENT, str(count)),
        rounds=3 if count == USUAL_CASES else 1,
    )
    for kind, ours in {"YAML": from_yaml, "JSON": from_json}.items():
        label = f"test, {count:,} {kind} cases, {server} server / bare SDK client"
        print_ratio(label, ours, bare, at_most=1.3 if count == USUAL_CASES else None)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for server, count in product(SERVERS, (USUAL_CASES, USUAL_CASES * 10)):
            compare(Path(name), server, count)


if __name__ == "__main__":
    main()
