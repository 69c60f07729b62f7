"""Times a generated client's calls against the same calls through openapi-python-client's code."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from scripts.benchmark import measure, print_ratio
from scripts.vendor_documents import install_from_pypi
from stipula import generate
from stipula.documents.json_types import JsonObject

_URL = "http://localhost"
_TEXT = {"type": "string"}
_PET = {"$ref": "#/components/schemas/Pet"}
_REX = {"id": 7, "name": "Rex", "kind": "dog", "tags": ["old", "calm"], "owner": {"name": "Ann"}}


def _as_json(schema: JsonObject) -> JsonObject:
    return {"content": {"application/json": {"schema": schema}}}


def _operation(name: str, result: JsonObject, **fields: object) -> JsonObject:
    responses = {"200": {"description": "Done.", **_as_json(result)}}
    return {"operationId": name, "responses": responses, **fields}


PET_SHOP: JsonObject = {
    "openapi": "3.0.3",
    "info": {"title": "Peer", "version": "1"},
    "paths": {
        "/pets": {
            "get": _operation(
                "listPets",
                {"type": "array", "items": _PET},
                parameters=[{"in": "query", "name": "limit", "schema": {"type": "integer"}}],
            ),
            "post": _operation("addPet", _PET, requestBody={"required": True, **_as_json(_PET)}),
        },
        "/pets/{name}": {
            "get": _operation(
                "getPet",
                _PET,
                parameters=[{"in": "path", "name": "name", "required": True, "schema": _TEXT}],
            )
        },
    },
    "components": {
        "schemas": {
            "Owner": {"type": "object", "required": ["name"], "properties": {"name": _TEXT}},
            "Pet": {
                "type": "object",
                "required": ["id", "name"],
                "properties": {
                    "id": {"type": "integer"},
                    "name": {"type": "string", "maxLength": 40},
                    "kind": {"type": "string", "enum": ["cat", "dog"]},
                    "tags": {"type": "array", "items": _TEXT},
                    "owner": {"$ref": "#/components/schemas/Owner"},
                },
            },
        }
    },
}


class _Calls(NamedTuple):
    get_one: Callable[[], Any]
    get_hundred: Callable[[], Any]
    post_one: Callable[[], Any]


def _answering_transport(httpx: Any) -> Any:
    """Answer in process, so that the clients are all that is timed."""
    one = json.dumps(_REX).encode()
    hundred = json.dumps([_REX] * 100).encode()

    def answer(request: Any) -> Any:
        body = one
        if request.url.query:
            body = hundred
        return httpx.Response(200, content=body, headers={"Content-Type": "application/json"})

    return httpx.MockTransport(answer)


def _make_our_calls(folder: Path) -> _Calls:
    generate(PET_SHOP, folder / "ours", client=True)
    transport = _answering_transport(importlib.import_module("httpx2"))
    api = importlib.import_module("ours.client").Client(_URL, transport=transport)
    pet = api.get_pet(name="Rex")
    return _Calls(
        lambda: api.get_pet(name="Rex"),
        lambda: api.list_pets(limit=100),
        lambda: api.add_pet(body=pet),
    )


def _make_peer_calls(folder: Path) -> _Calls:
    installed = install_from_pypi("openapi-python-client==0.29.1")
    (folder / "api.json").write_text(json.dumps(PET_SHOP), encoding="utf-8")
    (folder / "config.json").write_text('{"post_hooks": []}', encoding="utf-8")
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--meta", "none"]
    command += ["--path", "api.json", "--config", "config.json", "--output-path", "peer"]
    environment = {**os.environ, "PYTHONPATH": str(installed)}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

    # Its code needs httpx, which this environment lacks.
    sys.path.append(str(installed))
    importlib.invalidate_caches()
    transport = _answering_transport(importlib.import_module("httpx"))
    api = importlib.import_module("peer").Client(_URL, httpx_args={"transport": transport})
    get_pet, list_pets, add_pet = [
        importlib.import_module(f"peer.api.default.{name}").sync
        for name in ("get_pet", "list_pets", "add_pet")
    ]
    pet = get_pet("Rex", client=api)
    return _Calls(
        lambda: get_pet("Rex", client=api),
        lambda: list_pets(client=api, limit=100),
        lambda: add_pet(client=api, body=pet),
    )


def _repeat(call: Callable[[], Any], times: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(times):
            call()

    return run


def main() -> None:
    times = 200
    with tempfile.TemporaryDirectory() as name:
        sys.path.insert(0, name)
        all_ours = _make_our_calls(Path(name))
        all_peers = _make_peer_calls(Path(name))
        labels = ["GET of one object", "GET of 100 objects", "POST of one object"]
        for label, ours, peers in zip(labels, all_ours, all_peers, strict=True):
            our_time, peer_time = measure(
                _repeat(ours, times), _repeat(peers, times), rounds=9, clock=time.process_time
            )
            print_ratio(
                f"client, {label} / openapi-python-client",
                our_time / times * 1e6,
                peer_time / times * 1e6,
                at_most=1,
                unit="µs",
            )


if __name__ == "__main__":
    main()
