"""The official client, on a real server process."""

import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

from mcp import Client, StdioServerParameters

SERVE = (sys.executable, "-m", "stipula", "serve")


@contextmanager
def http_server(cwd, env=None, command=SERVE):
    """Gives the process and its URL."""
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
            yield process, line.split()[-1]
        finally:
            process.terminate()


@asynccontextmanager
async def connect(transport, cwd, env=None, command=SERVE, mode="auto"):
    if transport == "stdio":
        program, *arguments = map(str, command)
        parameters = StdioServerParameters(command=program, args=arguments, cwd=cwd, env=env)
        async with Client(parameters, mode=mode) as client:
            yield client
    else:
        with http_server(cwd, env, command) as (_, url):
            async with Client(url, mode=mode) as client:
                yield client
