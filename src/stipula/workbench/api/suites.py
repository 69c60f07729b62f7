"""Saves test cases and suites, and moves suites to and from the files of `stipula test`."""

import asyncio
import json
import os
from pathlib import Path

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.documents.json_types import JsonObject
from stipula.store.digests import sha256_of
from stipula.workbench.api.base import ApiMethods, reads, writes
from stipula.workbench.editing import apply_edit, list_given_fields, new_id, require_name
from stipula.workbench.refusals import conflict, invalid, require_storable
from stipula.workbench.storage import Stored
from stipula.workbench.suite_files import check_case, write_file
from stipula.workbench.suite_imports import SuiteImport, find_folder_of, parse_file
from stipula.workbench.tables import SERVERS, SUITES, TEST_CASES
from stipula_models import workbench as wire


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
    ) -> wire.TestCasePage:
        workspace = self.find_workspace(workspace_id).number
        tool_hash = None
        if tool_name is not MISSING:
            tool_hash = sha256_of(tool_name)
        page = self.select_page(
            TEST_CASES, cursor, limit, parent=workspace, server_id=server_id, tool_hash=tool_hash
        )
        cases = [each.value for each in page.rows]
        return wire.TestCasePage(test_cases=cases, next_cursor=page.next_cursor)

    @writes
    def test_cases_create(
        self, *, workspace_id: str, body: wire.TestCaseCreateRequest
    ) -> wire.TestCase:
        workspace = self.find_workspace(workspace_id)
        require_storable(body.model_dump(mode="json"))
        given = body.model_dump(
            mode="json", exclude={"idempotency_key", "suite_id", "new_suite_name"}
        )
        case = wire.TestCase.model_validate(_add_new_fields(workspace_id, given))
        repeated = self.find_repeated(TEST_CASES, workspace, body, case.id)
        if repeated:
            return repeated.value
        self._check_case(workspace.number, case)
        self.storage.insert(TEST_CASES, case, parent=workspace.number)

        if body.suite_id is not MISSING:
            suite = self.storage.get(SUITES, workspace.number, body.suite_id)
            self._set_cases(suite, [*suite.value.test_case_ids, case.id])
        if body.new_suite_name is not MISSING:
            require_name(body.new_suite_name, "newSuiteName")
            fields = {"name": body.new_suite_name, "testCaseIds": [case.id]}
            new_suite = wire.TestSuite.model_validate(_add_new_fields(workspace_id, fields))
            self.storage.insert(SUITES, new_suite, parent=workspace.number)
        return case

    @reads
    def test_cases_read(self, *, workspace_id: str, test_case_id: str) -> wire.TestCase:
        return self.find(TEST_CASES, workspace_id, test_case_id).value

    @writes
    def test_cases_update(
        self,
        *,
        workspace_id: str,
        test_case_id: str,
        if_updated_at: str | MISSING,
        body: wire.TestCaseUpdateRequest,
    ) -> wire.TestCase:
        case = self.find(TEST_CASES, workspace_id, test_case_id)
        require_storable(body.model_dump(mode="json"))
        edited = apply_edit(case.value, list_given_fields(body), if_updated_at)
        self._check_case(case.row.parent, edited)
        return self.storage.update(case, edited)

    @writes
    def test_cases_delete(self, *, workspace_id: str, test_case_id: str) -> None:
        case = self.find(TEST_CASES, workspace_id, test_case_id)
        for suite in self.storage.select(SUITES, parent=case.row.parent):
            if case.row.id in suite.value.test_case_ids:
                raise conflict("in-use", f"The suite {suite.value.name} holds it.", suite.row.id)
        self.storage.delete(TEST_CASES, number=case.number)

    @writes
    def tests_delete_cases(self, *, workspace_id: str, body: wire.TestCaseDeletionRequest) -> None:
        workspace = self.find_workspace(workspace_id).number
        deleted = set(body.test_case_ids)
        for its_id in deleted:
            case = self.storage.get(TEST_CASES, workspace, its_id)
            self.storage.delete(TEST_CASES, number=case.number)
        for suite in self.storage.select(SUITES, parent=workspace):
            left = [its_id for its_id in suite.value.test_case_ids if its_id not in deleted]
            if not left:
                self.storage.delete(SUITES, number=suite.number)
            elif left != suite.value.test_case_ids:
                self._set_cases(suite, left)

    @reads
    def suites_list(
        self, *, workspace_id: str, cursor: str | MISSING, limit: int
    ) -> wire.TestSuitePage:
        workspace = self.find_workspace(workspace_id)
        page = self.select_page(SUITES, cursor, limit, parent=workspace.number)
        suites = [each.value for each in page.rows]
        return wire.TestSuitePage(suites=suites, next_cursor=page.next_cursor)

    @writes
    def suites_create(
        self, *, workspace_id: str, body: wire.TestSuiteCreateRequest
    ) -> wire.TestSuite:
        workspace = self.find_workspace(workspace_id)
        given = list_given_fields(body, "idempotency_key")
        suite = wire.TestSuite.model_validate(_add_new_fields(workspace_id, given))
        repeated = self.find_repeated(SUITES, workspace, body, suite.id)
        if repeated:
            return repeated.value
        self._check_suite(workspace.number, suite)
        return self.storage.insert(SUITES, suite, parent=workspace.number).value

    @reads
    def suites_read(self, *, workspace_id: str, suite_id: str) -> wire.TestSuite:
        return self.find(SUITES, workspace_id, suite_id).value

    @writes
    def suites_update(
        self,
        *,
        workspace_id: str,
        suite_id: str,
        if_updated_at: str | MISSING,
        body: wire.TestSuiteUpdateRequest,
    ) -> wire.TestSuite:
        suite = self.find(SUITES, workspace_id, suite_id)
        edited = apply_edit(suite.value, list_given_fields(body, "allow_effects"), if_updated_at)
        self._check_suite(suite.row.parent, edited)
        if body.allow_effects is not MISSING:
            self.storage.set_columns(suite, allow_effects=json.dumps(body.allow_effects))
        return self.storage.update(suite, edited)

    @writes
    def suites_delete(self, *, workspace_id: str, suite_id: str) -> None:
        self.storage.delete(SUITES, number=self.find(SUITES, workspace_id, suite_id).number)

    async def tests_preview_file(
        self, *, workspace_id: str, body: wire.SuiteFile
    ) -> wire.SuiteFilePreview:
        workspace = await self.read(self.find_workspace, workspace_id)
        policy = self.replica.policy
        suite = await asyncio.to_thread(parse_file, body)  # YAML is slow to read.
        folder = await asyncio.to_thread(find_folder_of, body, policy.folder)
        return await self.read(
            lambda: SuiteImport(self.storage, policy, workspace, suite).preview(folder)
        )

    async def suite_files_create(
        self, *, workspace_id: str, folder: str | MISSING, replace: bool, body: wire.SuiteFile
    ) -> wire.TestSuite:
        workspace = await self.read(self.find_workspace, workspace_id)
        policy = self.replica.policy
        suite = await asyncio.to_thread(parse_file, body)
        start = policy.folder
        if folder is not MISSING:
            start = _require_folder(policy.folder, folder)

        def write() -> wire.TestSuite:
            importing = SuiteImport(self.storage, policy, workspace, suite)
            return importing.carry_out(start, replace=replace)

        return await self.storage.write(workspace.number, write)

    @reads
    def suite_files_read(self, *, workspace_id: str, suite_id: str) -> wire.SuiteFile:
        suite = self.find(SUITES, workspace_id, suite_id)
        return write_file(self.storage, suite, self.replica.policy.folder)

    def _set_cases(self, suite: Stored[wire.TestSuite], case_ids: list[str]) -> None:
        self.storage.update(suite, apply_edit(suite.value, {"testCaseIds": case_ids}))

    def _check_case(self, workspace: int, case: wire.TestCase) -> None:
        check_case(case, self.storage.get(SERVERS, workspace, case.server_id).value)

    def _check_suite(self, workspace: int, suite: wire.TestSuite) -> None:
        if len(set(suite.test_case_ids)) < len(suite.test_case_ids):
            raise invalid("testCaseIds", "names a test case twice")
        for its_id in suite.test_case_ids:
            self.storage.get(TEST_CASES, workspace, its_id)


def _add_new_fields(workspace_id: str, given: JsonObject) -> JsonObject:
    """Add the fields that the workbench gives to a new test case or suite."""
    require_name(given["name"])
    moment = now()
    return {
        "id": new_id(given["name"]),
        "workspaceId": workspace_id,
        "tags": [],
        "createdAt": moment,
        "updatedAt": moment,
        **given,
    }


def _require_folder(root: Path, typed: str) -> Path:
    folder = root / os.path.expanduser(typed)  # noqa: PTH111 - A Path raises for an unknown user.
    if not os.path.isdir(folder):  # noqa: PTH112 - A Path raises for a long name.
        raise invalid("folder", "The workbench's machine has no such folder.")
    return folder
