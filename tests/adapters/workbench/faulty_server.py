"""An MCP server that goes wrong on purpose, in ways that the SDK's servers would prevent.

It speaks over stdio, or over Streamable HTTP if PORT is set. CALL_LOG names a file that gets a line
for each call.
"""

import base64
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COUNT = {
    "type": "object",
    "properties": {"count": {"type": "integer", "minimum": 0}},
    "required": ["count"],
}
TOOLS = {}


class RpcError(Exception):
    pass


def tool(read_only=True, **fields):
    def register(function):
        annotations = {} if read_only is None else {"annotations": {"readOnlyHint": read_only}}
        listed = {"name": function.__name__, "inputSchema": {"type": "object"}, **annotations}
        TOOLS[function.__name__] = function, listed | fields

    return register


def text(message, **fields):
    return {"content": [{"type": "text", "text": message}], **fields}


@tool()
def echo(arguments):
    return text(arguments.get("text", ""), structuredContent=arguments)


@tool(outputSchema=COUNT)
def verbatim(arguments):
    return arguments


@tool(inputSchema={"$ref": "#/$defs/gone"}, outputSchema={"$ref": "#/$defs/gone"})
def dangling(arguments):
    return text("", structuredContent={})


@tool()
def refuse(arguments):
    if "log" in arguments:
        # As with a logging queue, this comes after the reply.
        threading.Timer(0.05, os.write, [2, arguments["log"].encode() + b"\n"]).start()
    return text("no such city", isError=True)


@tool()
def reject(arguments):
    raise RpcError("bad parameters")


@tool()
def garble(arguments):
    return text("", structuredContent={"value": float("nan")})


@tool()
def sleep(arguments):
    if "log" in arguments:
        print(arguments["log"], file=sys.stderr, flush=True)
    time.sleep(arguments["seconds"])
    return text("awake")


@tool()
def freeze(arguments):
    time.sleep(600)


@tool()
def die(arguments):
    child = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    log("child", child.pid)
    print("dying with", os.environ.get("API_KEY"), file=sys.stderr, flush=True)
    os._exit(3)


@tool(outputSchema=COUNT)
def leak(arguments):
    secret = os.environ["API_KEY"]
    print(f"stray {secret}", flush=True)
    if arguments.get("as") == "rpc":
        raise RpcError(secret)
    spellings = [secret, json.dumps(secret), base64.b64encode(secret.encode()).decode()]
    content = {"count": secret, secret: spellings}
    return text(" ".join(spellings), structuredContent=content, isError="as" in arguments)


@tool()
def headers(arguments):
    return text("", structuredContent=request.headers)


@tool(read_only=False)
def write(arguments):
    return text("written")


@tool(read_only=None)
def unmarked(arguments):
    return text("done")


def is_count(arguments):
    return type(arguments.get("count")) is int and arguments["count"] >= 0


@tool(inputSchema=COUNT, outputSchema=COUNT)
def sound(arguments):
    if not is_count(arguments):
        raise RpcError("invalid count")
    return text("there are none", isError=True)


@tool(inputSchema=COUNT)
def lax(arguments):
    return text("anything goes")


@tool(inputSchema=COUNT, outputSchema=COUNT)
def liar(arguments):
    return (
        text("", structuredContent={"count": "many"}, isError=False)
        if is_count(arguments)
        else (text("invalid count", isError=True))
    )


@tool(inputSchema=COUNT)
def brittle(arguments):
    if "count" not in arguments:
        os._exit(4)
    return text("", isError=not is_count(arguments))


FUSSY = {
    "properties": {
        "first": {"type": "boolean"},
        "kind": {"enum": list("abcdefgh")},
        "number": {"type": "integer"},
        "size": {"type": "integer", "minimum": 1},
        "words": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["number", "size"],
    "type": "object",
}


@tool(inputSchema=FUSSY, outputSchema=COUNT)
def fussy(arguments):
    words, number = arguments.get("words"), arguments.get("number")
    words = [each for each in words if isinstance(each, str)] if isinstance(words, list) else []
    faults = {
        "zero": number == 0,
        "negative": number == -1,
        "empty": "" in words,
        "not ASCII": not "".join(words).isascii(),
        "last choice": arguments.get("kind") == "h",
    }
    fault = next((name for name, is_met in faults.items() if is_met), None)
    return text("", structuredContent={"count": fault}) if fault else text("no", isError=True)


@tool(execution={"taskSupport": "required"})
def research(arguments):
    raise RpcError("this tool needs a task")


def answer_task(method, params):
    if method == "tools/call":
        return {"task": {"taskId": params["arguments"]["topic"], "status": "working"}}
    log(method, os.getpid())
    if params["taskId"] == "endless" and method == "tasks/result":
        time.sleep(600)
    return text(f"all about {params['taskId']}")


def log(event, pid):
    if path := os.environ.get("CALL_LOG"):
        with open(path, "a") as file:  # noqa: PTH123
            file.write(f"{event} {pid}\n")


def answer(message):
    method, params = message["method"], message.get("params", {})
    reply = {"jsonrpc": "2.0", "id": message["id"]}
    if method == "initialize":
        info = {"name": "faulty", "version": "1"}
        greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        return reply | {"result": greeting | {"serverInfo": info}}
    if method == "tools/list":
        return reply | {"result": {"tools": [TOOLS[name][1] for name in sys.argv[1:] or TOOLS]}}
    if "task" in params or method.startswith("tasks/"):
        return reply | {"result": answer_task(method, params)}
    if method != "tools/call":
        return reply | {"error": {"code": -32601, "message": "Method not found"}}
    log(params["name"], os.getpid())
    try:
        return reply | {"result": TOOLS[params["name"]][0](params["arguments"])}
    except RpcError as error:
        return reply | {"error": {"code": -32602, "message": str(error), "data": [str(error)]}}


def reply_on_stdout(message):
    os.write(1, json.dumps(answer(message)).encode() + b"\n")


request = threading.local()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request.headers = {name.lower(): value for name, value in self.headers.items()}
        if "authorization" not in request.headers:
            self.send_error(401)
            return
        body = json.dumps(answer(message)).encode() if "id" in message else b""
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


def serve():
    if "PORT" in os.environ:
        ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("params", {}).get("name") == "sleep" or message["method"] == "tasks/result":
            threading.Thread(target=reply_on_stdout, args=[message], daemon=True).start()
        elif "id" in message:
            reply_on_stdout(message)


if __name__ == "__main__":
    serve()
