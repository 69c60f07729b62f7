"""Reads the tokens and money that a server reports. Nothing here is estimated.

MCP has no field for them, so they are read from the `_meta` of a result, under the names that
model providers and OpenTelemetry use. A tool's own output is its data, and is never taken for one.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import MISSING

from stipula.documents.json_types import JsonObject, JsonValue
from stipula_models.workbench import ExecutionCost, ExecutionRecord, ExecutionTokenUsage

Spending = dict[str, ExecutionTokenUsage | ExecutionCost]
"""The fields `token_usage` and `cost` of a record, as far as they are known."""

# Names are compared in lower case, without a namespace or punctuation.
_HOLDERS = ("usage", "tokenusage", "cost")
_COUNTS_BY_NAME = {
    "inputtokens": "input_tokens",
    "prompttokens": "input_tokens",
    "genaiusageinputtokens": "input_tokens",
    "outputtokens": "output_tokens",
    "completiontokens": "output_tokens",
    "genaiusageoutputtokens": "output_tokens",
    "totaltokens": "total_tokens",
    "genaiusagetotaltokens": "total_tokens",
}
_DOLLARS = ("costusd", "amountusd", "totalcostusd")
_LARGEST = 2**53


class _Figure(NamedTuple):
    name: str
    amount: float
    is_estimate: bool


def read_spending(result: JsonObject | None) -> Spending:
    """Read what one call has spent. Of two figures for one thing, the first counts."""
    if result is None:
        return {}
    spending: Spending = {}
    counts: dict[str, Any] = {}
    is_estimate = False
    for figure in _list_figures(result.get("_meta")):
        field = _COUNTS_BY_NAME.get(figure.name)
        if field and field not in counts and figure.amount == int(figure.amount):
            counts[field] = int(figure.amount)
            is_estimate = is_estimate or figure.is_estimate
        elif figure.name in _DOLLARS:
            spending.setdefault("cost", _new_cost(figure.amount, figure.is_estimate))
    if counts:
        spending["token_usage"] = ExecutionTokenUsage(**counts, estimated=is_estimate)
    return spending


def sum_spending(executions: Sequence[ExecutionRecord]) -> Spending:
    """Add up the calls that reported. A count that one of them lacks has no sum."""
    totals: Spending = {}
    usages = [each.token_usage for each in executions if each.token_usage is not MISSING]
    counts: dict[str, Any] = {}
    for field in set(_COUNTS_BY_NAME.values()):
        figures = [getattr(usage, field) for usage in usages]
        if figures and MISSING not in figures:
            counts[field] = sum(figures)
    if counts:
        is_estimate = any(usage.estimated for usage in usages)
        totals["token_usage"] = ExecutionTokenUsage(**counts, estimated=is_estimate)

    costs = [each.cost for each in executions if each.cost is not MISSING]
    if costs:
        dollars = math.fsum(cost.amount_usd for cost in costs)
        totals["cost"] = _new_cost(dollars, any(cost.estimated for cost in costs))
    return totals


def _new_cost(dollars: float, is_estimate: bool) -> ExecutionCost:
    return ExecutionCost(amount_usd=dollars, estimated=is_estimate, source="server")


def _list_figures(meta: JsonValue) -> Iterator[_Figure]:
    """Yield the numbers in `_meta`, and then those in the objects that are named for usage."""
    holders = [meta]
    for holder in holders:  # The list grows as objects are found.
        if not isinstance(holder, dict):
            continue
        for written_name, part in holder.items():
            name = re.sub("[^a-z]", "", written_name.rpartition("/")[2].lower())
            if type(part) in (int, float) and 0 <= part < _LARGEST:
                yield _Figure(name, part, holder.get("estimated") is True)
            elif name in _HOLDERS:
                holders.append(part)
