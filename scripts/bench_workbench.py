"""A suite of many test cases, against the same calls through the bare SDK client.

Each side is a whole process: it starts the same stdio server and makes the calls one by one.
Ours also reads the suite from YAML, judges two assertions for each call and prints its report.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.benchmark import measure, print_ratio

SERVER = """
from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("adder")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def add(a: int, b: int) -> int:
    return a + b

server.run()
"""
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


def compare(folder: Path, count: int, rounds: int) -> None:
    def python(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)

    write_suite(folder, count)
    ours, bare = measure(
        lambda: python("-m", "stipula", "test", "suite.yaml"),
        lambda: python("-c", BARE_CLIENT, str(count)),
        rounds=rounds,
    )
    print_ratio(f"stipula test, {count:,} cases / bare SDK client", ours, bare, at_most=1.3)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "server.py").write_text(SERVER, encoding="utf-8")
        compare(Path(name), 1_000, rounds=3)
        compare(Path(name), 10_000, rounds=1)


if __name__ == "__main__":
    main()
