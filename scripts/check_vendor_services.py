"""Generates the services of real APIs, type-checks them, and calls each of their operations.

Run `python -m scripts.check_vendor_services [VENDOR or DOCUMENT]...`. Each method returns a valid
result, and the generated client calls it. It exits with 1 if a call or a type check fails.
"""

import importlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from starlette.testclient import TestClient

from scripts.check_vendor_clients import Vendor, attempt
from scripts.npm_peers import installed
from scripts.vendor_documents import VENDORS
from stipula import generate
from stipula.schema.values import PlausibleValues
from stipula.sources.loading import load

_USUAL_VENDORS = ["twilio", "github"]


def _make_method(vendor: Vendor, module: Any, name: str) -> Callable[..., object]:
    """Make the method of an operation, which answers with its first success."""
    values = PlausibleValues()

    def build(side: str | None) -> object:
        if side is None:
            return "text"
        return values.build(vendor.operation_of(name).sides[side].readable_schema, optional=False)

    async def answer(self: object, /, **keywords: object) -> object:
        responses = vendor.routes[name]["responses"].values()
        response = next(each for each in responses if each["is_result"])
        listed = response["headers"].values()
        headers = {each["name"]: build(each["side"]) for each in listed if each["required"]}
        if not response["contents"]:
            return module.Reply(None, headers=headers)
        # Where an operation can answer whole or in a stream, its plain method expects the whole.
        content = min(response["contents"], key=lambda each: each["form"] == "sequence")
        body = build(content["side"])
        if content["form"] == "bytes":
            body = b"content"
        elif content["form"] == "sequence" and content["side"] is None:
            body = [body]
        return module.Reply(body, headers=headers)

    return answer


def _call_all(vendor: Vendor, module: Any) -> None:
    # What is not an operation's method judges credentials, and lets everybody in.
    methods: dict[str, Callable[..., object]] = dict.fromkeys(
        module.Service.__abstractmethods__, lambda self, **credentials: True
    )
    methods |= {name: _make_method(vendor, module, name) for name in vendor.routes}
    app = module.create_app(type("Answering", (module.Service,), methods)())
    transport = TestClient(app)._transport
    client = vendor.connect("http://localhost", transport=transport)

    def call(name: str) -> None:
        result = getattr(client, name)(**vendor.build_arguments(name))
        if isinstance(result, Iterator):
            list(result)

    for name in vendor.routes:
        attempt(vendor, "calls", name, partial(call, name))


def _check_types(package: Path) -> bool:
    module = str(package / "service.py")
    mypy = [sys.executable, "-m", "mypy", "--strict", module]
    pyright = ["node", str(installed("pyright@1.1.414") / "index.js")]
    pyright += ["--pythonpath", sys.executable, module]
    results = [subprocess.run(command, cwd=package.parent) for command in (mypy, pyright)]
    return all(result.returncode == 0 for result in results)


def check_document(path: Path, package: Path) -> bool:
    contract = load(path)
    generate(contract, package, client=True, service=True)
    importlib.invalidate_caches()
    vendor = Vendor(contract, package.name)
    _call_all(vendor, importlib.import_module(f"{package.name}.service"))
    print(f"{path.name}: {vendor.counts['calls']} calls; {vendor.counts['failures']} failures")
    return _check_types(package) and not vendor.counts["failures"]


def main(names: list[str]) -> int:
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        for number, name in enumerate(names or _USUAL_VENDORS):
            path = VENDORS[name]() if name in VENDORS else Path(name)
            passed.append(check_document(path, Path(folder, f"vendor_{number}")))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
