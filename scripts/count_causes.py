"""Prints the table of docs/causes.md: how far causes shorten real releases."""

import json
import lzma
from collections.abc import Iterable
from itertools import pairwise

from scripts.benchmark import shared_data
from stipula import diff
from stipula.render.formats import render
from stipula.sources.loading import Source


def print_row(title: str, pairs: Iterable[tuple[Source, Source]]) -> None:
    reports = [diff(old, new) for old, new in pairs]
    counts = (
        sum(len(report.findings) for report in reports),
        sum(one.verdict == "breaking" for report in reports for one in report.findings),
        sum(one.verdict == "breaking" for report in reports for one in report.causes),
        sum(render(report.to_dict(), "text").count("\n") for report in reports),
    )
    print(f"| {title} | {' | '.join(f'{count:,}' for count in counts)} |")


def main() -> None:
    data = shared_data()
    for old, new in pairwise(sorted(data.glob("servers/flameox/*.json"))):
        print_row(f"flameox {old.stem} to {new.stem}", [(old, new)])
    for old, new in pairwise(sorted(data.glob("bundles/mcp-*.json"))):
        print_row(f"MCP {old.stem[4:]} to {new.stem[4:]}", [(old, new)])
    for folder, what in (("bundles", "schemas"), ("openapi", "OpenAPI")):
        print_row(f"qyl 0.5.15 to 0.6.0, {what}", pairwise(sorted(data.glob(f"{folder}/qyl-*"))))
    with lzma.open(data / "openapi/twilio.jsonl.xz") as lines:
        rows = list(map(json.loads, lines))
    print_row(f"Twilio, {len(rows)} releases together", [(row["old"], row["new"]) for row in rows])


if __name__ == "__main__":
    main()
