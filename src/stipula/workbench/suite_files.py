"""Turns stored suites into what the engine runs, and into files for `stipula test`."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import MISSING, BaseModel

from stipula.adapters.workbench.suite import FORMAT, Suite, load_suite
from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import from_pointer
from stipula.documents.writing import dump_json
from stipula.errors import InputError
from stipula.workbench.refusals import invalid
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.tables import SERVERS, TEST_CASES
from stipula_models.workbench import (
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    InProcessServerConfiguration,
    Server,
    ServerConfiguration,
    StdioServerConfiguration,
    SuiteFile,
    TestCase,
    TestSuite,
)

_BOOKKEEPING = {"workspace_id", "created_at", "updated_at"}


def gather_suite(storage: Storage, stored: Stored[TestSuite]) -> Suite:
    """Read a suite with its test cases and servers, as they are now."""
    workspace = stored.row.parent
    cases = [storage.get(TEST_CASES, workspace, its_id) for its_id in stored.value.test_case_ids]
    snapshot = EvaluationSuiteSnapshot.model_validate(content_of(stored.value))
    return _gather(storage, snapshot, cases, json.loads(stored.row.allow_effects))


def gather_test_case(storage: Storage, stored: Stored[TestCase]) -> Suite:
    """Read one test case with its server, as a suite of its own."""
    case = stored.value
    snapshot = EvaluationSuiteSnapshot(id=case.id, name=case.name, test_case_ids=[], tags=[])
    return _gather(storage, snapshot, [stored], {})


def _gather(
    storage: Storage,
    snapshot: EvaluationSuiteSnapshot,
    cases: Sequence[Stored[TestCase]],
    allow_effects: JsonObject,
) -> Suite:
    servers = {}
    snapshots = []
    for case in cases:
        server_id = case.row.server_id
        if server_id not in servers:
            server = storage.get(SERVERS, case.row.parent, server_id)
            servers[server_id] = server.value.configuration
        snapshots.append(EvaluationTestCaseSnapshot.model_validate(content_of(case.value)))
    allowed = {name: tools for name, tools in allow_effects.items() if name in servers}
    return Suite(snapshot, tuple(snapshots), servers, allowed)


def write_file(storage: Storage, stored: Stored[TestSuite], folder: Path) -> SuiteFile:
    """Write the suite as a file that runs wherever it is saved. `folder` is the workbench's."""
    suite = gather_suite(storage, stored)
    servers = {}
    for server_id in suite.servers:
        configuration = storage.get(SERVERS, stored.row.parent, server_id).value.configuration
        servers[server_id] = content_of(anchor_in(folder, configuration))
    content = {
        "format": FORMAT,
        **suite.snapshot.model_dump(mode="json", include={"id", "name", "description"}),
        "servers": servers,
    }
    if suite.allow_effects:
        content["allowEffects"] = suite.allow_effects
    content["testCases"] = [content_of(case) for case in suite.test_cases]
    return SuiteFile(file_name=f"{suite.snapshot.id}.json", text=dump_json(content))


def anchor_in(folder: Path, configuration: ServerConfiguration) -> ServerConfiguration:
    """Give the configuration with the whole path of its working folder, if it has any."""
    if not isinstance(configuration, StdioServerConfiguration | InProcessServerConfiguration):
        return configuration
    if configuration.working_directory is not MISSING:
        folder = folder / configuration.working_directory
    return configuration.model_copy(update={"working_directory": str(folder)})


def check_case(case: TestCase, server: Server) -> None:
    """Hold a test case to the rules of suite files, so that it can be judged and exported."""
    servers = {server.id: content_of(server.configuration)}
    try:
        load_suite({"servers": servers, "testCases": [content_of(case)]})
    except InputError as error:
        steps = from_pointer(error.location.pointer)
        field = ".".join(steps[2:])  # The first two lead to the test case.
        raise invalid(field or "body", error.reason) from None


def content_of(value: BaseModel) -> JsonObject:
    """Give a record as JSON, without the fields that only the workbench has."""
    return value.model_dump(mode="json", exclude=_BOOKKEEPING)
