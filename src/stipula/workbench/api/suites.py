"""Test cases and suites, and suites as the files of `stipula test`."""

import asyncio
from functools import partial

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.store.digests import sha256_of
from stipula.workbench import suite_files
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.refusals import conflict, invalid, require_storable
from stipula.workbench.storage import edited, new_id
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
)


class SuiteMethods(ApiMethods):
    @reads
    def test_cases_list(
        self,
        *,
        workspace_id: str,
        server_id: str | MISSING,
        tool_name: str | MISSING,
        cursor: str | MISSING,
        limit: int,
    ) -> TestCasePage:
        page = self.select_page(
            TEST_CASES,
            cursor,
            limit,
            parent=self.find_workspace(workspace_id).number,
            server_id=server_id,
            tool_hash=MISSING if tool_name is MISSING else sha256_of(tool_name),
        )
        cases = [each.value for each in page.rows]
        return TestCasePage(test_cases=cases, next_cursor=page.next_cursor)

    @writes
    def test_cases_create(self, *, workspace_id: str, body: TestCaseCreateRequest) -> TestCase:
        workspace = self.find_workspace(workspace_id)
        require_storable(body.model_dump(mode="json"))
        case = TestCase.model_validate(_list_new_fields(workspace_id, body))
        self._check_case(workspace.number, case)
        return self.storage.insert(TEST_CASES, case, parent=workspace.number).value

    @reads
    def test_cases_read(self, *, workspace_id: str, test_case_id: str) -> TestCase:
        return self.find(TEST_CASES, workspace_id, test_case_id).value

    @writes
    def test_cases_update(
        self, *, workspace_id: str, test_case_id: str, body: TestCaseUpdateRequest
    ) -> TestCase:
        case = self.find(TEST_CASES, workspace_id, test_case_id)
        require_storable(body.model_dump(mode="json"))
        value = edited(case.value, body)
        self._check_case(case.row.parent, value)
        return self.storage.update(case, value)

    @writes
    def test_cases_delete(self, *, workspace_id: str, test_case_id: str) -> None:
        case = self.find(TEST_CASES, workspace_id, test_case_id)
        for suite in self.storage.select(SUITES, parent=case.row.parent):
            if case.row.id in suite.value.test_case_ids:
                raise conflict("in-use", f"The suite {suite.value.name} holds it.", suite.row.id)
        self.storage.delete(TEST_CASES, number=case.number)

    @reads
    def suites_list(self, *, workspace_id: str, cursor: str | MISSING, limit: int) -> TestSuitePage:
        workspace = self.find_workspace(workspace_id)
        page = self.select_page(SUITES, cursor, limit, parent=workspace.number)
        suites = [each.value for each in page.rows]
        return TestSuitePage(suites=suites, next_cursor=page.next_cursor)

    @writes
    def suites_create(self, *, workspace_id: str, body: TestSuiteCreateRequest) -> TestSuite:
        workspace = self.find_workspace(workspace_id)
        suite = TestSuite.model_validate(_list_new_fields(workspace_id, body))
        self._check_suite(workspace.number, suite)
        return self.storage.insert(SUITES, suite, parent=workspace.number).value

    @reads
    def suites_read(self, *, workspace_id: str, suite_id: str) -> TestSuite:
        return self.find(SUITES, workspace_id, suite_id).value

    @writes
    def suites_update(
        self, *, workspace_id: str, suite_id: str, body: TestSuiteUpdateRequest
    ) -> TestSuite:
        suite = self.find(SUITES, workspace_id, suite_id)
        value = edited(suite.value, body)
        self._check_suite(suite.row.parent, value)
        return self.storage.update(suite, value)

    @writes
    def suites_delete(self, *, workspace_id: str, suite_id: str) -> None:
        self.storage.delete(SUITES, number=self.find(SUITES, workspace_id, suite_id).number)

    async def suite_files_create(self, *, workspace_id: str, body: SuiteFile) -> TestSuite:
        workspace = await self.read(self.find_workspace, workspace_id)
        suite = await asyncio.to_thread(suite_files.parsed, body)  # YAML is slow to read.
        add = partial(suite_files.add_to, self.storage, self.replica.policy, workspace, suite)
        return await self.storage.write(workspace.number, add)

    @reads
    def suite_files_read(self, *, workspace_id: str, suite_id: str) -> SuiteFile:
        return suite_files.as_file(self.storage, self.find(SUITES, workspace_id, suite_id))

    def _check_case(self, workspace: int, case: TestCase) -> None:
        suite_files.check_case(case, self.storage.get(SERVERS, workspace, case.server_id).value)

    def _check_suite(self, workspace: int, suite: TestSuite) -> None:
        if len(set(suite.test_case_ids)) < len(suite.test_case_ids):
            raise invalid("testCaseIds", "names a test case twice")
        for its_id in suite.test_case_ids:
            self.storage.get(TEST_CASES, workspace, its_id)


def _list_new_fields(
    workspace_id: str, request: TestCaseCreateRequest | TestSuiteCreateRequest
) -> dict[str, object]:
    moment = now()
    known = {"id": new_id(request.name), "workspaceId": workspace_id, "tags": []}
    return {**known, "createdAt": moment, "updatedAt": moment, **request.model_dump(mode="json")}
