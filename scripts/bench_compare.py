"""The whole flameox report against DeepDiff plus jsonschema-rs, and its growth with size."""

import gc
import random
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import jsonschema_rs
from deepdiff import DeepDiff

import stipula
from scripts.benchmark import measure, print_ratio, recursive_union, shared_data
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import read_document

_Tools = list[JsonObject]

_EVERY_NTH = 5  # of the tools, so that ten times as many still take seconds


def _peers(old: _Tools, new: _Tools) -> None:
    """No locations and no witnesses."""
    earlier = {tool["name"]: tool for tool in old}
    for tool in new:
        for field in ("inputSchema", "outputSchema"):
            before, after = earlier.get(tool["name"], {}).get(field), tool.get(field)
            if before and after and DeepDiff(before, after):
                pair = [jsonschema_rs.canonicalize(one, offline=True) for one in (before, after)]
                narrow, wide = pair if field == "inputSchema" else pair[::-1]
                wide.covers(narrow)


def _renamed(value: Any, suffix: str) -> Any:
    """With other property names throughout, so that two copies share no object schema."""
    if isinstance(value, list):
        return [_renamed(item, suffix) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {key: _renamed(part, suffix) for key, part in value.items()}
    if copy.get("type") == "object" and "properties" in copy:
        copy["properties"] = {name + suffix: part for name, part in copy["properties"].items()}
        copy["required"] = [name + suffix for name in copy.get("required", ())]
    return copy


def _job(versions: list[_Tools], copies: int) -> Callable[[], object]:
    names = [tool["name"] for tool in versions[1][::_EVERY_NTH]]
    old, new = (
        stipula.load(
            [
                _renamed(tool, f"_{copy}") | {"name": f"{tool['name']}_{copy}"}
                for copy in range(copies)
                for tool in tools
                if tool["name"] in names
            ]
        )
        for tools in versions
    )
    return partial(stipula.diff, old, new)


def _union(width: int, size_type: str) -> JsonObject:
    """Tagged variants that may each hold any other. `size_type` is that of the first one's size."""
    node = {"$ref": "#/$defs/AnyNode"}

    def properties(number: int) -> JsonObject:
        size = {"type": "string" if number else size_type}
        return {"size": size, "next": {"anyOf": [node, {"type": "null"}]}}

    return {**node, **recursive_union(width, properties)}


def _cross_linked(size: int, edited_type: str) -> JsonObject:
    """Make an API whose schemas have three random links each. One of them has `edited_type`."""
    rng = random.Random(1)

    def refer_to(number: int) -> JsonObject:
        return {"$ref": f"#/components/schemas/S{number}"}

    schemas = {}
    for number in range(size):
        properties = {name: refer_to(rng.randrange(size)) for name in "abc"}
        properties["size"] = {"type": "integer" if number else edited_type}
        schemas[f"S{number}"] = {"type": "object", "properties": properties}
    paths = {}
    for number in range(1, size // 50):
        body = {"content": {"application/json": {"schema": refer_to(number)}}}
        paths[f"/{number}"] = {"post": {"requestBody": body, "responses": {"200": body}}}
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}


def _peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    files = [shared_data() / "servers" / "flameox" / f"0.1.{patch}.json" for patch in (13, 15)]
    versions = [read_document(file).data["tools"] for file in files]
    contracts = [stipula.load(file) for file in files]
    ours, with_loading, peers = measure(
        partial(stipula.diff, *contracts),
        partial(stipula.diff, *versions),
        partial(_peers, *versions),
        rounds=5,
        clock=time.process_time,
    )
    print_ratio("diff: flameox report / DeepDiff + covers", with_loading, peers, at_most=1)
    print_ratio("diff: the same, from loaded contracts", ours, peers)
    gc.disable()  # The command all but does so. The library must leave that to its host.
    paused = measure(
        partial(stipula.diff, *versions), partial(_peers, *versions), clock=time.process_time
    )
    gc.enable()
    print_ratio("diff: with loading, and no garbage collection on either side", *paused)
    large, small = _job(versions, 10), _job(versions, 1)
    times = measure(large, small, rounds=2, clock=time.process_time)
    print_ratio("diff: time for ten times as many distinct tools", *times, at_most=11)
    peaks = [_peak_megabytes(job) for job in (large, small)]
    print_ratio("diff: Python memory for the same", *peaks, at_most=11, unit="MiB")
    unions = [
        partial(stipula.diff, _union(width, "number"), _union(width, "integer"))
        for width in (500, 50)
    ]
    times = measure(*unions, rounds=3, clock=time.process_time)
    print_ratio("diff: time for a recursive union ten times as wide", *times)
    apis = [
        partial(stipula.diff, _cross_linked(size, "integer"), _cross_linked(size, "string"))
        for size in (5000, 500)
    ]
    times = measure(*apis, rounds=2, clock=time.process_time)
    print_ratio("diff: time for ten times as many cross-linked schemas", *times, at_most=11)


if __name__ == "__main__":
    main()
