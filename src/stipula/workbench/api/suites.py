"""Test cases and suites, and suites as the files of `stipula test`."""

import asyncio
from functools import partial

from starlette.requests import Request

from stipula.adapters.workbench.records import now
from stipula.store.digests import sha256_of
from stipula.workbench import suite_files
from stipula.workbench.refusals import conflict, invalid
from stipula.workbench.replica import Replica
from stipula.workbench.routing import WORKSPACE, OperationTable, page, query
from stipula.workbench.storage import Stored, edited, new_id
from stipula.workbench.tables import SERVERS, SUITES, TEST_CASES
from stipula_models.workbench import (
    SuiteFile,
    TestCase,
    TestCaseCreateRequest,
    TestCasePage,
    TestCaseUpdateRequest,
    TestSuite,
    TestSuiteCreateRequest,
    TestSuitePage,
    TestSuiteUpdateRequest,
    Workspace,
)

CASE = f"{WORKSPACE}/test-cases/{{testCaseId}}"
SUITE = f"{WORKSPACE}/suites/{{suiteId}}"

operation = OperationTable()


@operation("GET", f"{WORKSPACE}/test-cases")
def list_cases(replica: Replica, http: Request, workspace: Stored[Workspace]) -> TestCasePage:
    tool = query(http, "toolName")
    cases, cursor = page(
        replica,
        http,
        TEST_CASES,
        parent=workspace.number,
        server_id=query(http, "serverId", "ServerId"),
        tool_hash=None if tool is None else sha256_of(tool),
    )
    return TestCasePage(test_cases=[each.value for each in cases], next_cursor=cursor)


@operation("POST", f"{WORKSPACE}/test-cases")
def create_case(
    replica: Replica, workspace: Stored[Workspace], request: TestCaseCreateRequest
) -> TestCase:
    case = TestCase.model_validate(_new(workspace, request))
    _check_case(replica, workspace.number, case)
    return replica.storage.insert(TEST_CASES, case, parent=workspace.number).value


@operation("GET", CASE)
def read_case(case: Stored[TestCase]) -> TestCase:
    return case.value


@operation("PATCH", CASE)
def update_case(
    replica: Replica, case: Stored[TestCase], request: TestCaseUpdateRequest
) -> TestCase:
    value = edited(case.value, request)
    _check_case(replica, case.row.parent, value)
    return replica.storage.update(case, value)


@operation("DELETE", CASE, 204)
def delete_case(replica: Replica, case: Stored[TestCase]) -> None:
    for suite in replica.storage.select(SUITES, parent=case.row.parent):
        if case.row.id in suite.value.test_case_ids:
            raise conflict("in-use", f"The suite {suite.value.name} holds it.", suite.row.id)
    replica.storage.delete(TEST_CASES, number=case.number)


@operation("GET", f"{WORKSPACE}/suites")
def list_suites(replica: Replica, http: Request, workspace: Stored[Workspace]) -> TestSuitePage:
    suites, cursor = page(replica, http, SUITES, parent=workspace.number)
    return TestSuitePage(suites=[each.value for each in suites], next_cursor=cursor)


@operation("POST", f"{WORKSPACE}/suites")
def create_suite(
    replica: Replica, workspace: Stored[Workspace], request: TestSuiteCreateRequest
) -> TestSuite:
    suite = TestSuite.model_validate(_new(workspace, request))
    _check_suite(replica, workspace.number, suite)
    return replica.storage.insert(SUITES, suite, parent=workspace.number).value


@operation("GET", SUITE)
def read_suite(suite: Stored[TestSuite]) -> TestSuite:
    return suite.value


@operation("PATCH", SUITE)
def update_suite(
    replica: Replica, suite: Stored[TestSuite], request: TestSuiteUpdateRequest
) -> TestSuite:
    value = edited(suite.value, request)
    _check_suite(replica, suite.row.parent, value)
    return replica.storage.update(suite, value)


@operation("DELETE", SUITE, 204)
def delete_suite(replica: Replica, suite: Stored[TestSuite]) -> None:
    replica.storage.delete(SUITES, number=suite.number)


@operation("POST", f"{WORKSPACE}/suite-files")
async def import_suite(
    replica: Replica, workspace: Stored[Workspace], request: SuiteFile
) -> TestSuite:
    suite = await asyncio.to_thread(suite_files.parsed, request)  # YAML is slow to read.
    add = partial(suite_files.add_to, replica.storage, replica.policy, workspace, suite)
    return await replica.storage.write(workspace.number, add)


@operation("GET", f"{SUITE}/file")
def export_suite(replica: Replica, suite: Stored[TestSuite]) -> SuiteFile:
    return suite_files.as_file(replica.storage, suite)


def _new(
    workspace: Stored[Workspace], request: TestCaseCreateRequest | TestSuiteCreateRequest
) -> dict[str, object]:
    moment = now()
    known = {"id": new_id(request.name), "workspaceId": workspace.row.id, "tags": []}
    return {**known, "createdAt": moment, "updatedAt": moment, **request.model_dump(mode="json")}


def _check_case(replica: Replica, workspace: int, case: TestCase) -> None:
    suite_files.check_case(case, replica.storage.get(SERVERS, workspace, case.server_id).value)


def _check_suite(replica: Replica, workspace: int, suite: TestSuite) -> None:
    if len(set(suite.test_case_ids)) < len(suite.test_case_ids):
        raise invalid("testCaseIds", "names a test case twice")
    for its_id in suite.test_case_ids:
        replica.storage.get(TEST_CASES, workspace, its_id)
