"""Times the import of large generated packages, and runs mypy and pyright on them."""

import compileall
import json
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import stipula
from scripts.benchmark import measure, print_ratio, recursive_union, shared_data
from scripts.npm_peers import github_description, installed
from scripts.openapi_agreement import rows_of
from stipula.documents.json_types import JsonObject

_CLASSES = 1_000


def _make_links(number: int) -> JsonObject:
    """Give a class a neighbour and the union of all, so that every class reaches the others."""
    return {"next": {"$ref": f"#/$defs/Node{number ^ 1}"}, "child": {"$ref": "#/$defs/AnyNode"}}


def _time_code(folder: Path, code: str) -> float:
    """Time code in a new process, from bytecode, with every library that it imports."""
    timed = f"import time; start = time.perf_counter(); {code}; print(time.perf_counter() - start)"
    command = [sys.executable, "-c", timed]
    return min(float(subprocess.check_output(command, cwd=folder)) for _ in range(3))


def _type_errors(folder: Path, package: str) -> tuple[int, int]:
    def output(*command: str | Path) -> str:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout

    mypy = output(sys.executable, "-m", "mypy", "--strict", package)
    assert "Success" in mypy or ": error:" in mypy, mypy
    program = installed("pyright@1.1.414") / "index.js"
    pyright = output("node", program, "--outputjson", "--pythonpath", sys.executable, package)
    return mypy.count(": error:"), json.loads(pyright)["summary"]["errorCount"]


def _bench_generating(folder: Path, document: Path) -> None:
    """Time generating against loading, which every command does and so is a fair yardstick."""
    outputs = (folder / f"fresh{number}" for number in count())
    generating, loading = measure(
        lambda: stipula.generate(document, next(outputs)),
        lambda: stipula.load(document),
        rounds=3,
        clock=time.process_time,
    )
    print_ratio("generate GitHub's models / load its description", generating, loading, at_most=5)


def main() -> None:
    twilio = (row["new"] for row in rows_of(shared_data() / "openapi" / "twilio.jsonl.xz"))
    documents = {
        "twilio": max(twilio, key=lambda document: len(json.dumps(document))),
        "github": github_description("24.0.0"),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _bench_generating(folder, github_description("24.0.0"))
        stipula.generate(recursive_union(_CLASSES, _make_links), folder / "circle")
        compileall.compile_dir(folder / "circle", quiet=1)
        taken = _time_code(folder, "import circle")
        print_ratio(f"import {_CLASSES:,} recursive classes / a second", taken, 1)
        use = "import circle; circle.Node0(kind='kind0', child={'kind': 'kind999'})"
        print_ratio("  and validate a value that may hold any of them", _time_code(folder, use), 1)
        for package, document in documents.items():
            start = time.perf_counter()
            stipula.generate(document, folder / package, types="native", client=True)
            generating = time.perf_counter() - start
            compileall.compile_dir(folder / package, quiet=1)
            taken = _time_code(folder, f"import {package}.client")
            print_ratio(f"import {package}'s client and models / a second", taken, 1, at_most=1)
            mypy, pyright = _type_errors(folder, package)
            print(f"  generated in {generating:.0f} s; errors: mypy {mypy}, pyright {pyright}")


if __name__ == "__main__":
    main()
