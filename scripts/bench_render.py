"""The cost of causes, of each format against plain JSON, and how formats and the site grow."""

import json
import time
from dataclasses import replace
from functools import partial

from scripts.benchmark import measure, print_ratio, shared_data
from stipula import Contract, diff, load
from stipula.documents.json_types import JsonObject
from stipula.render.formats import FORMATS, render
from stipula.render.history import History, HistoryEntry
from stipula.render.site.pages import site_files

TOOLS = 20


def repeated(tools: list[JsonObject], times: int) -> list[JsonObject]:
    return [{**tool, "name": f"{tool['name']}_{n}"} for n in range(times) for tool in tools]


def print_causes(old: Contract, new: Contract) -> None:
    report = diff(old, new)
    tracing, comparing = measure(
        lambda: replace(report).causes, partial(diff, old, new), rounds=2, clock=time.process_time
    )
    print_ratio("causes of flameox 0.1.13 to 0.1.15 / the comparison", tracing, comparing)


def main() -> None:
    captures = (shared_data() / "servers" / "flameox" / f"{v}.json" for v in ("0.1.13", "0.1.15"))
    all_old, all_new = (json.loads(path.read_bytes())["tools"] for path in captures)
    names = {tool["name"] for tool in all_new[:TOOLS]}
    old, new = ([tool for tool in tools if tool["name"] in names] for tools in (all_old, all_new))
    contracts = [load(repeated(new, times)) for times in (1, 10)]
    compared = [diff(repeated(old, 1), contracts[0]), diff(repeated(old, 10), contracts[1])]
    plain = [report.to_dict() for report in compared]
    for_pages = [
        written | {"shares": report.write_shares(written["findings"])}
        for report, written in zip(compared, plain, strict=True)
    ]
    print_causes(*(load(tools) for tools in (all_old, all_new)))
    for name in FORMATS:
        usual, large = plain
        if name == "html":
            usual, large = for_pages
        ours, peer, tenfold = measure(
            partial(render, usual, name),
            partial(json.dumps, plain[0], indent=2),
            partial(render, large, name),
            rounds=2,
            clock=time.process_time,
        )
        print_ratio(f"{name} report of {TOOLS} tools / json.dumps", ours, peer)
        print_ratio(f"{name} report, ten times the tools / usual", tenfold, ours)
    sites = (
        partial(
            site_files,
            [(contract, History("tools", None, [HistoryEntry("2", None, None, report)]))],
        )
        for contract, report in zip(contracts, for_pages, strict=True)
    )
    ours, tenfold = measure(*sites, rounds=2, clock=time.process_time)
    print_ratio("site, ten times the tools / usual", tenfold, ours)


if __name__ == "__main__":
    main()
