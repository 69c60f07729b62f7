"""Answers as a model server does, without a model. tests/live runs the real one."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listing = json.dumps({"data": [{"id": self.server.model}]}).encode()
        status, body = self.server.replies.get(self.path, (200, listing))
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *details):
        pass


def model_server(port, model="smol"):
    server = HTTPServer(("127.0.0.1", port), Handler)
    server.model, server.replies = model, {}
    return server


if __name__ == "__main__":
    port, model = sys.argv[1:3]
    Path("server.pid").write_text(str(os.getpid()))
    if model == "crash":
        sys.exit("out of memory")
    server = model_server(int(port), model)
    if model == "loading":
        server.replies["/health"] = (503, b"")
    server.serve_forever()
