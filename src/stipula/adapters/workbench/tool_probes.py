"""A suite that is derived from the input schemas of an MCP server's tools."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stipula.adapters.workbench.probe_targets import SERVER_ID
from stipula.adapters.workbench.reach import (
    BARE_TAG,
    INVALID_TAG,
    LONGEST_STEM,
    PROBE_TAG,
    UNPROBED_TAG,
    VALID_TAG,
)
from stipula.adapters.workbench.records import as_text
from stipula.adapters.workbench.suite import Suite
from stipula.adapters.workbench.tools import ListedTools
from stipula.connections.mcp.connecting import connect
from stipula.connections.server import Server
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.documents.json_types import JsonValue
from stipula.errors import StipulaError
from stipula.render.wording import clip
from stipula.schema.values.options import Option, Strain
from stipula.schema.values.pairs import PairCover
from stipula.schema.values.space import ValueSpace
from stipula_models.workbench import (
    EvaluationSuiteSnapshot,
    EvaluationTestCaseSnapshot,
    ExecutionStatus,
    StatusAssertion,
)

if TYPE_CHECKING:
    from stipula.adapters.workbench.targets import ServerTarget

# These limits are for each tool.
_MOST_SINGLE_CHANGES = 80
_MOST_COMBINATIONS = 60
_MOST_NEAR_MISSES = 80
_LONGEST_TIMEOUT_MS = 3_600_000
# Made-up arguments may well name nothing that exists, so one call may end in an error.
_ANSWERS: list[ExecutionStatus] = ["succeeded", "failed"]
_REFUSES: list[ExecutionStatus] = ["failed"]


@dataclass(frozen=True)
class _Probe:
    """One call of a tool, and how it may end."""

    tag: str
    description: str
    arguments: JsonValue
    expected: list[ExecutionStatus]


async def probe_suite(
    command: "list[str] | ServerTarget",
    *,
    contract: Contract | None = None,
    seed: int = 0,
    exclude: Collection[str] = (),
) -> Suite:
    """Derive valid and invalid calls for each read-only tool of the server that `command` starts.

    With a `contract`, the calls come from its tools, and the results must fit its schemas.
    """
    server = Server(command=tuple(command)) if isinstance(command, list) else command
    async with connect(server) as connection:
        listed = ListedTools(await connection.list_all("tools"))
        timeout = min(max(round(connection.timeout * 1000), 1), _LONGEST_TIMEOUT_MS)
    label = str(server) if isinstance(server, Server) else server.name
    promised: Mapping[str, Subject] = {}
    if contract is not None:
        promised = {name: one for name, one in contract.subjects.items() if one.kind is TOOL}
        if not promised:
            raise StipulaError(f"the contract has no tools, but {label} is an MCP server")
    if not promised and not listed.entries:
        raise StipulaError(f"the server ({label}) lists no tools")

    unknown = set(exclude) - {*promised, *listed.entries}
    if unknown:
        raise StipulaError(f"the server ({label}) has no tool {min(unknown)!r}")

    cases = []
    counts: Counter[str] = Counter()
    for name in promised or listed.entries:
        if name in exclude:
            continue
        # Only the running server can say whether a call is harmless.
        is_harmless = name not in listed.entries or listed[name].is_read_only
        for probe in _derive_probes(promised.get(name) or listed[name], is_harmless, seed):
            stem = f"{clip(name, LONGEST_STEM)}-{probe.tag}"
            counts[stem] += 1
            cases.append(_as_test_case(f"{stem}-{counts[stem]}", name, probe, timeout))
            if name not in listed.entries:
                break  # One call is enough to show that the tool is gone.
    snapshot = EvaluationSuiteSnapshot(
        id=PROBE_TAG,
        name=f"Probe of {label}",
        test_case_ids=[case.id for case in cases],
        tags=[PROBE_TAG],
    )
    return Suite(snapshot, tuple(cases), {SERVER_ID: server}, promised_tools=promised)


def _as_test_case(
    case_id: str, tool_name: str, probe: _Probe, timeout: int
) -> EvaluationTestCaseSnapshot:
    return EvaluationTestCaseSnapshot(
        id=case_id,
        server_id=SERVER_ID,
        name=case_id,
        description=probe.description,
        tool_name=tool_name,
        arguments=probe.arguments,
        timeout_ms=timeout,
        assertions=[StatusAssertion(id="status-1", kind="status", expected=probe.expected)],
        tags=[PROBE_TAG, probe.tag],
    )


def _derive_probes(tool: Subject, is_harmless: bool, seed: int) -> list[_Probe]:
    if not is_harmless:
        # The run skips it, and so says that the tool was left alone.
        return [_Probe(UNPROBED_TAG, "Only read-only tools are probed.", {}, _ANSWERS)]
    if "input" not in tool.schemas:
        defect = next(each.message for each in tool.defects if each.side == "input")
        description = f"Answers without arguments; its schema is defective: {defect}"
        return [_Probe(BARE_TAG, description, {}, _ANSWERS)]
    # MCP carries no arguments but an object, whatever the schema allows.
    schema = tool.schemas["input"]
    space = ValueSpace(schema.at({"allOf": [schema.root], "type": "object"}), seed)
    if space.is_empty:
        return [_Probe(BARE_TAG, "Answers without arguments; none are valid.", {}, _ANSWERS)]
    distinct: dict[str, _Probe] = {}
    for probe in [*_valid_probes(space, seed), *_invalid_probes(space)]:
        if isinstance(probe.arguments, dict):
            distinct.setdefault(as_text(probe.arguments), probe)
    return list(distinct.values())


def _valid_probes(space: ValueSpace, seed: int) -> Iterator[_Probe]:
    """Change one part at a time, so that a fault shows in its smallest call, and then combine."""
    yield _Probe(VALID_TAG, "Answers its smallest valid arguments.", space.build(), _ANSWERS)
    options = [option for option in space.options() if not _may_keep_busy(option)]
    order = list(Strain)
    singles = sorted(options, key=lambda option: order.index(option.strain))[:_MOST_SINGLE_CHANGES]
    for option in singles:
        description = f"Answers valid arguments where {_describe(option)}."
        yield _Probe(VALID_TAG, description, space.build([option]), _ANSWERS)
    untried = [option for option in options if option.choice is option or option not in singles]
    cover = PairCover(space, untried, seed)
    for _ in range(_MOST_COMBINATIONS):
        row = cover.next_row()
        if row is None:
            break
        cover.mark_covered(row)
        yield _Probe(VALID_TAG, "Answers a valid combination.", space.build(row), _ANSWERS)


def _may_keep_busy(option: Option) -> bool:
    """A tool may take a number as a count, a duration or a step, and rightly be slow with it."""
    is_number = type(option.value) in (int, float)
    return option.strain is Strain.HUGE or (is_number and option.strain is Strain.HARSH)


def _invalid_probes(space: ValueSpace) -> Iterator[_Probe]:
    for miss in space.misses[:_MOST_NEAR_MISSES]:
        arguments = space.build([miss])
        # In a tool's schema, a format is only an annotation.
        if miss.keyword == "format" or miss.is_null_for_absent:
            description = f"Survives arguments where {_describe(miss)}."
            yield _Probe("borderline", description, arguments, _ANSWERS)
        else:
            description = f"Refuses arguments where {_describe(miss)}."
            yield _Probe(INVALID_TAG, description, arguments, _REFUSES)


def _describe(option: Option) -> str:
    return f"{option.part.pointer or 'the object'} {option.label}"
