"""Reads a suite file, and fills in its defaults."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import MISSING

from stipula.adapters.workbench.assertions import KINDS
from stipula.adapters.workbench.stored import validated
from stipula.adapters.workbench.targets import ServerTarget
from stipula.contract.model import Subject
from stipula.documents.document import Document, Place
from stipula.documents.files import absolute
from stipula.documents.format_numbers import check_format
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.reading import adopt_value, read_document
from stipula.errors import StipulaError
from stipula.render.wording import clip
from stipula_models import suite as suite_models
from stipula_models.workbench import (
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    ServerConfiguration,
    adapter,
)

FORMAT = 1
LONGEST_ID = 128
HTTP_KEYS = ("setup", "request", "needsContract")
"""A run's record of a test case has no place for these, so it holds them as `arguments`."""

_SUCCEEDS = [{"kind": "status", "expected": ["succeeded"]}]
_HTTP_TRANSPORTS = ("http", "asgi")
_TOOL_KEYS = ("toolName", "arguments")
_HTTP_NAME = re.compile(r"[A-Z-]+ /")


@dataclass(frozen=True)
class Suite:
    """Test cases, and how to reach their servers. `load_suite` and `probe_suite` make one."""

    snapshot: EvaluationSuiteSnapshot
    test_cases: tuple[EvaluationTestCaseSnapshot, ...]
    servers: Mapping[str, "ServerConfiguration | ServerTarget"]
    """The MCP servers."""
    allow_effects: Mapping[str, list[str] | bool] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)
    """Where commands start, and where modules are looked for first."""
    services: Mapping[str, JsonObject] = field(default_factory=dict)
    """The HTTP services, as the file describes them."""
    promised_tools: Mapping[str, Subject] = field(default_factory=dict)
    """A contract's tools, whose output schemas count in place of those that the server lists."""

    def unknown_tags(self, tags: Iterable[str]) -> list[str]:
        """Give a warning for each of these tags that no test case has."""
        known: set[str] = set()
        for case in self.test_cases:
            known.update(case.tags)
        unknown = sorted(set(tags) - known)
        return [f"no test case has the tag {tag!r}; there are {sorted(known)}" for tag in unknown]

    def select(self, *, cases: Iterable[str] = (), tags: Iterable[str] = ()) -> Self:
        """Keep the test cases that have one of these ids or tags, or all if none is given."""
        ids = set(cases)
        labels = set(tags)
        if not ids and not labels:
            return self
        unknown = ids - {case.id for case in self.test_cases}
        if unknown:
            raise StipulaError(f"the suite has no test case {min(unknown)!r}")
        chosen = [case for case in self.test_cases if case.id in ids or labels & set(case.tags)]
        return replace(self, test_cases=tuple(chosen))


def is_http_case(case: EvaluationTestCaseSnapshot) -> bool:
    has_request = isinstance(case.arguments, dict) and "request" in case.arguments
    return has_request and bool(_HTTP_NAME.match(case.tool_name))


def load_suite(source: str | os.PathLike[str] | Mapping[str, JsonValue]) -> Suite:
    """Read a suite from a YAML or JSON file, or from its parsed content."""
    if isinstance(source, Mapping):
        return _read_suite(Place(adopt_value(source, "<suite>")), "suite", Path.cwd())
    return suite_in(read_document(Path(source)), absolute(Path(source)))


def suite_in(document: Document, path: Path) -> Suite:
    """Read the suite in a file that has been parsed."""
    return _read_suite(Place(document), clip(path.stem, LONGEST_ID), path.parent)


def _read_suite(root: Place, default_id: str, folder: Path) -> Suite:
    data = root.document.data
    if isinstance(data, dict) and isinstance(data.get("format"), int):
        check_format(data["format"], FORMAT, root.child("format"))
    timeout = validated(suite_models.adapter(), data, root).timeout_ms
    _check_server_ids(data, root)
    _check_unique(data["testCases"], root.child("testCases"), "test case")

    servers = {}
    services = {}
    for name, server in data["servers"].items():
        if server["transport"] in _HTTP_TRANSPORTS:
            services[name] = server
        else:
            servers[name] = adapter("ServerConfiguration").validate_python(server)
    cases = []
    for index, written in enumerate(data["testCases"]):
        place = root.child("testCases", index)
        _check_protocol(written, written["serverId"] in services, place)
        cases.append(_read_test_case(written, timeout, place))

    suite_id = data.get("id", default_id)
    snapshot = EvaluationSuiteSnapshot(
        id=suite_id,
        name=data.get("name", suite_id),
        description=data.get("description", MISSING),
        test_case_ids=[case.id for case in cases],
        tags=[],
    )
    return Suite(snapshot, tuple(cases), servers, data.get("allowEffects", {}), folder, services)


def _check_server_ids(data: JsonObject, root: Place) -> None:
    uses = [(name, root.child("allowEffects", name)) for name in data.get("allowEffects", {})]
    for index, case in enumerate(data["testCases"]):
        uses.append((case["serverId"], root.child("testCases", index, "serverId")))
    for name, place in uses:
        if name not in data["servers"]:
            raise place.error(f"there is no server {name!r}; there are {list(data['servers'])}")


def _check_unique(entries: list[JsonObject], place: Place, noun: str) -> None:
    seen = set()
    for index, entry in enumerate(entries):
        if entry["id"] in seen:
            raise place.child(index, "id").error(f"an earlier {noun} has the id {entry['id']!r}")
        seen.add(entry["id"])


def _check_protocol(written: JsonObject, is_http: bool, place: Place) -> None:
    """A test case calls a tool or sends a request, as its server's protocol has it."""
    sort = "an MCP server"
    needed = "toolName"
    misplaced: Iterable[str] = HTTP_KEYS
    if is_http:
        sort = "an HTTP service"
        needed = "request"
        misplaced = _TOOL_KEYS
    for key in misplaced:
        if key in written:
            raise place.child(key).error(f"{written['serverId']} is {sort}, so write {needed}")
    if needed not in written:
        raise place.child(needed).error("Field required")


def _read_test_case(written: JsonObject, timeout: int, place: Place) -> EvaluationTestCaseSnapshot:
    assertions = []
    for number, assertion in enumerate(written.get("assertions", _SUCCEEDS), 1):
        assertions.append({"id": f"{assertion['kind']}-{number}", **assertion})
    _check_unique(assertions, place.child("assertions"), "assertion of this test case")
    case = new_test_case({**written, "assertions": assertions}, timeout)
    for index, assertion in enumerate(case.assertions):
        defect = KINDS[assertion.kind].defect(assertion)
        if defect:
            raise place.child("assertions", index).error(defect)
    return case


def new_test_case(written: JsonObject, timeout: int) -> EvaluationTestCaseSnapshot:
    """Make the record of a test case whose assertions have their ids."""
    fields = {"name": written["id"], "timeoutMs": timeout, "tags": [], **written}
    if "request" in written:
        request = written["request"]
        fields["arguments"] = {key: fields.pop(key) for key in HTTP_KEYS if key in fields}
        fields.setdefault("toolName", f"{request['method']} {request['path'].partition('?')[0]}")
    return EvaluationTestCaseSnapshot.model_validate(fields)
