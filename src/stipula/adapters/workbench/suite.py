"""A suite file, with its defaults filled in."""

import os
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
from stipula.documents.pointers import Json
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

_SUCCEEDS = [{"kind": "status", "expected": ["succeeded"]}]


@dataclass(frozen=True)
class Suite:
    """Test cases, and how to reach their servers. `load_suite` and `probe_suite` make one."""

    snapshot: EvaluationSuiteSnapshot
    test_cases: tuple[EvaluationTestCaseSnapshot, ...]
    servers: Mapping[str, "ServerConfiguration | ServerTarget"]
    allow_effects: Mapping[str, list[str] | bool] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)
    """Where commands start, and where `inproc` modules are looked for first."""
    promised_tools: Mapping[str, Subject] = field(default_factory=dict)
    """A contract's tools, whose output schemas count in place of those that the server lists."""

    def unknown_tags(self, tags: Iterable[str]) -> list[str]:
        """A warning for each of these tags that no test case has."""
        known = sorted({tag for case in self.test_cases for tag in case.tags})
        unknown = sorted(set(tags).difference(known))
        return [f"no test case has the tag {tag!r}; there are {known}" for tag in unknown]

    def select(self, *, cases: Iterable[str] = (), tags: Iterable[str] = ()) -> Self:
        """The test cases that have one of these ids or tags; all of them if none is given."""
        cases, tags = set(cases), set(tags)
        for case_id in sorted(cases - {case.id for case in self.test_cases}):
            raise StipulaError(f"the suite has no test case {case_id!r}")
        chosen = (case for case in self.test_cases if case.id in cases or tags & set(case.tags))
        return replace(self, test_cases=tuple(chosen)) if cases or tags else self


def load_suite(source: str | os.PathLike[str] | Mapping[str, Json]) -> Suite:
    """A suite from a YAML or JSON file, or from its parsed content."""
    if isinstance(source, Mapping):
        return _suite(Place(adopt_value(source, "<suite>")), "suite", Path.cwd())
    return suite_in(read_document(Path(source)), absolute(Path(source)))


def suite_in(document: Document, path: Path) -> Suite:
    """The suite in a file that has been read."""
    return _suite(Place(document), clip(path.stem, LONGEST_ID), path.parent)


def _suite(root: Place, default_id: str, folder: Path) -> Suite:
    data = root.document.data
    if isinstance(data, dict) and isinstance(data.get("format"), int):
        check_format(data["format"], FORMAT, root.child("format"))
    timeout = validated(suite_models.adapter(), data, root).timeout_ms
    _check_server_ids(data, root)
    _check_unique(data["testCases"], root.child("testCases"), "test case")
    cases = tuple(
        _test_case(case, timeout, root.child("testCases", index))
        for index, case in enumerate(data["testCases"])
    )
    snapshot = EvaluationSuiteSnapshot(
        id=data.get("id", default_id),
        name=data.get("name", data.get("id", default_id)),
        description=data.get("description", MISSING),
        test_case_ids=[case.id for case in cases],
        tags=[],
    )
    configuration = adapter("ServerConfiguration").validate_python
    servers = {name: configuration(server) for name, server in data["servers"].items()}
    return Suite(snapshot, cases, servers, data.get("allowEffects", {}), folder)


def _check_server_ids(data: Json, root: Place) -> None:
    uses = [(name, root.child("allowEffects", name)) for name in data.get("allowEffects", {})]
    for index, case in enumerate(data["testCases"]):
        uses.append((case["serverId"], root.child("testCases", index, "serverId")))
    for name, place in uses:
        if name not in data["servers"]:
            raise place.error(f"there is no server {name!r}; there are {list(data['servers'])}")


def _check_unique(entries: list[Json], place: Place, noun: str) -> None:
    seen = set()
    for index, entry in enumerate(entries):
        if entry["id"] in seen:
            raise place.child(index, "id").error(f"an earlier {noun} has the id {entry['id']!r}")
        seen.add(entry["id"])


def _test_case(written: Json, timeout: int, place: Place) -> EvaluationTestCaseSnapshot:
    assertions = [
        {"id": f"{assertion['kind']}-{number}", **assertion}
        for number, assertion in enumerate(written.get("assertions", _SUCCEEDS), 1)
    ]
    _check_unique(assertions, place.child("assertions"), "assertion of this test case")
    defaults = {"name": written["id"], "timeoutMs": timeout, "tags": []}
    case = EvaluationTestCaseSnapshot.model_validate(
        {**defaults, **written, "assertions": assertions}
    )
    for index, assertion in enumerate(case.assertions):
        if defect := KINDS[assertion.kind].defect(assertion):
            raise place.child("assertions", index).error(defect)
    return case
