"""A user's own server. As a program, it runs beside the generated `toy_models`."""

import sys
from pathlib import Path

import anyio

from stipula.adapters.serve import Recovery, ToolError, ToolServer, Toolset
from stipula.errors import MissingExtraError

FAILURES = {
    "busy": ToolError("BUSY", "Not now.", recovery=Recovery.retry(50)),
    "extra": MissingExtraError("Fitting", "fit"),
    "bug": KeyError("hunter2"),
    "exit": SystemExit(2),
}


def add(arguments, call):
    for done in (1, 1, 0, 2):
        call.progress(done, 2, f"step {done}")
    return {"totalSum": arguments.first_term + (arguments.second_term or 0)}


def wait(arguments, call):
    call.progress(0)
    try:
        call.sleep(120)
    finally:
        Path(arguments.marker).write_text(str(call.cancelled))


async def wait_async(arguments, call):
    call.progress(0)
    try:
        await anyio.sleep(120)
    except anyio.get_cancelled_exc_class():
        Path(arguments.marker).write_text("True")
        raise


def fail(arguments, call):
    raise FAILURES[arguments.how]


HANDLERS = {"add": add, "wait": wait, "wait_async": wait_async, "fail": fail}

if __name__ == "__main__":
    sys.path.insert(0, ".")
    import toy_models

    server = ToolServer("toy", Toolset(toy_models, HANDLERS))
    if "--http" in sys.argv:
        server.run_http(sys.argv[-1])
    else:
        server.run_stdio()
