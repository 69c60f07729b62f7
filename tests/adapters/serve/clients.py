"""The official client, on a real server process."""

import functools
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth

SERVE = (sys.executable, "-m", "stipula", "serve")


@contextmanager
def make_http_server(cwd, env=None, command=SERVE):
    """Gives the process, its URL and its token."""
    with subprocess.Popen(
        [*command, "--http", "0"],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving on "), line + process.stderr.read()
            token = (env or {}).get("STIPULA_TOKEN") or token_file(process).read_text()
            yield process, line.split()[-1], token
        finally:
            process.terminate()


@functools.cache
def token_file(process):
    return Path(process.stderr.readline().strip().partition("bearer token in ")[2])


@asynccontextmanager
async def connect(transport, cwd, env=None, command=SERVE, mode="auto"):
    if transport == "stdio":
        program, *arguments = map(str, command)
        parameters = StdioServerParameters(command=program, args=arguments, cwd=cwd, env=env)
        async with Client(parameters, mode=mode) as client:
            yield client
    else:
        with make_http_server(cwd, env, command) as (_, url, token):
            async with Client(url, mode=mode, auth=BearerAuth(token)) as client:
                yield client
