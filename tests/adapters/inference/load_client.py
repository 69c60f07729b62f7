"""Writes what `vllm bench serve` writes, or misbehaves as the file `behaviour` says."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def option(name):
    return sys.argv[sys.argv.index(name) + 1]


Path("received.json").write_text(json.dumps({"argv": sys.argv, "env": dict(os.environ)}))
behaviour = Path("behaviour").read_text()
requests = int(option("--num-prompts"))
failed = {"all fail": requests, "some fail": 3}.get(behaviour, 0)
result = {"completed": requests - failed, "failed": failed, "median_ttft_ms": 12.5}
text = "[]" if behaviour == "garble" else json.dumps(result)

if behaviour == "hang":
    helper = subprocess.Popen(["sleep", "300"], start_new_session=True)
    Path("client.pid").write_text(f"{os.getpid()} {helper.pid}")
    time.sleep(300)
if behaviour == "crash":
    sys.exit("no such tokenizer")
if behaviour == "end the server":
    with suppress(ProcessLookupError):
        while True:
            os.kill(int(Path("server.pid").read_text()), signal.SIGKILL)
            time.sleep(0.05)
    time.sleep(1.5)
while behaviour == "flood":
    print("x" * 2**20)
if behaviour != "silent":
    Path(option("--result-dir"), option("--result-filename")).write_text(text)
print("done")
