"""Tokens and money, as a server reports them. Nothing here is estimated.

MCP has no field for them, so they are read from the `_meta` of a result, under the names that
model providers and OpenTelemetry use. A tool's own output is its data, and is never taken for one.
"""

import math
import re
from collections.abc import Iterator, Sequence

from pydantic import MISSING

from stipula.documents.pointers import Json
from stipula_models.workbench import ExecutionCost, ExecutionRecord, ExecutionTokenUsage

# Names are compared in lower case, without a namespace or punctuation.
_HOLDERS = ("usage", "tokenusage", "cost")
_COUNTS = {
    "input_tokens": ("inputtokens", "prompttokens", "genaiusageinputtokens"),
    "output_tokens": ("outputtokens", "completiontokens", "genaiusageoutputtokens"),
    "total_tokens": ("totaltokens", "genaiusagetotaltokens"),
}
_DOLLARS = ("costusd", "amountusd", "totalcostusd")
_LARGEST = 2**53


def reported_spending(result: Json) -> dict[str, Json]:
    """The `token_usage` and `cost` of a call, as far as the server gave them."""
    meta = result.get("_meta") if isinstance(result, dict) else None
    counts: dict[str, int] = {}
    is_estimate = False
    spending: dict[str, Json] = {}
    for holder in _holders(meta):
        estimated = holder.get("estimated") is True
        for name, figure in holder.items():
            if type(figure) not in (int, float) or not 0 <= figure < _LARGEST:
                continue
            field = next((field for field, names in _COUNTS.items() if _plain(name) in names), None)
            if field and figure == int(figure) and field not in counts:
                counts[field], is_estimate = int(figure), is_estimate or estimated
            elif _plain(name) in _DOLLARS:
                spending.setdefault("cost", _cost(figure, estimated))
    if counts:
        spending["token_usage"] = ExecutionTokenUsage(**counts, estimated=is_estimate)
    return spending


def total_spending(executions: Sequence[ExecutionRecord]) -> dict[str, Json]:
    """The sums over the calls that reported. A count that one of them lacks has no sum."""
    usages = [each.token_usage for each in executions if each.token_usage is not MISSING]
    costs = [each.cost for each in executions if each.cost is not MISSING]
    figures = {field: [getattr(usage, field) for usage in usages] for field in _COUNTS}
    counts = {field: sum(each) for field, each in figures.items() if each and MISSING not in each}
    totals: dict[str, Json] = {}
    if counts:
        is_estimate = any(usage.estimated for usage in usages)
        totals["token_usage"] = ExecutionTokenUsage(**counts, estimated=is_estimate)
    if costs:
        dollars = math.fsum(cost.amount_usd for cost in costs)
        totals["cost"] = _cost(dollars, any(cost.estimated for cost in costs))
    return totals


def _cost(dollars: float, is_estimate: bool) -> ExecutionCost:
    return ExecutionCost(amount_usd=dollars, estimated=is_estimate, source="server")


def _holders(value: Json) -> Iterator[dict[str, Json]]:
    if isinstance(value, dict):
        yield value
        for name, part in value.items():
            if _plain(name) in _HOLDERS:
                yield from _holders(part)


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.rpartition("/")[2].lower())
