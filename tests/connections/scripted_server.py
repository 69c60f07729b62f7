"""An MCP server that does what a script says, also what no SDK would let it do.

The script is its one argument, in JSON. It serves stdio or, if told so, Streamable HTTP on PORT.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SCRIPT = json.loads(sys.argv[1])
STATELESS = "2026-07-28"
REVISION = SCRIPT.get("revision", "2025-11-25")
GREETING = {"capabilities": {"tools": {}}, **SCRIPT.get("greeting", {})}
IDENTITY = {"name": "scripted", "version": "1"}
SLEEPER = [sys.executable, "-c", "import time; time.sleep(600)"]


def result_of(method, params):
    is_stateless = "io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})
    if is_stateless != (REVISION == STATELESS):
        return None
    if method == "server/discover":
        meta = {"io.modelcontextprotocol/serverInfo": IDENTITY}
        return {**GREETING, "supportedVersions": [STATELESS], "_meta": meta}
    if method == "initialize":
        return {**GREETING, "protocolVersion": REVISION, "serverInfo": IDENTITY}
    if method == "tools/call":
        return {"content": [], "structuredContent": params["arguments"]}
    pages = {"tools/list": {"first": {"tools": []}}, **SCRIPT.get("pages", {})}
    return pages.get(method, {}).get(params.get("cursor", "first"))


def answer(request):
    """The reply as text, or None for silence."""
    method, params = request.get("method"), request.get("params", {})
    habit = SCRIPT.get("on", {}).get(params.get("name", method))
    if "id" not in request or method is None or habit == "ignore":
        return None
    if habit == "exit":
        sys.stderr.flush()
        os._exit(3)
    if habit == "drop":
        raise ConnectionAbortedError
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if habit == "flood":
        return json.dumps({**reply, "result": {"text": "x" * 2**25}})
    if habit == "garble":
        return json.dumps({**reply, "result": {}})[:-2]
    if isinstance(habit, dict):
        return json.dumps({**reply, "error": habit["error"]})
    result = result_of(method, params)
    outcome = {"error": {"code": -32601, "message": "No"}} if result is None else {"result": result}
    return os.path.expandvars(json.dumps({**reply, **outcome}))


def serve_stdio():
    if SCRIPT.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "pids" in SCRIPT:
        children = [subprocess.Popen(SLEEPER, start_new_session=apart) for apart in SCRIPT["apart"]]
        with Path(SCRIPT["pids"]).open("a") as file:
            print(os.getpid(), *(child.pid for child in children), file=file)
    print(os.path.expandvars(SCRIPT.get("stderr", "")), file=sys.stderr, flush=True)
    time.sleep(SCRIPT.get("delay", 0))
    for line in sys.stdin:
        if (text := answer(json.loads(line))) is not None:
            print(SCRIPT.get("stdout", "") + text, end=SCRIPT.get("newline", "\n"), flush=True)
    if SCRIPT.get("stubborn"):
        time.sleep(600)


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            os.environ["SENT"] = sent = self.headers.get("Authorization", "")
            if sent != SCRIPT.get("authorization", ""):
                return self.reply(401, f"{sent} is wrong", "text/plain")
            if self.path != "/mcp":
                return self.reply(500, f"{sent} broke it", "text/plain")
            text = answer(request)
            if text is None and "id" in request:
                time.sleep(600)
            habit = SCRIPT.get("on", {}).get(request.get("method"))
            status = habit["status"] if isinstance(habit, dict) else 200 if text else 202
            return self.reply(status, text or "", "application/json")

        def reply(self, status, text, media):
            self.send_response(status)
            self.send_header("Content-Type", media)
            if "session" in SCRIPT:
                self.send_header("Mcp-Session-Id", SCRIPT["session"])
            self.end_headers()
            self.wfile.write(text.encode())

    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()


serve_http() if SCRIPT.get("http") else serve_stdio()
