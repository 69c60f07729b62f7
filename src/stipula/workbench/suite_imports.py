"""Brings a file of `stipula test` into a workspace.

Ids are kept wherever they can be, so that a run of either serves as a baseline for the other.
"""

import io
import json
import os
from collections.abc import Collection, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.records import now
from stipula.adapters.workbench.suite import LONGEST_ID, Suite, suite_in
from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import YAML_SUFFIXES
from stipula.documents.text import read_text
from stipula.documents.yaml_parser import parse_yaml
from stipula.errors import InputError
from stipula.workbench.editing import Editable, apply_edit
from stipula.workbench.policy import ServerPolicy
from stipula.workbench.refusals import invalid, require_storable
from stipula.workbench.servers import new_server, save_server
from stipula.workbench.storage import Storage, Stored
from stipula.workbench.suite_files import anchor_in, content_of, gather_suite
from stipula.workbench.tables import SERVERS, SUITES, TEST_CASES, RecordTable
from stipula_models.workbench import (
    ServerConfiguration,
    SuiteFile,
    SuiteFilePreview,
    TestCase,
    TestSuite,
    Workspace,
)

_MOST_FOLDERS_SEARCHED = 5000
_FOLDERS_OF_TOOLS = ("node_modules", "__pycache__", "site-packages")


def parse_file(file: SuiteFile) -> Suite:
    path = Path(file.file_name)
    text = _normalise(file.text)
    try:
        if path.suffix.lower() in YAML_SUFFIXES:
            document = parse_yaml(text, file.file_name)
        else:
            document = parse_json(text, file.file_name)
        require_storable(document.data)
        suite = suite_in(document, Path(path.name or "suite"))
    except InputError as error:
        raise invalid("text", str(error)) from None
    if suite.services:
        raise invalid("text", "this suite has HTTP services; run it with `stipula test`")
    return suite


def _normalise(text: str) -> str:
    """Drop a byte order mark, and make every line end in a line feed."""
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()


def find_folder_of(file: SuiteFile, root: Path) -> Path | None:
    """A browser does not say where a file lies, so look for one with its name and its text."""
    text = _normalise(file.text)
    for folder, subfolders, names in islice(os.walk(root), _MOST_FOLDERS_SEARCHED):
        subfolders[:] = sorted(filter(_is_users_folder, subfolders))
        if file.file_name in names and _has_text(Path(folder, file.file_name), text):
            return Path(folder)
    return None


def _is_users_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _FOLDERS_OF_TOOLS


def _has_text(path: Path, text: str) -> bool:
    try:
        return path.is_file() and _normalise(read_text(path)) == text
    except InputError:
        return False


class SuiteImport:
    """Adds a suite with its test cases and servers. It is for use on the store's thread.

    A record that equals one of the same id is that record. One that differs gets an id such as
    `nightly-2`, unless it belongs to the suite that the import replaces.
    """

    def __init__(
        self, storage: Storage, policy: ServerPolicy, workspace: Stored[Workspace], suite: Suite
    ) -> None:
        self._storage = storage
        self._policy = policy
        self._workspace = workspace
        self._suite = suite
        self._namesake = self._find_namesake()

    def _find_namesake(self) -> Stored[TestSuite] | None:
        """Many files are named suite.yaml, so of those with this id, prefer one of this name."""
        wanted = self._suite.snapshot
        ids = {_make_usable(wanted.id)}
        for suite in self._storage.select(SUITES, parent=self._workspace.number):
            if suite.value.name == wanted.name and _comes_from(suite.row.id, ids):
                return suite
        first_id = next(_list_ids_like(wanted.id))
        return self._storage.find(SUITES, parent=self._workspace.number, id=first_id)

    def preview(self, folder: Path | None) -> SuiteFilePreview:
        """Say what the import would meet. `folder` is where the file was found, if it was."""
        starts_command = False
        for configuration in self._suite.servers.values():
            starts_command = starts_command or hasattr(configuration, "working_directory")
        fields: dict[str, object] = {}
        if folder is not None:
            fields["folder"] = str(folder)
        if self._namesake:
            fields["replaces"] = self._namesake.value.name
            fields["shared_with"] = self._list_neighbours(self._namesake)
            fields["leaving"] = self._list_leaving(self._namesake)
        preview = SuiteFilePreview(
            name=self._suite.snapshot.name,
            test_case_count=len(self._suite.test_cases),
            needs_folder=starts_command,
            shared_with=[],
            leaving=[],
        )
        return preview.model_copy(update=fields)

    def _list_neighbours(self, suite: Stored[TestSuite]) -> list[str]:
        """Name the other suites that use one of its servers, as all do that share a test case."""
        servers = gather_suite(self._storage, suite).servers.keys()
        names = []
        for other in self._storage.select(SUITES, parent=self._workspace.number):
            if (
                other.number != suite.number
                and servers & gather_suite(self._storage, other).servers
            ):
                names.append(other.value.name)
        return names

    def _list_leaving(self, suite: Stored[TestSuite]) -> list[str]:
        """Name the suite's test cases that are neither in the file nor copies of one there."""
        in_file = {_make_usable(case.id) for case in self._suite.test_cases}
        cases = gather_suite(self._storage, suite).test_cases
        return [case.name for case in cases if not _comes_from(case.id, in_file)]

    def carry_out(self, folder: Path, *, replace: bool) -> TestSuite:
        """Write the records. The file's paths start from `folder`. For use inside a write."""
        old_suite: list[str] = []
        old_cases: list[str] = []
        old_servers: list[str] = []
        if replace and self._namesake:
            old_suite = [self._namesake.row.id]
            old_cases = self._namesake.value.test_case_ids
            old_servers = list(gather_suite(self._storage, self._namesake).servers)

        server_ids: dict[str, str] = {}
        configuration: Any
        for name, configuration in self._suite.servers.items():
            moved = self._move_into(folder, configuration)
            self._policy.find_target(moved)
            server = new_server(self._workspace.row.id, name, name, moved)
            others = [*server_ids.values(), *self._suite.servers]
            server_ids[name] = self._add(SERVERS, server, old_servers, others).row.id

        case_ids: list[str] = []
        taken = {snapshot.id for snapshot in self._suite.test_cases}
        for snapshot in self._suite.test_cases:
            fields = self._add_bookkeeping(content_of(snapshot))
            fields["serverId"] = server_ids[snapshot.server_id]
            case = self._add(TEST_CASES, TestCase.model_validate(fields), old_cases, taken)
            case_ids.append(case.row.id)
            taken.add(case.row.id)

        fields = self._add_bookkeeping(content_of(self._suite.snapshot))
        fields["testCaseIds"] = case_ids
        if old_suite:
            fields["id"] = old_suite[0]
        allowed = {server_ids[name]: tools for name, tools in self._suite.allow_effects.items()}
        suite = TestSuite.model_validate(fields)
        return self._add(SUITES, suite, old_suite, (), allow_effects=json.dumps(allowed)).value

    def _move_into(self, folder: Path, configuration: ServerConfiguration) -> ServerConfiguration:
        """Restate the working folder from the workbench's own, which goes without saying."""
        anchored = anchor_in(folder, configuration)
        if not hasattr(anchored, "working_directory"):
            return configuration
        working_folder = Path(str(anchored.working_directory))
        if working_folder == self._policy.folder:
            return anchored.model_copy(update={"working_directory": MISSING})
        if working_folder.is_relative_to(self._policy.folder):
            working_folder = working_folder.relative_to(self._policy.folder)
        return anchored.model_copy(update={"working_directory": str(working_folder)})

    def _add_bookkeeping(self, fields: JsonObject) -> JsonObject:
        moment = now()
        workspace_id = self._workspace.row.id
        return {**fields, "workspaceId": workspace_id, "createdAt": moment, "updatedAt": moment}

    def _add(
        self,
        table: RecordTable[Editable],
        wanted: Editable,
        replaceable: Collection[str],
        taken: Collection[str],
        **columns: str,
    ) -> Stored[Editable]:
        """Store one record under the first id that will do. `taken` are the ids of the file."""
        is_name_taken = False
        for its_id in _list_ids_like(wanted.id):
            if its_id != wanted.id and its_id in taken:
                continue
            name = wanted.name
            if is_name_taken:  # Two of one name could not be told apart.
                name = f"{name} ({its_id.rpartition('-')[2]})"
            value = wanted.model_copy(update={"id": its_id, "name": name})
            there = self._storage.find(table, parent=self._workspace.number, id=its_id)
            if there is None:
                return self._storage.insert(table, value, parent=self._workspace.number, **columns)
            has_columns = all(getattr(there.row, key) == columns[key] for key in columns)
            if has_columns and _fingerprint(there.value) == _fingerprint(value):
                return there
            if its_id in replaceable:
                return self._replace(there, value, columns)
            is_name_taken = is_name_taken or there.value.name == wanted.name
        raise AssertionError("ids never run out")

    def _replace(self, there: Stored[Any], value: Any, columns: dict[str, str]) -> Stored[Any]:
        if there.table is SERVERS:
            configuration = content_of(value.configuration)
            edited = apply_edit(there.value, {"configuration": configuration})
            save_server(self._storage, there, edited)
        else:
            times = {"created_at": there.value.created_at, "updated_at": there.value.updated_at}
            self._storage.update(there, apply_edit(value.model_copy(update=times), {}), **columns)
        return self._storage.reread(there)


def _make_usable(wanted: str) -> str:
    """Write an id so that it can stand in a path."""
    usable = ""
    for character in wanted:
        if character.isprintable() and character not in "/\\":
            usable += character
        else:
            usable += "-"
    return usable


def _comes_from(its_id: str, ids_in_file: Collection[str]) -> bool:
    """Tell whether an id is one of the file's, or that of a copy of one."""
    stem, _, number = its_id.rpartition("-")
    is_copy = number.isdigit() and stem in ids_in_file
    return is_copy or its_id in ids_in_file


def _list_ids_like(wanted: str) -> Iterator[str]:
    """Yield the id, and then the ids for its copies."""
    usable = _make_usable(wanted)
    if usable.strip("."):
        yield usable
    for number in count(2):
        yield f"{usable[: LONGEST_ID - 8]}-{number}"


def _fingerprint(value: Any) -> str:
    """Write what a file says of a record as text, in which 1 is not true."""
    said = getattr(value, "configuration", value)  # Of a server, a file says only that.
    return json.dumps(content_of(said), sort_keys=True)
