"""How loading grows with a source, and a whole `stipula diff` of a usual document."""

import gc
import json
import lzma
import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from scripts.benchmark import measure, print_ratio, shared_data
from stipula import load
from stipula.documents.json_types import JsonObject

_USUAL_PAIR = "twilio_messaging_v1 2.3.0 to 2.3.1"


def _repeat_tools(listing: JsonObject, times: int) -> JsonObject:
    tools = []
    for number in range(times):
        tools += [tool | {"name": f"{tool['name']}{number}"} for tool in listing["tools"]]
    return {"tools": tools}


def _cross_linked(count: int) -> JsonObject:
    """Make a document in which each schema refers to three others, drawn at random."""
    draw = random.Random(1).randrange
    schemas = {}
    for number in range(count):
        links = {name: {"$ref": f"#/components/schemas/S{draw(count)}"} for name in "abc"}
        schemas[f"S{number}"] = {"type": "object", "properties": links}
    return {"openapi": "3.1.0", "components": {"schemas": schemas}}


def _print_growth(label: str, small: JsonObject, large: JsonObject) -> None:
    jobs = partial(load, small), partial(load, large)
    once, tenfold = measure(*jobs, clock=time.process_time)
    print_ratio(f"Loading ten times the {label}", tenfold, once, at_most=11)
    gc.disable()
    once, tenfold = measure(*jobs, clock=time.process_time)
    gc.enable()
    print_ratio("  with no garbage collection, nearly as the command runs it", tenfold, once)


def _write_usual_pair(folder: Path) -> list[Path]:
    with lzma.open(shared_data() / "openapi" / "twilio.jsonl.xz") as lines:
        pair = next(row for row in map(json.loads, lines) if row["id"] == _USUAL_PAIR)
    paths = [folder / "old.json", folder / "new.json"]
    for path in paths:
        path.write_text(json.dumps(pair[path.stem], indent=2), encoding="utf-8")
    return paths


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True)
    assert done.stdout and done.returncode in (0, 1), command


def _print_usual_diff() -> None:
    if not shutil.which("oasdiff"):  # its makers publish it in no registry
        print("skipped: a usual document against oasdiff, which is not on PATH")
        return
    with tempfile.TemporaryDirectory() as folder:
        files = _write_usual_pair(Path(folder))
        ours, peer = measure(
            partial(_run, sys.executable, "-m", "stipula", "diff", *files),
            partial(_run, "oasdiff", "breaking", *files),
            rounds=15,
        )
    print_ratio("Twilio messaging, whole processes / oasdiff", ours, peer, at_most=1.5)


def main() -> None:
    _print_growth("cross-linked schemas", _cross_linked(500), _cross_linked(5000))
    listing = json.loads((shared_data() / "servers" / "flameox" / "0.1.15.json").read_bytes())
    _print_growth("tools", _repeat_tools(listing, 1), _repeat_tools(listing, 10))
    _print_usual_diff()


if __name__ == "__main__":
    main()
