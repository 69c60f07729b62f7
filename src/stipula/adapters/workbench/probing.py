"""A suite that is derived from a server's own input schemas."""

from collections.abc import Iterator
from contextlib import suppress

from stipula.adapters.workbench.edge_values import edge_variants
from stipula.adapters.workbench.records import as_text
from stipula.adapters.workbench.suite import LONGEST_ID, Suite
from stipula.adapters.workbench.tools import ListedTools
from stipula.connections.mcp.connecting import connect
from stipula.connections.server import Server
from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.render.wording import clip
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula_models.workbench import (
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    ExecutionStatus,
    StatusAssertion,
)

PROBE_TAG = "probe"

_SERVER_ID = "server"
_MOST_BUILT = 24
"""For each tool: of valid arguments, and of invalid ones."""
_MOST_EDGE_VARIANTS = 16
_LONGEST_TIMEOUT_MS = 3_600_000
# Made-up arguments may well name nothing that exists, so an error is as good as a result.
_ANSWERS: list[ExecutionStatus] = ["succeeded", "failed"]
_REFUSES: list[ExecutionStatus] = ["failed"]


async def probe_suite(command: list[str] | Server) -> Suite:
    """Valid and invalid calls of each read-only tool of the server that `command` starts."""
    server = command if isinstance(command, Server) else Server(command=tuple(command))
    async with connect(server) as connection:
        tools = ListedTools(await connection.list_all("tools"))
    if not tools.entries:
        raise StipulaError(f"the server ({server}) lists no tools")
    timeout = min(max(round(server.timeout * 1000), 1), _LONGEST_TIMEOUT_MS)
    cases: dict[str, EvaluationTestCaseSnapshot] = {}
    for name in tools.entries:
        for label, description, arguments, expected in _probes(tools[name]):
            case_id = _free_id(f"{clip(name, LONGEST_ID - 24)}-{label}", cases)
            cases[case_id] = EvaluationTestCaseSnapshot(
                id=case_id,
                server_id=_SERVER_ID,
                name=case_id,
                description=description,
                tool_name=name,
                arguments=arguments,
                timeout_ms=timeout,
                assertions=[StatusAssertion(id="status-1", kind="status", expected=expected)],
                tags=[PROBE_TAG, label],
            )
    snapshot = EvaluationSuiteSnapshot(
        id=PROBE_TAG, name=f"Probe of {server}", test_case_ids=list(cases), tags=[PROBE_TAG]
    )
    return Suite(snapshot, tuple(cases.values()), {_SERVER_ID: server})


def _free_id(stem: str, taken: dict[str, EvaluationTestCaseSnapshot]) -> str:
    return next(f"{stem}-{n}" for n in range(1, len(taken) + 2) if f"{stem}-{n}" not in taken)


def _probes(tool: Subject) -> Iterator[tuple[str, str, Json, list[ExecutionStatus]]]:
    from stipula.schema.values import near_misses  # slow, and only probes need it

    if not tool.is_read_only:
        # The run skips it, and so says that the tool was left alone.
        yield "unprobed", "Only read-only tools are probed.", {}, _ANSWERS
        return
    if (schema := tool.schemas.get("input")) is None:
        defect = next(each.message for each in tool.defects if each.side == "input")
        yield "bare", f"Answers without arguments; its schema is defective: {defect}", {}, _ANSWERS
        return
    valid = _valid_arguments(schema)
    for arguments in valid:
        yield "valid", "Answers valid arguments, and fits its output schema.", arguments, _ANSWERS
    if not valid:
        yield "bare", "Answers without arguments; no valid ones were found.", {}, _ANSWERS
    for miss in near_misses(schema, _MOST_BUILT):
        if isinstance(miss.value, dict):  # MCP carries no other arguments
            where = miss.pointer or "the object"
            yield "invalid", f"Refuses arguments where {where} {miss.reason}.", miss.value, _REFUSES


def _valid_arguments(schema: Schema) -> list[Json]:
    from stipula.schema.values import valid_values

    built = [value for value in valid_values(schema, _MOST_BUILT) if isinstance(value, dict)]
    distinct = {as_text(arguments): arguments for arguments in built}
    with suppress(OutOfBudget):
        for arguments in edge_variants(built, Validator(schema).is_valid) if built else ():
            distinct.setdefault(as_text(arguments), arguments)
    return list(distinct.values())[: len(built) + _MOST_EDGE_VARIANTS]
