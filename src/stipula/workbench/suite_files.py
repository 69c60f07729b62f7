"""Suites between the service and the files of `stipula test`.

Ids are kept wherever they can be, so that a run of either serves as a baseline for the other.
"""

import io
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.suite import FORMAT, LONGEST_ID, Suite, load_suite, suite_in
from stipula.connections.server import Server as ServerAddress
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json, from_pointer
from stipula.documents.reading import YAML_SUFFIXES
from stipula.documents.writing import dump_json
from stipula.documents.yaml_parser import parse_yaml
from stipula.errors import InputError
from stipula.workbench.connections import new_server
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import invalid, require_storable
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import SERVERS, SUITES, TEST_CASES, RecordTable, Value
from stipula_models.workbench import (
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    Server,
    SuiteFile,
    TestCase,
    TestSuite,
    Workspace,
)

_BOOKKEEPING = {"workspace_id", "created_at", "updated_at"}


def stored_suite(storage: Storage, stored: Stored[TestSuite]) -> Suite:
    """What the engine runs, as it is now."""
    cases = [storage.get(TEST_CASES, stored.row.parent, x) for x in stored.value.test_case_ids]
    snapshot = EvaluationSuiteSnapshot.model_validate(_content(stored.value))
    return suite_of(storage, snapshot, cases, json.loads(stored.row.allow_effects))


def suite_of(
    storage: Storage,
    snapshot: EvaluationSuiteSnapshot,
    cases: list[Stored[TestCase]],
    allow_effects: dict[str, Json],
) -> Suite:
    used = dict.fromkeys(case.row.server_id for case in cases)
    servers = {x: storage.get(SERVERS, cases[0].row.parent, x).value.configuration for x in used}
    snapshots = (EvaluationTestCaseSnapshot.model_validate(_content(case.value)) for case in cases)
    allowed = {name: tools for name, tools in allow_effects.items() if name in used}
    return Suite(snapshot, tuple(snapshots), servers, allowed)


def as_file(storage: Storage, stored: Stored[TestSuite]) -> SuiteFile:
    suite = stored_suite(storage, stored)
    content = {
        "format": FORMAT,
        **suite.snapshot.model_dump(mode="json", include={"id", "name", "description"}),
        "servers": {name: _content(server) for name, server in suite.servers.items()},
        **({"allowEffects": suite.allow_effects} if suite.allow_effects else {}),
        "testCases": [_content(case) for case in suite.test_cases],
    }
    return SuiteFile(file_name=f"{suite.snapshot.id}.json", text=dump_json(content))


def check_case(case: TestCase, server: Server) -> None:
    """Hold a test case to the rules of suite files, so that it can be judged and exported."""
    try:
        servers = {server.id: _content(server.configuration)}
        load_suite({"servers": servers, "testCases": [_content(case)]})
    except InputError as error:
        field = ".".join(from_pointer(error.location.pointer)[2:])
        raise invalid(field or "body", error.reason) from None


def parsed(file: SuiteFile) -> Suite:
    path = Path(file.file_name)
    parse = parse_yaml if path.suffix.lower() in YAML_SUFFIXES else parse_json
    text = io.StringIO(file.text.removeprefix("\ufeff"), newline=None).read()
    try:
        document = parse(text, file.file_name)
        require_storable(document.data)
        suite = suite_in(document, Path(path.name or "suite"))
    except InputError as error:
        raise invalid("text", str(error)) from None
    if suite.services:
        raise invalid("text", "this suite has HTTP services; run it with `stipula test`")
    return suite


def add_to(
    storage: Storage, policy: ServerPolicy, workspace: Stored[Workspace], suite: Suite
) -> TestSuite:
    """What the workspace holds already is used. Nothing that it holds is changed."""
    moment = now()
    bookkeeping = {"workspaceId": workspace.row.id, "createdAt": moment, "updatedAt": moment}

    def added(table: RecordTable[Value], value: Value, compared: set[str], **more: str) -> Value:
        for its_id in _ids_like(_content(value)["id"]):
            there = storage.find(table, parent=workspace.number, id=its_id)
            if there is None:
                value = value.model_copy(update={"id": its_id})
                return storage.insert(table, value, parent=workspace.number, **more).value
            is_same = _text(there.value, compared) == _text(value, compared)
            if is_same and all(getattr(there.row, name) == more[name] for name in more):
                return there.value
        raise AssertionError("ids never run out")

    server_ids = {}
    for name, configuration in suite.servers.items():
        assert not isinstance(configuration, ServerAddress)
        policy.target(configuration)
        server = new_server(workspace.row.id, name, name, configuration)
        server_ids[name] = added(SERVERS, server, {"configuration"}).id
    case_ids: dict[str, None] = {}
    for snapshot in suite.test_cases:
        fields = {**_content(snapshot), "serverId": server_ids[snapshot.server_id], **bookkeeping}
        case_ids[added(TEST_CASES, TestCase.model_validate(fields), _compared(TestCase)).id] = None
    fields = {**_content(suite.snapshot), "testCaseIds": list(case_ids), **bookkeeping}
    allowed = json.dumps({server_ids[name]: tools for name, tools in suite.allow_effects.items()})
    return added(
        SUITES, TestSuite.model_validate(fields), _compared(TestSuite), allow_effects=allowed
    )


def _ids_like(wanted: str) -> Iterator[str]:
    """An id must be able to stand in a path."""
    usable = "".join(x if x.isprintable() and x not in "/\\" else "-" for x in wanted)
    if usable.strip("."):
        yield usable
    yield from (f"{usable[: LONGEST_ID - 8]}-{number}" for number in count(2))


def _compared(model: type[TestCase] | type[TestSuite]) -> set[str]:
    return set(model.model_fields) - _BOOKKEEPING - {"id"}


def _text(value: Any, fields: set[str]) -> str:
    """As text, in which 1 is not true."""
    return json.dumps(value.model_dump(mode="json", include=fields), sort_keys=True)


def _content(value: Any) -> Json:
    return value.model_dump(mode="json", exclude=_BOOKKEEPING)
