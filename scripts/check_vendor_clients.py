"""Generates the clients of real APIs, and has them call the mock and read the documents' examples.

Run `python -m scripts.check_vendor_clients [VENDOR or DOCUMENT]...`. It exits with 1 if a call
fails, or if the lenient client cannot read an example.
"""

import importlib
import inspect
import json
import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from scripts.vendor_documents import VENDORS
from stipula import generate
from stipula.calls.mock.replay import Replay
from stipula.calls.mock.serving import running_mock
from stipula.codegen.clients.runtime.routes import OperationRoute, RouteContent
from stipula.contract.http import Operation
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonValue
from stipula.schema.values import PlausibleValues
from stipula.serialising.sequences import is_sequence
from stipula.serialising.styles import json_text
from stipula.sources.loading import load
from stipula.wire.choosing import sample_status

_MOST_PAGES = 50


class _Example(NamedTuple):
    status: int
    media_type: str
    value: JsonValue


class Vendor:
    """The generated client of one document, with valid arguments for each of its methods."""

    def __init__(self, contract: Contract, package: str) -> None:
        self.contract = contract
        self.module: Any = importlib.import_module(f"{package}.client")
        self.routes: Mapping[str, OperationRoute] = self.module.Client._routes
        self.counts: Counter[str] = Counter()
        self._values = PlausibleValues()

    def connect(self, url: str, **options: Any) -> Any:
        """Make a client that has every credential, and sends every operation to `url`."""
        for name, parameter in inspect.signature(self.module.Client).parameters.items():
            if parameter.annotation.startswith("tuple"):
                options[name] = ("user", "password")
            elif parameter.annotation.startswith("Secret"):
                options[name] = "key"
        servers = {route["server"]["url"]: url for route in self.routes.values()}
        return self.module.Client(url, servers=servers, retries=0, trust_env=False, **options)

    def operation_of(self, name: str) -> Operation:
        operation = self.contract.subjects[self.routes[name]["subject"]]
        assert isinstance(operation, Operation)
        return operation

    def list_methods(self, name: str) -> list[str]:
        names = [name, f"{name}_stream", f"{name}_pages"]
        return [x for x in names if x == name or (x not in self.routes and self._has_method(x))]

    def build_arguments(self, name: str) -> dict[str, Any]:
        """Give the required parameters, and a body with its required parts."""
        operation = self.operation_of(name)
        keywords = self._find_keywords(name)
        arguments: dict[str, Any] = {}
        for parameter in operation.parameters.values():
            if parameter.required:
                schema = parameter.side.readable_schema
                value = self._values.build(schema, name=parameter.name, optional=False)
                arguments[keywords[parameter.side.name]] = value
        body = self.routes[name]["body"]
        if body is None:
            return arguments

        value = self._build_body(operation, body["contents"][0])
        if "fields" not in keywords:
            return arguments | {keywords["body"]: value}
        return arguments | {keywords["fields"].get(key, key): x for key, x in value.items()}

    def _has_method(self, name: str) -> bool:
        return hasattr(self.module.Client, name)

    def _build_body(self, operation: Operation, content: RouteContent) -> Any:
        if content["form"] == "bytes":
            return b"content"
        side = operation.sides[f"body {content['media_type']}"]
        value: Any = self._values.build(side.readable_schema, optional=False)
        for name in content["files"]:
            if isinstance(value.get(name), str):
                value[name] = b"content"
        return value

    def _find_keywords(self, name: str) -> dict[str, Any]:
        """Learn which keyword fills each part, by passing every keyword its own name."""
        method = getattr(self.module.Client, name)
        parameters = inspect.signature(method).parameters.values()
        names = {each.name: each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
        spy = _Spy()
        method(spy, **names)
        return spy.values


class _Spy:
    """Stands in for a client, and keeps the values that a method hands to the runtime."""

    def _call(self, name: str, values: dict[str, Any]) -> None:
        self.values = values

    _stream = _call


def _read_all(result: Any) -> None:
    """Go to the end of a stream or of a list's pages."""
    if type(result).__name__ == "Pages":
        if len(list(islice(result, _MOST_PAGES))) == _MOST_PAGES:
            raise RuntimeError("the pages do not end")
    elif isinstance(result, Iterator) and not list(result):
        raise RuntimeError("the stream has no items")


def attempt(vendor: Vendor, kind: str, label: str, job: Callable[[], object]) -> None:
    vendor.counts[kind] += 1
    try:
        job()
    except Exception as error:  # Any failure at all is what this script reports.
        vendor.counts["failures"] += 1
        print(f"  {label}: {type(error).__name__}: {' '.join(str(error).split())[:300]}")


def _call_all(vendor: Vendor) -> None:
    def call(name: str, method: str) -> None:
        try:
            _read_all(getattr(client, method)(**vendor.build_arguments(name)))
        except vendor.module.ApiError as error:
            # An operation that is gone lists nothing but the status that says so.
            if list(vendor.operation_of(name).responses) != [str(error.status)]:
                raise

    with running_mock(Replay(vendor.contract, [])) as url, vendor.connect(url) as client:
        for name in vendor.routes:
            for method in vendor.list_methods(name):
                attempt(vendor, "calls", method, partial(call, name, method))


def _list_examples(operation: Operation) -> Iterator[_Example]:
    for key, response in operation.responses.items():
        for media_type, content in response.content.items():
            for value in content.examples:
                yield _Example(sample_status(operation, key), media_type, value)

    # OpenAI keeps its examples in an extension, as text.
    shown = operation.metadata.get("x-oaiMeta", {}).get("examples", [])
    if isinstance(shown, dict):
        shown = [shown]
    status = sample_status(operation, min(operation.responses, default="200"))
    for example in shown:
        with suppress(KeyError, TypeError, ValueError):
            yield _Example(status, "application/json", json.loads(example["response"]))


def _read_examples(vendor: Vendor) -> None:
    answers: list[httpx2.Response] = []
    transport = httpx2.MockTransport(lambda request: answers.pop())
    strict = vendor.connect("http://localhost", transport=transport)
    lenient = strict.with_options(lenient=True)

    def read(client: Any, name: str, example: _Example) -> None:
        text = example.value
        if "json" in example.media_type or not isinstance(text, str):
            text = json_text(text)
        headers = {"Content-Type": example.media_type}
        answers[:] = [httpx2.Response(example.status, headers=headers, text=text)]
        method = getattr(client, name)
        if is_sequence(example.media_type):
            method = getattr(client, f"{name}_stream", method)
        try:
            result = method(**vendor.build_arguments(name))
        except vendor.module.UnexpectedResponseError:
            raise
        except vendor.module.ApiError:
            return  # This is how the example of an error is read.
        if isinstance(result, Iterator):
            list(result)

    for name in vendor.routes:
        for example in _list_examples(vendor.operation_of(name)):
            attempt(vendor, "examples", name, partial(read, lenient, name, example))
            try:
                read(strict, name, example)
            except (vendor.module.ApiError, ValueError):
                vendor.counts["refused strictly"] += 1


def check_document(path: Path, package: Path) -> bool:
    contract = load(path)
    generate(contract, package, client=True)
    vendor = Vendor(contract, package.name)
    _call_all(vendor)
    _read_examples(vendor)

    counts = vendor.counts
    operations = [each for each in contract.subjects.values() if each.kind.name == "operation"]
    print(
        f"{path.name}: {len(vendor.routes)} of {len(operations)} operations have methods; "
        f"{counts['calls']} calls; {counts['examples']} examples, of which the default client "
        f"refuses {counts['refused strictly']}; {counts['failures']} failures"
    )
    return not counts["failures"] and len(vendor.routes) == len(operations)


def main(names: list[str]) -> int:
    logging.getLogger("stipula.client").setLevel(logging.ERROR)
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        for number, name in enumerate(names or VENDORS):
            path = Path(name)
            if name in VENDORS:
                path = VENDORS[name]()
            passed.append(check_document(path, Path(folder, f"vendor_{number}")))
            importlib.invalidate_caches()
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
